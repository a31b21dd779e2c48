"""Which queue and FIFO group each message goes to."""

from collections.abc import Iterable

from whyred.hashing import short_hash
from whyred.messages.base import Message
from whyred.messages.notices import DigestDue, IncidentChanged, Notice
from whyred.model.run import Scope
from whyred.ports.storage import Outgoing, Queue, QueueName


def send_to_track(queue: Queue, message: Message, scope: Scope) -> None:
    queue.send(QueueName.TRACK, message.body(), group=_group(message.repository.key, str(scope)))


def send_many_to_track(queue: Queue, messages: Iterable[tuple[Message, Scope]]) -> None:
    outgoing = [Outgoing(each.body(), _group(each.repository.key, str(scope))) for each, scope in messages]
    if outgoing:
        queue.send_many(QueueName.TRACK, outgoing)


def send_notice(queue: Queue, notice: Notice) -> None:
    """One group for each destination, so that a wrong or slow one holds up no other."""
    if isinstance(notice, IncidentChanged | DigestDue):
        group = _group("slack", notice.channel)
    else:
        group = _group("github", notice.repository.key)
    queue.send(QueueName.NOTIFY, notice.body(), group=group)


def _group(*parts: str) -> str:
    # SQS allows 128 characters of printable ASCII; branch names obey neither limit.
    return short_hash("\n".join(parts).lower(), 32)
