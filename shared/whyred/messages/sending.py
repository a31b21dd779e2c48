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
    queue.send(QueueName.NOTIFY, notice.body(), group=_notice_group(notice))


def send_many_notices(queue: Queue, notices: Iterable[Notice]) -> None:
    if outgoing := [Outgoing(notice.body(), _notice_group(notice)) for notice in notices]:
        queue.send_many(QueueName.NOTIFY, outgoing)


def _notice_group(notice: Notice) -> str:
    """One group for each destination, so that a wrong or slow one holds up no other."""
    if isinstance(notice, IncidentChanged | DigestDue):
        return _group("slack", notice.channel)
    return _group("github", notice.repository.key)


def _group(*parts: str) -> str:
    # SQS allows 128 characters of printable ASCII; branch names obey neither limit.
    return short_hash("\n".join(parts).lower(), 32)
