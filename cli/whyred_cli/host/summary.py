"""A replay's progress and report, for a person."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whyred.telemetry import logger
from whyred.wording import listed, one_line, plural, short
from whyred_cli.replay import Progress, Report
from whyred_cli.target import suggested_command

_MOST_LISTED = 20
_NO_CAUSE = "(no cause is known)"


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Show progress on a terminal, and log only errors: every history has retries and expired logs."""
    level = logger.log_level
    logger.setLevel(level if "POWERTOOLS_LOG_LEVEL" in os.environ else logging.ERROR)
    try:
        if sys.stderr.isatty():
            from rich import console, progress

            with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
                task = bar.add_task("Replaying", total=None)
                yield lambda played, total: bar.update(task, completed=played, total=total)
        else:
            yield None
    finally:
        logger.setLevel(level)


def print_summary(report: Report, state: Path | None) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, soft_wrap=True)
    for style, line in _lines(report, state):
        console.print(Text(line, style=style))


def _lines(report: Report, state: Path | None) -> Iterator[tuple[str, str]]:
    yield (
        "bold",
        f"Replayed {plural(report['deliveries'], 'delivery', 'deliveries')}.",
    )
    incidents = sorted(report["incidents"], key=lambda incident: incident["ending"] is not None)
    for title, entries, describe in (
        ("Incidents", incidents, _incident),
        ("Still failing", report["streaks"], _streak),
        ("Flaky", report["flaky"] + report["flaky_jobs"], _flake),
    ):
        yield "bold", f"\n{title}: {len(entries) or 'none'}"
        for entry in entries[:_MOST_LISTED]:
            yield from describe(entry)
        if len(entries) > _MOST_LISTED:
            yield "dim", f"  and {len(entries) - _MOST_LISTED} more; --json lists them all"
    sent = f"{_sent_to_slack(report['slack'])} to Slack"
    yield "", f"\nWould have sent {sent}, and {plural(len(report['github']), 'write')} to GitHub."
    if "chaos" in report:
        counts = (f"{count} {kind.replace('_', ' ')}" for kind, count in report["chaos"].items())
        yield "", f"Chaos: {', '.join(counts)}."
    yield from (("yellow", line) for line in _troubles(report))
    if state:
        yield "dim", f"Ask more with: {suggested_command('status')}"


def _incident(incident: dict[str, Any]) -> list[tuple[str, str]]:
    facts = [incident["id"], incident["ending"] or "open", _shown(incident["branch"]), incident["category"]]
    facts.append(f"since {short(incident['first_bad_sha'])}")
    cause = _shown(incident["line"] or _NO_CAUSE)
    return [("green" if incident["ending"] else "red", "  " + "  ".join(facts)), ("", f"    {cause}")]


def _streak(streak: dict[str, Any]) -> list[tuple[str, str]]:
    since = f"{plural(streak['failures'], 'failure')} since {short(streak['first_bad_sha'])}"
    return [("", f"  {_shown(streak['job'])} on {_shown(streak['branch'])}: {since}")]


def _flake(flake: dict[str, Any]) -> list[tuple[str, str]]:
    name = flake.get("test") or f"{listed(flake['jobs'], 1)}: {flake['line'] or _NO_CAUSE}"
    return [("", f"  {_shown(name)}")]


def _sent_to_slack(writes: list[dict[str, Any]]) -> str:
    posts = [write["body"] for write in writes if write["method"] != "chat.update"]
    replies = sum("thread_ts" in post for post in posts)
    counts = plural(len(posts) - replies, "post"), plural(replies, "reply", "replies")
    return listed([*counts, plural(len(writes) - len(posts), "edit")])


def _troubles(report: Report) -> Iterator[str]:
    for refused in report["refused"][:_MOST_LISTED]:
        yield f"Delivery {_shown(refused['guid'])} was refused: {_shown(refused['error'])}"
    if report["dead_letters"]:
        yield f"{plural(report['dead_letters'], 'dead letter')}: see `whyred dlq list`, which needs --state."
    if report["unfinished_messages"]:
        yield f"{plural(report['unfinished_messages'], 'message')} still queued when the replay ended."
    if report["timeouts"]:
        yield f"{plural(report['timeouts'], 'invocation')} ran into Lambda's timeout."
    if report["branches_left"]:
        yield f"Temporary branches were not deleted: {_shown(listed(report['branches_left']))}."
    if report["handler_errors"]:
        yield f"{plural(report['handler_errors'], 'handler')} failed: see the log above."


def _shown(text: str) -> str:
    return one_line(text, 160)
