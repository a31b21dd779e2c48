"""`/whyred`: reads the text of a slash command, and answers it from the catalogs of questions and actions."""

import html
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from whyred.adapters.slack.buttons import button_row
from whyred.adapters.slack.markup import SlackMessage
from whyred.adapters.slack.pages import error_message, page_message
from whyred.addresses import parse_address
from whyred.errors import BadInput, WhyredError
from whyred.oncall.action_catalog import ACTIONS, Assign, Take
from whyred.oncall.pages.elements import Aside, Command, Entry, Heading, Page, Text
from whyred.oncall.pages.status import status_page
from whyred.oncall.performing import outcome_page
from whyred.oncall.questions.catalog import QUESTIONS, AskStatus
from whyred.oncall.questions.incidents import IncidentStory
from whyred.oncall.questions.reader import Reader, ask_each, only_reader, readers_on
from whyred.oncall.questions.status import statuses_of
from whyred.oncall.verbs import Action, Question, Verb
from whyred.ports.services import Services

_VERBS: Mapping[str, type[Verb]] = {**QUESTIONS, **ACTIONS}
_OTHER_NAMES = {"take": "ack", "re-run": "rerun", "pull": "pr"}
_LISTED = 10
_SHARED_OPTIONS = ("repo", "share")
# Phones turn two hyphens into a dash.
_OPTION = re.compile(r"(?:--|—|–)(?P<name>[a-z][a-z-]*)(?:=(?P<value>.*))?")
_LINK = re.compile(r"<(https?://[^|>]*)(?:\|[^>]*)?>")


class TypedCommand(NamedTuple):
    verb: Verb
    repository: str | None
    share: bool


def answer_command(text: str, by: str, services: Services) -> tuple[SlackMessage, bool]:
    """Return the answer, and whether the whole channel should see it."""
    try:
        if text.strip().lstrip("-").lower() == "help":
            return page_message(_help()), False
        command = read_command(text)
        subject = command.verb.subject
        readers = readers_on(services, subject if parse_address(subject) else command.repository)
        match command.verb:
            case AskStatus():
                return page_message(
                    _status(readers, "" if parse_address(subject) else subject)
                ), command.share
            case Question() as question:
                return _answer(question, readers), command.share
            case action:
                assert isinstance(action, Action)
                return page_message(
                    outcome_page(action.perform(services, readers, by), services)
                ), command.share
    except WhyredError as error:
        return error_message(error), False


def read_command(text: str) -> TypedCommand:
    words = _unescaped(text).split()
    if not words or _OPTION.fullmatch(words[0]):
        words = ["status", *words]
    verb = _verb_named(words[0].lower(), has_subject=bool(words[1:]) and not _OPTION.fullmatch(words[1]))
    given, rest = _options(verb, words[1:])
    repository, share = given.pop("repo", None), bool(given.pop("share", None))
    if "by" in given:
        if verb is not Take:
            raise BadInput("In Slack you act in your own name. To give an incident to somebody, use `assign`")
        verb, given["to"] = Assign, given.pop("by")
    if verb.verb == "quarantine" and rest[:1] == ["add"]:
        rest = rest[1:]
    if rest and not verb.arguments:
        raise BadInput(f"/whyred {verb.verb} takes only options, not {' '.join(rest)[:50]!r}")
    for place, name in enumerate(verb.arguments):
        if value := " ".join(rest[place : None if place + 1 == len(verb.arguments) else place + 1]):
            given[name] = value
        elif name not in given and verb.model_fields[name].is_required():
            raise BadInput(f"{verb.arguments[name]} is missing. Write /whyred {verb.usage()}")
    if "limit" in verb.model_fields:
        given.setdefault("limit", str(_LISTED))
    return TypedCommand(verb.parse(given), repository, share)


def _verb_named(name: str, *, has_subject: bool) -> type[Verb]:
    if name == "flaky":
        name = "flake" if has_subject else "flakes"
    if verb := _VERBS.get(_OTHER_NAMES.get(name, name)):
        return verb
    near = get_close_matches(name[:50], [*_VERBS, "dashboard", "flaky"], n=1) or ["help"]
    raise BadInput(f"whyred does not know {name[:50]!r}. Try /whyred {near[0]}")


def _options(verb: type[Verb], words: list[str]) -> tuple[dict[str, str], list[str]]:
    """Part the options from the other words."""
    given, rest, remaining = {}, [], iter(words)
    for word in remaining:
        option = _OPTION.fullmatch(word)
        name = verb.option_aliases.get(option["name"], option["name"].replace("-", "_")) if option else ""
        is_own = name in _SHARED_OPTIONS or (name in verb.model_fields and name not in verb.arguments)
        # A note or an error may well quote some other program's options.
        if option is None or (verb.takes_pasted_text and not is_own):
            rest.append(word)
        elif name == "open":
            rest.append(name)
        elif name == "share" or (name in verb.model_fields and verb.model_fields[name].annotation is bool):
            given[name] = "true"
        elif name not in (*verb.model_fields, "repo", "by"):
            raise BadInput(f"/whyred {verb.verb} has no option --{option['name'][:50]}")
        elif value := option["value"] or next(remaining, ""):
            given[name] = value
        else:
            raise BadInput(f"--{option['name']} needs a value")
    return given, rest


def _unescaped(text: str) -> str:
    bare = _LINK.sub(r"\1", text)
    return re.sub("&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), bare)


def _status(readers: list[Reader], word: str) -> Page:
    """`word` is a repository's name or a branch's. Without it, every watched branch is shown."""
    names = [(each, each.repository.name.lower()) for each in readers]
    if named := [each for each, name in names if word.lower() in (name, name.partition("/")[2])]:
        readers, word = named, ""
    return status_page(statuses_of(readers, word or None))


def _answer(question: Question, readers: list[Reader]) -> SlackMessage:
    if question.finds_its_repository:
        answer = ask_each(readers, question.answer)
    else:
        answer = question.answer(only_reader(readers, "Name a repository with --repo"))
    buttons = button_row(answer.incident, readers[0].config) if isinstance(answer, IncidentStory) else []
    return page_message(question.page(answer), after=buttons)


def _help() -> Page:
    for heading, verbs in (("Ask", QUESTIONS), ("Act and correct", ACTIONS)):
        yield Heading(heading)
        yield from (Entry([Command(verb.usage()), f" {verb.summary()}"]) for verb in verbs.values())
    yield Entry([Command("dashboard"), " Get a link that signs you in."])
    repo, branch, share = (Text(option, code=True) for option in ("--repo NAME", "--branch NAME", "--share"))
    yield Aside(
        ["Add ", repo, " or ", branch, " to choose, and ", share, " to let the channel see the answer."]
    )
