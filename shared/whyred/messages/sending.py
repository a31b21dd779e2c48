"""Which queue and FIFO group each message goes to."""

from collections.abc import Iterable

from whyred.hashing import short_hash
from whyred.messages import notices
from whyred.messages.base import Message
from whyred.messages.notices import Notice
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
    """One group for each thing that is written to, so that a failing or slow write holds up no other."""
    repository = notice.repository.key
    match notice:
        case notices.IncidentRouted() | notices.DigestDue():
            return _group("channel", notice.channel)
        case notices.IncidentChanged():
            return _group("routing", repository, notice.incident_id)
        case notices.BranchChanged():
            return _group("branch", repository, notice.branch)
        case notices.PullChanged():
            return _group("pull", repository, str(notice.number))
        case notices.RerunRequested():
            return _group("rerun", repository, str(notice.run_id))
        case _:
            return _group("github", repository)


def _group(*parts: str) -> str:
    # SQS allows 128 characters of printable ASCII; branch names obey neither limit.
    return short_hash("\n".join(parts).lower(), 32)
