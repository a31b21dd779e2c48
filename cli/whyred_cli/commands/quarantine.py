"""`whyred quarantine`: the tests and jobs that issues have switched off."""

import json
from pathlib import Path
from uuid import uuid4

import click

from whyred_cli.asking import Asking, TakesPastedText, asking_options, by_option
from whyred_cli.target import target_options


@click.group("quarantine")
def quarantine_command() -> None:
    """Quarantine a test, or export the list of quarantined tests."""


@quarantine_command.command(cls=TakesPastedText, short_help="Quarantine a test.")
@click.argument("test")
@click.option("--any-error", is_flag=True, help="Excuse every failure, not only the errors seen lately.")
@by_option
@asking_options()
def add(asking: Asking, test: str, any_error: bool, by: str) -> None:
    """Have whyred open the GitHub issue that quarantines TEST. Closing that issue ends the quarantine."""
    from whyred.flakes.service.requests import request_quarantine
    from whyred.oncall.actions import person_name
    from whyred.pipeline.workspace import Workspace
    from whyred_cli.host.services import EmbeddedServices

    workspace = Workspace(asking.services, asking.reader().repository, f"action-{uuid4()}")
    ports = workspace.config, workspace.store, workspace.outbox
    message = request_quarantine(test, person_name(by), *ports, any_error=any_error)
    click.echo(json.dumps({"message": message}) if asking.as_json else message)
    if isinstance(asking.services, EmbeddedServices):
        click.echo("On a state directory, the issue is opened by `whyred serve`.", err=True)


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
    """Print the list as JSON, for `whyred gate` or `pytest --whyred-quarantine`."""
    from whyred.flakes.service.export import quarantine_list

    reader = Asking(state, stack, repo).reader()
    click.echo(json.dumps(quarantine_list(reader.store, reader.now, form), indent=2))
