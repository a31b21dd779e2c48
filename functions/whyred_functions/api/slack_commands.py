"""`/whyred`: the command line's questions and actions."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from whyred.adapters.slack import markup
from whyred.adapters.slack.incident_message import incident_message
from whyred.adapters.slack.incident_view import IncidentView
from whyred.adapters.slack.markup import SlackMessage
from whyred.adapters.slack.pages import error_message, page_message
from whyred.addresses import parse_address
from whyred.errors import BadInput, WhyredError
from whyred.oncall import access, actions
from whyred.oncall.pages import history as history_pages
from whyred.oncall.pages import incidents as incident_pages
from whyred.oncall.pages import runs as run_pages
from whyred.oncall.pages.elements import Aside, Command, Entry, Line, Page, Text
from whyred.oncall.pages.status import status_page
from whyred.oncall.pages.summary import summary_page
from whyred.oncall.questions import flakes, incidents, jobs, logs, runs, search, status, summary
from whyred.oncall.questions.names import parse_since, parse_span
from whyred.oncall.questions.reader import Reader, ask_each, only_reader, open_readers
from whyred.wording import duration
from whyred_functions.runtime.services import Services

_LISTED = 10
# Phones turn two hyphens into a dash.
_OPTION = re.compile(
    r"(?<!\S)(?:--|—|–)(?:(repo|branch|since|cursor|for)(?:=|\s+)(\S+)|(share|open|undo)(?!\S))"
)
_LINK = re.compile(r"<(https?://[^|>]*)(?:\|[^>]*)?>")

Found = TypeVar("Found")


@dataclass(frozen=True)
class Asked:
    services: Services
    text: str  # after the verb, without options
    options: Mapping[str, str]
    user: str
    dashboard_url: str

    @property
    def branch(self) -> str | None:
        return self.options.get("branch")

    def readers(self) -> list[Reader]:
        named = self.text if parse_address(self.text) else self.options.get("repo")
        return open_readers(self.services.table, self.services.clock, self.services.config, named)

    def reader(self) -> Reader:
        return only_reader(self.readers(), "Name a repository with --repo")

    def find(self, question: Callable[[Reader, str], Found]) -> Found:
        return ask_each(self.readers(), lambda reader: question(reader, self.text))


def answer(form: Mapping[str, str], dashboard_url: str, services: Services) -> dict[str, Any]:
    """Only the asker sees it, unless they add `--share`."""
    verb, rest, options = _parsed(_unescaped(form.get("text", "")))
    shared = "share" in options and verb != "dashboard"
    try:
        if verb not in _VERBS:
            near = get_close_matches(verb[:50], _VERBS, n=1) or ["help"]
            raise BadInput(f"whyred does not know {verb[:50]!r}. Try /whyred {near[0]}")
        drawn = _VERBS[verb][2](Asked(services, rest, options, f"<@{form['user_id']}>", dashboard_url))
        message = drawn if isinstance(drawn, SlackMessage) else page_message(drawn)
    except WhyredError as error:
        message, shared = error_message(error), False
    return {
        "response_type": "in_channel" if shared else "ephemeral",
        "text": message.text,
        "blocks": message.blocks,
    }


def _parsed(text: str) -> tuple[str, str, dict[str, str]]:
    verb = _first_word(_OPTION.sub("", text))[0].lower().lstrip("-") or "status"
    verb = _OTHER_NAMES.get(verb, verb)
    options: dict[str, str] = {}

    def take(option: re.Match[str]) -> str:
        name = option[1] or option[3]
        # A note or an error may well quote some other program's options.
        if verb in ("note", "close", "search") and name not in ("repo", "share"):
            return option[0]
        options[name] = option[2] or ""
        return ""

    return verb, _first_word(_OPTION.sub(take, text))[1], options


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest).strip()


def _unescaped(text: str) -> str:
    return re.sub("&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), _LINK.sub(r"\1", text))


def _status(asked: Asked) -> Page:
    readers, word = asked.readers(), "" if parse_address(asked.text) else asked.text
    if named := [each for each in readers if word.lower() in _names_of(each)]:
        readers, word = named, ""
    return status_page(status.statuses_of(readers, word or asked.branch))


def _names_of(reader: Reader) -> tuple[str, str]:
    name = reader.repository.name.lower()
    return name, name.partition("/")[2]


def _incidents(asked: Asked) -> Page:
    reader, states = asked.reader(), get_args(incidents.State)
    state = asked.text.lower() or ("open" if "open" in asked.options else "all")
    if state not in states:
        raise BadInput(f"Incidents can be listed by: {', '.join(states)}")
    since = parse_since(asked.options["since"], reader.now) if "since" in asked.options else None
    wanted = incidents.IncidentFilter.model_validate({"state": state, "branch": asked.branch, "since": since})
    found = incidents.list_incidents(reader, wanted, limit=_LISTED, cursor=asked.options.get("cursor"))
    return incident_pages.incidents_page(found)


def _incident(asked: Asked) -> SlackMessage:
    story = asked.find(incidents.incident_story)
    incident, now = story.incident, story.freshness.asked_at
    can_rerun = asked.services.config.github.reruns
    view = IncidentView(incident, story.repository, now, incident.handling, buttons=True, can_rerun=can_rerun)
    buttons = [block for block in incident_message(view).blocks if block["type"] == "actions"]
    return page_message(incident_pages.incident_page(story), after=buttons)


def _job(asked: Asked) -> Page:
    return history_pages.job_page(jobs.job_history(asked.reader(), asked.text, asked.branch, limit=_LISTED))


def _flaky(asked: Asked) -> Page:
    if asked.text:
        return history_pages.flake_page(flakes.flake_history(asked.reader(), asked.text))
    return history_pages.flakes_page(flakes.ranked_flakes(asked.reader(), limit=_LISTED))


def _search(asked: Asked) -> Page:
    return history_pages.search_page(search.search(asked.reader(), asked.text, limit=_LISTED))


def _summary(asked: Asked) -> Page:
    reader = asked.reader()
    since = parse_since(asked.text or asked.options.get("since", "24h"), reader.now)
    return summary_page(summary.summary(reader, since, asked.branch))


def _acting(verb: str) -> Callable[[Asked], Page]:
    def act(asked: Asked) -> Page:
        incident_id, rest = _first_word(asked.text)
        workspace, incident = actions.open_incident(asked.services, asked.readers(), incident_id)
        done: Line
        if "undo" in asked.options:
            if verb not in ("ack", "snooze"):
                raise BadInput("Only ack and snooze can be undone")
            done = (actions.release if verb == "ack" else actions.wake)(workspace, incident)
        elif verb == "snooze":
            length = rest or asked.options.get("for")
            span = parse_span(length) if length else actions.DEFAULT_SNOOZE
            done = actions.snooze(workspace, incident, asked.user, span)
        elif verb in ("close", "note"):
            done = (actions.close if verb == "close" else actions.note)(workspace, incident, asked.user, rest)
        else:
            done = (actions.take if verb == "ack" else actions.rerun)(workspace, incident, asked.user)
        return incident_pages.done_page(incident, done)

    return act


def _dashboard(asked: Asked) -> SlackMessage:
    key = access.session_key(asked.services.secrets)
    url = access.sign_in_link(asked.dashboard_url, key, asked.user.strip("<@>"), asked.services.clock())
    lifetime = duration(access.LINK_LIFETIME)
    text = f"{markup.link(url, 'Open the dashboard')}. The link signs you in, and works for {lifetime}."
    return markup.message("Your link to the dashboard", [markup.section(text)])


def _help(asked: Asked) -> Page:
    for verb, (arguments, purpose, _) in _VERBS.items():
        yield Entry([Command(f"{verb} {arguments}".strip()), f" {purpose}"])
    repo, branch, share = (Text(option, code=True) for option in ("--repo NAME", "--branch NAME", "--share"))
    yield Aside(
        ["Add ", repo, " or ", branch, " to choose, and ", share, " to let the channel see the answer."]
    )


_VERBS: dict[str, tuple[str, str, Callable[[Asked], Page | SlackMessage]]] = {
    "status": ("[BRANCH]", "Is it broken, and by what?", _status),
    "incidents": ("[open|ended]", "The newest incidents", _incidents),
    "incident": ("ID", "Its error, suspects and timeline", _incident),
    "job": ("NAME", "Its latest results", _job),
    "commit": (
        "SHA",
        "What it broke or fixed",
        lambda asked: run_pages.commit_page(asked.find(runs.commit_answer)),
    ),
    "run": ("ID", "Its failures by cause", lambda asked: run_pages.run_page(asked.find(runs.run_answer))),
    "pr": (
        "NUMBER",
        "Which failures are its own",
        lambda asked: run_pages.pull_page(runs.pull_answer(asked.reader(), asked.text)),
    ),
    "flaky": ("[NAME]", "Flakes by cost, or one's history", _flaky),
    "search": ("TEXT", "Past causes and how they ended", _search),
    "log": (
        "JOB_ID",
        "The lines around the error",
        lambda asked: history_pages.log_page(asked.find(logs.job_log)),
    ),
    "summary": ("[24h]", "What to hand over", _summary),
    "ack": ("ID", "Take an incident", _acting("ack")),
    "snooze": ("ID [4h]", "Quiet it for a while", _acting("snooze")),
    "rerun": ("ID", "Run its failed jobs again", _acting("rerun")),
    "close": ("ID [REASON]", "End it by hand", _acting("close")),
    "note": ("ID TEXT", "Add to its timeline", _acting("note")),
    "dashboard": ("", "A link that signs you in", _dashboard),
    "help": ("", "This list", _help),
}
_OTHER_NAMES = {"take": "ack", "re-run": "rerun", "flakes": "flaky", "pull": "pr"}
