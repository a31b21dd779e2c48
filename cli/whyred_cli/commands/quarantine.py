"""`whyred quarantine`: the tests and jobs that issues have switched off."""

import json
from pathlib import Path

import click

from whyred_cli.asking import Asking
from whyred_cli.target import target_options


@click.group("quarantine")
def quarantine_command() -> None:
    """Export the list of quarantined tests."""


@quarantine_command.command(short_help="Print the list as JSON.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["whyred", "pytorch"], case_sensitive=False),
    default="whyred",
    show_default=True,
    help="PyTorch's form holds no errors, so whoever reads it excuses every failure of a listed test.",
)
@click.option(
    "--repo",
    "-R",
    metavar="OWNER/NAME",
    envvar="WHYRED_REPO",
    help="Needed only if whyred serves several. [env: WHYRED_REPO]",
)
@click.option(
    "--json", "_json", is_flag=True, hidden=True
)  # as on every other command; this one is always JSON
@target_options
def export(form: str, repo: str | None, _json: bool, state: Path | None, stack: str | None) -> None:
    """Print the list as JSON, for `pytest --whyred-quarantine` or another test runner."""
    from whyred.flakes.service.export import quarantine_list

    reader = Asking(state, stack, repo).reader()
    click.echo(json.dumps(quarantine_list(reader.store, reader.now, form), indent=2))
