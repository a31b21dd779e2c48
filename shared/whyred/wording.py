"""The words that Slack, GitHub, the terminal and the dashboard share. All of it is plain text."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from whyred.category import Category
from whyred.logs.redaction import plain_text

if TYPE_CHECKING:
    from whyred.model.incident import Episode
    from whyred.model.result import Cause

SLACK_MENTION = re.compile(r"<@(?P<id>[UW][A-Z0-9]{2,20})(?:\|(?P<name>[^<>|]*))?>")
NO_CAUSE = "no cause is visible"
NO_LOG = "the log could not be downloaded"
VERDICTS = {
    "new": "new",
    "unknown": "unknown",
    "broken_on_base": "already broken",
    "flaky": "flaky",
    "infra": "infrastructure",
}
_HEADLINES = {
    Category.TEST: "The test run fails",
    Category.BUILD: "The build fails",
    Category.LINT: "A check fails",
    Category.DEPENDENCY: "A module is missing or does not install",
    Category.INFRA: "Infrastructure failure",
    Category.TIMEOUT: "A job times out",
    Category.CONFIG: "The CI set-up is broken",
    Category.CANCELLED: "A job is cancelled",
}
_OTHER_KINDS = {
    "merge_queue": "The merge queue is blocked",
    "runner": "Runner {} fails every job",
    "wait": "Jobs are waiting for {}",
}
_OTHER_KINDS_ENDED = {
    "merge_queue": "The merge queue was blocked",
    "runner": "Runner {} was failing every job",
    "wait": "Jobs were waiting for {}",
}
# GitHub checks a repository out in `<work folder>/<name>/<name>`.
_WORKSPACE = re.compile(
    r"(?<![\w./\\:-])(?:[A-Za-z]:)?(?:[/\\][\w.-]{1,60}){0,6}?"
    r"[/\\](?:(?:_?work|__w|a)[/\\]([\w.-]{1,100})[/\\]\1|github/workspace)[/\\]"
)


def one_line(text: str, limit: int | None = None) -> str:
    """Put a stranger's text on a single line, without credentials or control characters."""
    line = " ".join(plain_text(text).split())
    return line if limit is None or len(line) <= limit else line[: max(limit - 1, 0)].rstrip() + "…"


def shortened(line: str, limit: int) -> str:
    """Cut a line to the limit. Unlike `one_line`, this keeps its indentation."""
    return line if len(line) <= limit else line[: limit - 1] + "…"


def without_workspace(text: str, marker: str = "") -> str:
    """Cut the checkout's folder from paths, where it would fill a line before its error begins."""
    return _WORKSPACE.sub(marker, text)


def plural(count: int, noun: str, many: str | None = None) -> str:
    """`1 job`, `2,000 tests`."""
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def duration(span: timedelta | float) -> str:
    """`40 s`, `12 min`, `3 h 5 min`, `2 d 4 h`. A number is seconds."""
    seconds = max(0, round(span.total_seconds() if isinstance(span, timedelta) else span))
    minutes, hours, days = seconds // 60, seconds // 3600, seconds // 86400
    if days:
        return f"{days} d {hours % 24} h".removesuffix(" 0 h")
    if hours:
        return f"{hours} h {minutes % 60} min".removesuffix(" 0 min")
    return f"{minutes} min" if minutes else f"{seconds} s"


def percent(rate: float) -> str:
    """`25%`, `0.4%`: a rare failure must not read as none, nor a rare red as all green."""
    return f"{rate:.1%}" if 0 < rate < 0.0995 or 0.99 < rate < 1 else f"{rate:.0%}"


def compact_duration(seconds: float) -> str:
    """`40s`, `12m`, `3.1h`, `2.2d`: for a chart, where `duration` would not fit."""
    size, unit = next(
        (each for each in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= each[0]), (1, "s")
    )
    count = seconds / size
    return f"{count:.{1 if count < 10 and size > 60 else 0}f}".removesuffix(".0") + unit


def short(sha: str) -> str:
    return sha[:7]


def person(name: str) -> str:
    """Return a name to show outside Slack. Someone who acted from Slack is stored as `<@ID|name>`."""
    mention = SLACK_MENTION.fullmatch(name)
    return (mention["name"] or f"Slack user {mention['id']}") if mention else name


def slack_mention(user_id: str, name: str = "") -> str:
    """Return the form in which a Slack user is stored. Slack knows the id; everyone else needs the name."""
    label = re.sub(r"[^\w .-]", "", name)[:60].strip()
    return f"<@{user_id}|{label}>" if label else f"<@{user_id}>"


def listed(names: Sequence[str], most: int = 3, *, total: int | None = None) -> str:
    """`a, b and c`, or `a, b, c and 497 more`. `total` counts those that are not in `names` too."""
    shown = list(names[:most])
    if more := max(total or 0, len(names)) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def short_test_name(test: str) -> str:
    """`tests/test_a.py::TestB::test_c[x]` is `test_c[x]`; `test_c (module.Class)` is `test_c`."""
    name, bracket, parameters = test.partition("[")
    name = name.rpartition("::")[2]
    first, _, rest = name.partition(" (")
    return (first if rest and " " not in first else name) + bracket + parameters or test


def why_no_error(cause: "Cause", step: str | None = None) -> str:
    """Say why a failure has no line to show, and in which step it failed."""
    if not step:
        return NO_LOG if cause.lacks_log else NO_CAUSE
    place = f'the step "{one_line(step, 60)}"'
    return f"{NO_LOG}; {place} failed" if cause.lacks_log else f"{NO_CAUSE} in {place}"


def cause_title(cause: "Cause", limit: int = 200) -> str:
    """A cause on one line: its test, if it has one, and its error."""
    error = without_workspace(cause.message or cause.line or why_no_error(cause))
    test = short_test_name(cause.test) if cause.test else ""
    return one_line(error if test in error else f"{test}: {error}", limit)


def headline(incident: "Episode") -> str:
    """What broke, in a few words and without the error."""
    cause = incident.cause
    if words := _OTHER_KINDS.get(getattr(incident, "kind", "")):
        return words.format(one_line(getattr(incident, "subject", ""), 70))
    if cause.test:
        name = one_line(short_test_name(cause.test), 70)
        if incident.test_count > 1:
            return f"{name} and {plural(incident.test_count - 1, 'more test')} fail"
        return f"{name} fails"
    if cause.category in _HEADLINES:
        file = re.split(r"[/\\]", cause.file or "")[-1]
        names_a_file = file and cause.category in (Category.BUILD, Category.LINT)
        return _HEADLINES[cause.category] + (f" in {one_line(file, 60)}" if names_a_file else "")
    return f"{one_line(incident.sample.job, 70)} fails"


def past_headline(incident: "Episode") -> str:
    """The headline of an incident that is over. A queue or a runner must not seem to be in trouble still."""
    words = _OTHER_KINDS_ENDED.get(getattr(incident, "kind", ""))
    return words.format(one_line(getattr(incident, "subject", ""), 70)) if words else headline(incident)


def error_text(incident: "Episode") -> str:
    """Return the error, or say why none is known."""
    if error := incident.cause.message or incident.cause.line:
        return without_workspace(one_line(error))
    return why_no_error(incident.cause, incident.step)


def incident_title(incident: "Episode", limit: int = 150) -> str:
    """One line that tells this incident from the others."""
    if getattr(incident, "kind", "") in _OTHER_KINDS:
        return one_line(f"{headline(incident)}: {cause_title(incident.cause)}", limit)
    if incident.cause.line and not incident.cause.test:
        return one_line(error_text(incident), limit)
    if incident.cause.line and not incident.cause.message:
        return one_line(headline(incident), limit)
    return one_line(f"{headline(incident)}: {error_text(incident)}", limit)
