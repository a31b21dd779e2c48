"""The commands that act on an incident."""

import getpass
from typing import TYPE_CHECKING

import click

from whyred.errors import BadInput
from whyred_cli.asking import Asking, TakesPastedText, asking_options, complete_incident
from whyred_cli.target import catch_up

if TYPE_CHECKING:
    from whyred.model.incident import Incident
    from whyred.oncall.pages.elements import Line
    from whyred.pipeline.workspace import Workspace


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return ""


_incident = click.argument("incident", metavar="ID", shell_complete=complete_incident)
_by = click.option(
    "--by",
    metavar="NAME",
    envvar="WHYRED_USER",
    default=_login,
    help="Who is acting. [env: WHYRED_USER; default: your login]",
)


@click.command("ack")
@_incident
@click.option("--undo", is_flag=True, help="Leave it to somebody else.")
@_by
@asking_options()
def ack_command(asking: Asking, incident: str, undo: bool, by: str) -> None:
    """Take an incident, so others know you are on it."""
    from whyred.oncall import actions

    workspace, found = _open(asking, incident)
    _report(asking, found, actions.release(workspace, found) if undo else actions.take(workspace, found, by))


@click.command("snooze")
@_incident
@click.argument("length", nargs=-1, metavar="[LENGTH]")
@click.option("--for", "for_length", metavar="LENGTH", hidden=True)
@click.option("--undo", is_flag=True, help="End the snooze now.")
@_by
@asking_options()
def snooze_command(
    asking: Asking, incident: str, length: tuple[str, ...], for_length: str | None, undo: bool, by: str
) -> None:
    """Quiet an incident for a while.

    LENGTH is such as 30m or 2d; without it, 4 hours. A new cause is still announced.
    """
    from whyred.oncall import actions
    from whyred.oncall.questions.names import parse_span

    asked = " ".join(length) or for_length
    if undo and asked:
        raise BadInput("give a length or --undo, not both")
    span = parse_span(asked) if asked else actions.DEFAULT_SNOOZE
    workspace, found = _open(asking, incident)
    _report(
        asking, found, actions.wake(workspace, found) if undo else actions.snooze(workspace, found, by, span)
    )


@click.command("close", cls=TakesPastedText)
@_incident
@click.argument("reason", nargs=-1)
@_by
@asking_options()
def close_command(asking: Asking, incident: str, reason: tuple[str, ...], by: str) -> None:
    """End an incident by hand.

    REASON is kept as a note.
    """
    from whyred.oncall import actions

    workspace, found = _open(asking, incident)
    done = actions.close(workspace, found, by, " ".join(reason))
    catch_up(asking.services)
    _report(asking, found, done)


@click.command("note", cls=TakesPastedText)
@_incident
@click.argument("text", nargs=-1, required=True)
@_by
@asking_options()
def note_command(asking: Asking, incident: str, text: tuple[str, ...], by: str) -> None:
    """Add a note to an incident's timeline."""
    from whyred.oncall import actions

    workspace, found = _open(asking, incident)
    _report(asking, found, actions.note(workspace, found, by, " ".join(text)))


def _open(asking: Asking, text: str) -> tuple["Workspace", "Incident"]:
    from whyred.oncall.actions import open_incident

    return open_incident(asking.services, asking.readers(), text)


def _report(asking: Asking, incident: "Incident", done: "Line") -> None:
    from whyred.oncall.pages.incidents import done_page
    from whyred.oncall.questions.incidents import find_incident, with_handling
    from whyred.oncall.questions.reader import open_reader
    from whyred.oncall.questions.report import handled_entry

    services = asking.services
    reader = open_reader(services.table, services.clock, services.config, incident.repository)
    now = with_handling(reader, find_incident(reader, incident.id))
    asking.show(now, lambda each: done_page(each, done), handled_entry(now))
