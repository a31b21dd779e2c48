"""Sends the messages that follow from the one being handled."""

from collections.abc import Iterable

from whyred.messages.base import Envelope, Message
from whyred.messages.notices import Notice
from whyred.messages.sending import send_many_notices, send_many_to_track, send_notice, send_to_track
from whyred.messages.work import SettleDue
from whyred.model.repository import Repository
from whyred.model.run import Scope
from whyred.ports.storage import Queue, QueueName


class Outbox:
    def __init__(self, queue: Queue, repository: Repository, correlation_id: str) -> None:
        self._queue, self.repository = queue, repository
        # Build every message with `**outbox.envelope`.
        self.envelope = Envelope(correlation_id=correlation_id, repository=repository)

    def to_download(self, message: Message, *, delay: int = 0) -> None:
        """The only queue that can delay a message: FIFO queues cannot."""
        self._queue.send(QueueName.DOWNLOAD, message.body(), delay=delay)

    def to_classify(self, message: Message) -> None:
        self._queue.send(QueueName.CLASSIFY, message.body())

    def to_track(self, message: Message, scope: Scope) -> None:
        send_to_track(self._queue, message, scope)

    def all_to_track(self, messages: Iterable[Message], scope: Scope) -> None:
        send_many_to_track(self._queue, ((message, scope) for message in messages))

    def to_notify(self, notice: Notice) -> None:
        send_notice(self._queue, notice)

    def to_notify_many(self, notices: Iterable[Notice]) -> None:
        send_many_notices(self._queue, notices)

    def request_review(self, scope: Scope) -> None:
        """Have `track` derive the scope again, although no result arrived."""
        self.to_track(SettleDue(**self.envelope, scope=scope, review=True), scope)

    def request_reviews(self, scopes: Iterable[Scope]) -> None:
        """As `request_review` for each, ten to a call."""
        messages = ((SettleDue(**self.envelope, scope=scope, review=True), scope) for scope in scopes)
        send_many_to_track(self._queue, messages)
