"""The commands that read the stored state. Each imports its query late, so that `--help` starts fast."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from whyred.category import Category
from whyred.errors import BadInput
from whyred_cli.asking import (
    Asking,
    Decorator,
    TakesPastedText,
    asking_options,
    complete_branch,
    complete_incident,
    completing,
)

if TYPE_CHECKING:
    from whyred.oncall.questions.reader import Reader

_ENDINGS = ("fixed", "removed", "disabled", "stale", "closed", "withdrawn")


def _branch(default: str) -> Decorator:
    return click.option(
        "--branch", "-b", metavar="NAME", shell_complete=complete_branch, help=f"[default: {default}]"
    )


def _limit(most: int) -> Decorator:
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(1, most),
        default=20,
        show_default=True,
        metavar="N",
        help="How many.",
    )


def _job_words(reader: "Reader") -> Iterable[tuple[str, str]]:
    """A name's words joined by hyphens find it too, and need no quoting."""
    from whyred.oncall.questions.jobs import families_of
    from whyred.oncall.questions.names import words_of

    families = families_of(reader, reader.branch_name())
    return [("-".join(words_of(family.name)), family.name) for family in families if not family.renamed_to]


def _commits(reader: "Reader") -> Iterable[tuple[str, str]]:
    recent = reader.store.history(reader.branch_name()).query(descending=True, limit=50)
    return [(commit.sha[:7], commit.title) for commit in recent]


@click.command("status")
@_branch("all that are watched; with --check, the default branch")
@click.option("--check", is_flag=True, help="Exit 1 if the branch is broken, or if that cannot be told.")
@asking_options()
def status_command(asking: Asking, branch: str | None, check: bool) -> None:
    """Is the branch broken, and by what?"""
    from whyred.oncall.pages.status import status_page
    from whyred.oncall.questions.status import Health, statuses_of
    from whyred_cli.printing.status import status_json

    readers = asking.readers()
    if check and readers:
        readers = [asking.reader()]
        branch = readers[0].branch_name(branch)
    found = statuses_of(readers, branch)
    as_data = status_json(found)
    asking.show(found, status_page, as_data)
    if check and as_data["health"] in (Health.BROKEN, Health.UNKNOWN):
        raise click.exceptions.Exit(1)


@click.command("incidents")
@click.option("--open", "only_open", is_flag=True, help="Only those that are open.")
@click.option("--ended", "only_ended", is_flag=True, help="Only those that have ended.")
@click.option("--ending", type=click.Choice(_ENDINGS, case_sensitive=False), help="Only those that ended so.")
@click.option("--category", type=click.Choice([each.value for each in Category], case_sensitive=False))
@click.option("--job", metavar="NAME", shell_complete=completing(_job_words), help="Part of a job's name.")
@click.option("--since", metavar="WHEN", help="Such as 7d or 2026-03-01.")
@_branch("all that are watched")
@_limit(200)
@click.option("--cursor", help="Where the page before left off.")
@asking_options(csv=True)
def incidents_command(
    asking: Asking,
    only_open: bool,
    only_ended: bool,
    ending: str | None,
    since: str | None,
    limit: int,
    cursor: str | None,
    **wanted: Any,
) -> None:
    """List incidents, newest first."""
    from whyred.oncall.pages.incidents import incidents_page
    from whyred.oncall.questions.incidents import IncidentFilter, list_incidents
    from whyred.oncall.questions.names import parse_since
    from whyred.oncall.questions.report import handled_entry

    if only_open and (only_ended or ending):
        raise BadInput("an incident is either open or has ended: leave out one of the options")
    reader = asking.reader()
    wanted["state"] = ending or ("open" if only_open else "ended" if only_ended else "all")
    wanted["since"] = parse_since(since, reader.now) if since else None
    answer = list_incidents(reader, IncidentFilter(**wanted), limit=limit, cursor=cursor)
    entries = [handled_entry(incident) for incident in answer.incidents]
    asking.show(answer, incidents_page, dict(answer) | {"incidents": entries})
    if asking.as_csv and answer.next_cursor:
        click.echo(f"whyred: for older ones, add --cursor {answer.next_cursor}", err=True)


@click.command("incident")
@click.argument("incident", metavar="ID", shell_complete=complete_incident)
@asking_options()
def incident_command(asking: Asking, incident: str) -> None:
    """Show an incident's error, suspects and timeline.

    The start of its ID is enough.
    """
    from whyred.oncall.pages.incidents import incident_page
    from whyred.oncall.questions.incidents import incident_story

    asking.show(asking.find(incident_story, incident), incident_page)


@click.command("job")
@click.argument("name", nargs=-1, required=True, shell_complete=completing(_job_words))
@_branch("the default branch")
@_limit(500)
@asking_options(csv=True)
def job_command(asking: Asking, name: tuple[str, ...], branch: str | None, limit: int) -> None:
    """Show a job's latest results.

    NAME is some words of its name, in any letter case, its address on GitHub, or a failed job's id.
    """
    from whyred.oncall.pages.history import job_page
    from whyred.oncall.questions.jobs import job_history

    text = " ".join(name)
    asking.show(job_history(asking.reader(text), text, branch, limit=limit), job_page)


@click.command("commit")
@click.argument("sha", shell_complete=completing(_commits))
@asking_options()
def commit_command(asking: Asking, sha: str) -> None:
    """Show what a commit broke or fixed.

    SHA may be short, an address on GitHub, or a watched branch for its newest commit.
    """
    from whyred.oncall.pages.runs import commit_page
    from whyred.oncall.questions.runs import commit_answer

    asking.show(asking.find(commit_answer, sha), commit_page)


@click.command("run")
@click.argument("run", metavar="ID")
@click.option("--attempt", type=click.IntRange(min=1), metavar="N", help="[default: the latest]")
@asking_options()
def run_command(asking: Asking, run: str, attempt: int | None) -> None:
    """Show a run's failures, grouped by cause.

    ID may be the run's address on GitHub.
    """
    from whyred.oncall.pages.runs import run_page
    from whyred.oncall.questions.runs import run_answer

    asking.show(asking.find(lambda reader, text: run_answer(reader, text, attempt), run), run_page)


@click.command("pr")
@click.argument("number")
@asking_options()
def pr_command(asking: Asking, number: str) -> None:
    """Show which failures are a pull request's own.

    NUMBER may be its address on GitHub.
    """
    from whyred.oncall.pages.runs import pull_page
    from whyred.oncall.questions.runs import pull_answer

    asking.show(pull_answer(asking.reader(number), number), pull_page)


@click.command("flaky")
@click.argument("name", nargs=-1)
@_limit(2000)
@asking_options(csv=True)
def flaky_command(asking: Asking, name: tuple[str, ...], limit: int) -> None:
    """List flakes by cost, or show one's history.

    NAME is part of a test's name, or a flake's key.
    """
    from whyred.oncall.pages.history import flake_page, flakes_page
    from whyred.oncall.questions.flakes import flake_history, ranked_flakes

    if name:
        asking.show(flake_history(asking.reader(), " ".join(name)), flake_page)
    else:
        asking.show(ranked_flakes(asking.reader(), limit=limit), flakes_page)


@click.command("search", cls=TakesPastedText)
@click.argument("text", nargs=-1, required=True)
@_limit(200)
@asking_options(csv=True)
def search_command(asking: Asking, text: tuple[str, ...], limit: int) -> None:
    """Find past causes and how they ended.

    TEXT is words of an error, a test or a file, or a pasted error.
    """
    from whyred.oncall.pages.history import search_page
    from whyred.oncall.questions.search import search

    asking.show(search(asking.reader(), " ".join(text), limit=limit), search_page)


@click.command("log")
@click.argument("job_id")
@click.option("--excerpt", is_flag=True, help="Only the diagnosis and the lines around the error.")
@asking_options()
def log_command(asking: Asking, job_id: str, excerpt: bool) -> None:
    """Print a failed job's log, redacted.

    JOB_ID may be the job's address on GitHub.
    """
    from whyred.oncall.pages.history import log_page
    from whyred.oncall.questions.logs import job_log, log_lines
    from whyred_cli.printing.data import print_json_with_text, print_lines

    log = asking.find(job_log, job_id)
    if excerpt:
        asking.show(log, log_page)
    elif asking.as_json:
        print_json_with_text(log, log_lines(asking.services.blobs, log))
    else:
        print_lines(log_lines(asking.services.blobs, log))
        if log.log_cut:
            click.echo("whyred: the log was too long to keep whole; its middle is missing", file=sys.stderr)


@click.command("summary")
@click.option("--since", default="24h", show_default=True, metavar="WHEN", help="Such as 7d or 2026-03-01.")
@_branch("all that are watched")
@asking_options()
def summary_command(asking: Asking, since: str, branch: str | None) -> None:
    """Show what to hand over."""
    from whyred.oncall.pages.summary import summary_page
    from whyred.oncall.questions.names import parse_since
    from whyred.oncall.questions.summary import summary

    reader = asking.reader()
    asking.show(summary(reader, parse_since(since, reader.now), branch), summary_page)
