"""Makes a command of each question and action in the catalogs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import click

from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.pages.elements import plain_line
from whyred.oncall.performing import incident_after, outcome_page
from whyred.oncall.questions.catalog import QUESTIONS
from whyred.oncall.questions.jobs import families_of
from whyred.oncall.questions.names import words_of
from whyred.oncall.questions.reader import Reader
from whyred.oncall.questions.report import handled_entry
from whyred.oncall.verbs import Action, Question, Verb
from whyred_cli.asking import (
    Asking,
    Decorator,
    TakesPastedText,
    asking_options,
    by_option,
    complete_branch,
    complete_incident,
    completing,
)
from whyred_cli.printing.data import has_csv_form
from whyred_cli.target import catch_up

LISTED = 20  # entries of a list, unless --limit says otherwise
AnyVerb = TypeVar("AnyVerb", bound=Verb)
NAMES = (*QUESTIONS, *ACTIONS)


def _job_words(reader: Reader) -> Iterable[tuple[str, str]]:
    """A name's words joined by hyphens find it too, and need no quoting."""
    families = families_of(reader, reader.branch_name())
    return [("-".join(words_of(family.name)), family.name) for family in families if not family.renamed_to]


def _commits(reader: Reader) -> Iterable[tuple[str, str]]:
    recent = reader.store.history(reader.branch_name()).query(descending=True, limit=50)
    return [(commit.sha[:7], commit.title) for commit in recent]


# Both by the name of a field.
COMPLETIONS = {
    "id": complete_incident,
    "into": complete_incident,
    "branch": complete_branch,
    "job": completing(_job_words),
    "sha": completing(_commits),
}
_SHORT_OPTIONS = {"branch": ["-b"], "limit": ["-n"]}


def command_named(name: str) -> click.Command | None:
    if question := QUESTIONS.get(name):
        csv = has_csv_form(question.answer.__annotations__["return"])
        return _command(question, lambda asking, **given: ask(asking, _parsed(question, given)), csv=csv)
    if action := ACTIONS.get(name):
        return _command(
            action, lambda asking, by, **given: _act(asking, _parsed(action, given), by), more=[by_option]
        )
    return None


def ask(asking: Asking, question: Question) -> None:
    if question.finds_its_repository:
        answer = asking.find(lambda reader, _: question.answer(reader), question.subject)
    else:
        answer = question.answer(asking.reader(question.subject))
    asking.show(answer, question.page)


def _act(asking: Asking, action: Action, by: str) -> None:
    services = asking.services
    done = action.perform(services, asking.readers(action.subject), by)
    if action.is_derived:
        catch_up(services)
    incident = incident_after(done, services)
    as_data: dict[str, object] = (handled_entry(incident) if incident else {}) | {
        "done": plain_line(done.line)
    }
    if done.follow_up and asking.as_json:
        as_data["follow_up"] = done.follow_up.answer(asking.readers(done.repository.url)[0])
    asking.show(done, lambda each: outcome_page(each, services), as_data)


def _command(
    verb: type[Verb], run: Callable[..., None], *, csv: bool = False, more: Iterable[Decorator] = ()
) -> click.Command:
    for decorate in reversed([*_parameters(verb), *more, asking_options(csv=csv)]):
        run = decorate(run)
    kind = TakesPastedText if verb.takes_pasted_text else click.Command
    return click.command(verb.verb, cls=kind, help=verb.help())(run)


def _parameters(verb: type[Verb]) -> Iterator[Decorator]:
    """Values stay text here: the verb checks them, as it does for every other surface."""
    for name, word in verb.arguments.items():
        is_rest = verb.takes_words and name == list(verb.arguments)[-1]
        required = verb.model_fields[name].is_required()
        yield click.argument(
            name,
            metavar=word if required else f"[{word}]",
            nargs=-1 if is_rest else 1,
            required=required,
            shell_complete=COMPLETIONS.get(name),
        )
    for option, name in verb.option_aliases.items():
        yield click.option(
            f"--{option}",
            f"{name}_option",
            metavar=verb.arguments[name],
            help=f"The same as {verb.arguments[name]}.",
        )
    for name, field in verb.model_fields.items():
        if name in verb.arguments:
            continue
        names = [f"--{name.replace('_', '-')}", *_SHORT_OPTIONS.get(name, ())]
        if field.annotation is bool:
            yield click.option(*names, is_flag=True, help=field.description)
        else:
            default = LISTED if name == "limit" else field.default
            yield click.option(
                *names,
                type=str,
                default=default,
                show_default=True,
                metavar="N" if "int" in str(field.annotation) else name.upper(),
                help=field.description,
                shell_complete=COMPLETIONS.get(name),
            )


def _parsed(verb: type[AnyVerb], given: dict[str, Any]) -> AnyVerb:
    values = {
        name.removesuffix("_option"): " ".join(value) if isinstance(value, tuple) else value
        for name, value in given.items()
        if value not in (None, ())
    }
    # A shell passes bytes that are not UTF-8 as lone surrogates, which are no valid text.
    return verb.parse(
        {
            name: value.encode(errors="replace").decode() if isinstance(value, str) else value
            for name, value in values.items()
        }
    )
