"""The questions that have options of their own in a terminal. `whyred_cli.catalog` makes the others."""

import sys
from typing import Any

import click

from whyred.category import Category
from whyred.errors import BadInput
from whyred.model.incident import Ending
from whyred.oncall.pages.history import log_page
from whyred.oncall.pages.status import status_page
from whyred.oncall.questions.catalog import AskFlake, AskFlakes, AskIncidents
from whyred.oncall.questions.flakes import MOST_FLAKES
from whyred.oncall.questions.incidents import MOST_LISTED
from whyred.oncall.questions.logs import job_log, log_lines
from whyred.oncall.questions.report import handled_entry
from whyred.oncall.questions.status import Health, statuses_of
from whyred_cli.asking import Asking, Decorator, asking_options, complete_branch
from whyred_cli.catalog import COMPLETIONS, LISTED, ask
from whyred_cli.printing.data import print_json_with_text, print_lines
from whyred_cli.printing.status import status_json


def _branch(default: str) -> Decorator:
    return click.option(
        "--branch", "-b", metavar="NAME", shell_complete=complete_branch, help=f"[default: {default}]"
    )


def _limit(most: int) -> Decorator:
    limits = click.IntRange(1, most)
    return click.option(
        "--limit", "-n", type=limits, default=LISTED, show_default=True, metavar="N", help="How many."
    )


@click.command("status")
@_branch("all that are watched; with --check, the default branch")
@click.option("--check", is_flag=True, help="Exit 1 if the branch is broken, or if that cannot be told.")
@asking_options()
def status_command(asking: Asking, branch: str | None, check: bool) -> None:
    """Is the branch broken, and by what?"""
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
@click.option(
    "--ending",
    type=click.Choice([each.value for each in Ending], case_sensitive=False),
    help="Only those that ended so.",
)
@click.option("--category", type=click.Choice([each.value for each in Category], case_sensitive=False))
@click.option("--job", metavar="NAME", shell_complete=COMPLETIONS["job"], help="Part of a job's name.")
@click.option("--since", metavar="WHEN", help="Such as 7d or 2026-03-01.")
@_branch("all that are watched")
@_limit(MOST_LISTED)
@click.option("--cursor", help="Where the page before left off.")
@asking_options(csv=True)
def incidents_command(
    asking: Asking, only_open: bool, only_ended: bool, ending: str | None, **wanted: Any
) -> None:
    """List incidents, newest first."""
    if only_open and (only_ended or ending):
        raise BadInput("an incident is either open or has ended: leave out one of the options")
    state = ending or ("open" if only_open else "ended" if only_ended else "all")
    question = AskIncidents.parse(wanted | {"state": state})
    answer = question.answer(asking.reader())
    entries = [handled_entry(incident) for incident in answer.incidents]
    asking.show(answer, question.page, dict(answer) | {"incidents": entries})
    if asking.as_csv and answer.next_cursor:
        click.echo(f"whyred: for older ones, add --cursor {answer.next_cursor}", err=True)


@click.command("flaky")
@click.argument("name", nargs=-1)
@_limit(MOST_FLAKES)
@asking_options(csv=True)
def flaky_command(asking: Asking, name: tuple[str, ...], limit: int) -> None:
    """List flakes by cost, or show one's history.

    NAME is part of a test's name, or a flake's key.
    """
    ask(asking, AskFlake.parse({"key": " ".join(name)}) if name else AskFlakes.parse({"limit": limit}))


@click.command("log")
@click.argument("job_id")
@click.option("--excerpt", is_flag=True, help="Only the diagnosis and the lines around the error.")
@asking_options()
def log_command(asking: Asking, job_id: str, excerpt: bool) -> None:
    """Print a failed job's log, redacted.

    JOB_ID may be the job's address on GitHub.
    """
    log = asking.find(job_log, job_id)
    if excerpt:
        asking.show(log, log_page)
    elif asking.as_json:
        print_json_with_text(log, log_lines(asking.services.blobs, log))
    else:
        print_lines(log_lines(asking.services.blobs, log))
        if log.log_cut:
            click.echo("whyred: the log was too long to keep whole; its middle is missing", file=sys.stderr)
