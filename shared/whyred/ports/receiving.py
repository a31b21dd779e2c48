"""The receiving end of the queues. Lambda plays it on AWS; handlers never see it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from whyred.ports.storage import Queue, QueueName

# High, because every delay by `TryLater` uses a receive. Handlers dead-letter bad messages themselves.
MAX_RECEIVES = 1000
RECEIVED_TOO_OFTEN = "it was received too many times without being finished"


class Received(NamedTuple):
    id: str
    receipt: str
    body: str
    group: str | None
    receives: int
    sent_at: datetime


class DeadLetter(NamedTuple):
    queue: QueueName
    id: str
    body: str
    group: str | None
    error: str
    at: datetime


class Broker(Queue, Protocol):
    def receive(self, queue: QueueName, *, limit: int, hide_for: int) -> list[Received]:
        """Take messages and hide them. A FIFO group gives none while one of its messages is hidden."""

    def acknowledge(self, queue: QueueName, receipts: Sequence[str]) -> None: ...

    def count_dead_letters(self, queue: QueueName) -> int: ...

    def dead_letters(self, queue: QueueName) -> list[DeadLetter]:
        """List dead letters, oldest first. SQS shows only the first ten of each FIFO group."""

    def redrive(self, queue: QueueName, ids: Collection[str] | None = None) -> int:
        """Move all dead letters, or those named, back to their queue, and return how many."""
