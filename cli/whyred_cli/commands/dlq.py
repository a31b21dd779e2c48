"""`whyred dlq`: the messages that the pipeline gave up on."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from whyred.clock import timestamp
from whyred.errors import WhyredError
from whyred.ports.receiving import Broker, DeadLetter
from whyred.ports.storage import QueueName
from whyred_cli.target import catch_up, open_target, target_options

_SHORT_ID = 8  # characters of SQS's UUIDs

_queue_option = click.option(
    "--queue",
    type=click.Choice([queue.value for queue in QueueName], case_sensitive=False),
    help="Only this queue.",
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("dlq")
def dlq_command() -> None:
    """List, read and retry the messages that could not be handled."""


@dlq_command.command("list")
@_queue_option
@_json_option
@target_options
def list_letters(queue: str | None, as_json: bool, state: Path | None, stack: str | None) -> None:
    """List dead letters, with the error that each met."""
    from whyred.wording import one_line

    broker = open_target(state, stack).queue
    letters = _letters(broker, queue)
    if as_json:
        click.echo(json.dumps([_described(letter) for letter in letters]))
    elif not letters:
        click.echo("No dead letters.")
    for letter in map(_described, [] if as_json else letters):
        about = one_line(f"{letter['kind'] or 'unreadable'}  {letter['repository'] or ''}", 120)
        click.echo(
            f"{click.style(letter['id'][:_SHORT_ID], bold=True)}  {letter['at']}  {letter['queue']}  {about}"
        )
        click.echo(f"    {one_line(letter['error'], 300)}")
    if (unseen := sum(map(broker.count_dead_letters, _queues(queue))) - len(letters)) > 0:
        click.echo(f"About {unseen:,} more wait behind these in their FIFO groups.", err=True)


@dlq_command.command("show")
@click.argument("letter_id", metavar="ID")
@_json_option
@target_options
def show_letter(letter_id: str, as_json: bool, state: Path | None, stack: str | None) -> None:
    """Print one dead letter with its message."""
    letter = _named(letter_id, _letters(open_target(state, stack).queue, None))
    message = _message(letter) or letter.body
    click.echo(json.dumps(_described(letter) | {"message": message}, indent=None if as_json else 2))


@dlq_command.command("redrive")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--all", "everything", is_flag=True, help="Every dead letter, or with --queue, all of one queue."
)
@_queue_option
@_json_option
@target_options
def redrive_letters(
    ids: tuple[str, ...],
    everything: bool,
    queue: str | None,
    as_json: bool,
    state: Path | None,
    stack: str | None,
) -> None:
    """Send dead letters back to their queues, once their cause is mended."""
    from whyred.wording import plural

    if bool(ids) == everything:
        raise click.UsageError("Name the dead letters to send back, or give --all.")
    services = open_target(state, stack)
    if everything:
        moved = sum(map(services.queue.redrive, _queues(queue)))
    else:
        letters = _letters(services.queue, queue)
        chosen = [_named(id_, letters) for id_ in ids]
        queues = {letter.queue for letter in chosen}
        moved = sum(services.queue.redrive(name, {letter.id for letter in chosen}) for name in queues)
    catch_up(services)
    click.echo(json.dumps({"redriven": moved}) if as_json else f"Sent back {plural(moved, 'message')}.")


def _queues(name: str | None) -> Iterable[QueueName]:
    return [QueueName(name)] if name else QueueName


def _letters(broker: Broker, queue: str | None) -> list[DeadLetter]:
    return [letter for name in _queues(queue) for letter in broker.dead_letters(name)]


def _named(typed: str, letters: list[DeadLetter]) -> DeadLetter:
    typed = typed.strip().lower()
    found = [
        letter
        for letter in letters
        if letter.id == typed or (len(typed) >= _SHORT_ID and letter.id.startswith(typed))
    ]
    if len(found) != 1:
        problem = "several dead letters begin with" if found else "no dead letter has the id"
        raise WhyredError(f"{problem} {typed[:60]!r}; see `whyred dlq list --json`")
    return found[0]


def _message(letter: DeadLetter) -> dict[str, Any]:
    try:
        message = json.loads(letter.body)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _described(letter: DeadLetter) -> dict[str, Any]:
    message = _message(letter)
    repository = message.get("repository")
    return {
        "id": letter.id,
        "queue": letter.queue,
        "at": timestamp(letter.at),
        "kind": message.get("kind"),
        "repository": repository.get("name") if isinstance(repository, dict) else None,
        "correlation_id": message.get("correlation_id"),
        "error": letter.error,
    }
