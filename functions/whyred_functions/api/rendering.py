"""The templates' environment. Everything is escaped; nothing in a template is marked safe."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from whyred import wording
from whyred.diagnosis.result import Failure
from whyred.model.handling import LinePicked
from whyred.oncall.pages.elements import plain_line
from whyred.oncall.pages.phrases import correction_line
from whyred.oncall.questions.incidents import HandledIncident
from whyred_functions.api import grid_view, message_preview
from whyred_functions.api.assets import asset_url

if TYPE_CHECKING:
    from jinja2 import Environment

# Control characters, and those that would turn the rest of a line around.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = 8  # of causes in the grid
_RUNNER_MARK = re.compile(r"##\[(group|endgroup|error|warning|command|notice|debug)\]")


class ShownLine(NamedTuple):
    number: int | None
    text: str
    kind: str  # "cause", one of the runner's marks, or nothing


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def marked_line(number: int | None, text: str, is_cause: bool) -> ShownLine:
    mark = _RUNNER_MARK.match(text)
    kind = "cause" if is_cause else mark[1] if mark else ""
    return ShownLine(number, text[mark.end() :] if mark else text, kind)


def excerpt_of(failure: Failure | None, incident: HandledIncident | None = None) -> list[ShownLine]:
    """Return the lines around the error. Their numbers are known only while the diagnosis is kept."""
    if picked := incident and incident.handling.latest(LinePicked):
        numbered = enumerate(picked.excerpt, picked.first_excerpt_line)
        return [marked_line(number, text, number == picked.line_number) for number, text in numbered]
    if failure and failure.excerpt and failure.excerpt_lines:
        numbered = enumerate(failure.excerpt_lines, failure.excerpt[0])
        return [marked_line(number, text, number == failure.line_number) for number, text in numbered]
    cause = (incident.cause.line or "").strip() if incident else ""
    lines = incident.excerpt if incident else ()
    return [marked_line(None, text, bool(cause) and cause[:200] in text) for text in lines]


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "asset_url": asset_url,
        "cause_title": wording.cause_title,
        "correction_line": correction_line,
        "kind_of": lambda element: type(element).__name__,
        "excerpt_of": excerpt_of,
        "plain_line": plain_line,
        "plural": wording.plural,
        "slack_spans": message_preview.spans,
        "wording": wording,
    }
    environment.filters |= {
        "actor": wording.person,
        "colour": lambda letter: (ord(letter) - ord("A")) % _COLOURS,
        "duration": wording.duration,
        "outside": _outside,
        "percent": wording.percent,
        "quoted_parts": _quoted_parts,
        "short": wording.short,
        "tidy": wording.without_workspace,
        "utc": _utc,
    }
    environment.tests["ever_run"] = grid_view.ever_ran
    return environment


def _visible(value: object) -> object:
    # Exactly `str`: a macro's output is a subclass that must stay markup.
    return _UNSEEN.sub("", value) if type(value) is str else value


def _outside(url: str) -> str:
    return url if url.startswith(("https://", "http://")) else "#"


def _quoted_parts(text: str) -> Iterator[tuple[bool, str]]:
    """Split a sentence at its backticks. Yield whether each part was quoted, and the part."""
    return ((bool(index % 2), part) for index, part in enumerate(re.split(r"`([^`]+)`", text)))


def _utc(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"
