"""Durable queues that behave as SQS does, on the injected clock."""

import math
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from whyred.adapters.local.sqlite import Database
from whyred.clock import Clock
from whyred.ports.limits import FIFO_QUEUES, check_message, check_postponement, error_note
from whyred.ports.receiving import MAX_RECEIVES, RECEIVED_TOO_OFTEN, DeadLetter, Received
from whyred.ports.storage import Outgoing, QueueName

# A message that was never received or delayed has `visible_at` 0, whatever the sender's clock said.
_COLUMNS = "SELECT id, body, fifo_group, receives, sent_at FROM messages"
_DUE = f"{_COLUMNS} WHERE queue = ?1 AND visible_at <= ?2 ORDER BY id LIMIT ?3"
_DUE_RETRIES_LAST = f"{_COLUMNS} WHERE queue = ?1 AND visible_at <= ?2 ORDER BY receives > 0, id LIMIT ?3"
_DUE_IN_FREE_GROUPS = f"""{_COLUMNS} WHERE queue = ?1 AND visible_at <= ?2 AND fifo_group NOT IN (
    SELECT fifo_group FROM messages WHERE queue = ?1 AND visible_at > ?2
) ORDER BY id LIMIT ?3"""
_NEXT_DUE = """SELECT queue, min(due) FROM (
    SELECT queue, iif(fifo_group IS NULL, min(visible_at), max(visible_at)) AS due
    FROM messages GROUP BY queue, fifo_group
) GROUP BY queue"""


class SqliteQueues:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock

    def send(self, queue: QueueName, body: str, *, group: str | None = None, delay: int = 0) -> None:
        check_message(queue, body, group, delay)
        self._insert(queue, body, group, delay)

    def send_many(self, queue: QueueName, messages: Sequence[Outgoing]) -> None:
        for message in messages:
            check_message(queue, *message)
        with self._database.transaction():
            for message in messages:
                self._insert(queue, *message)

    def _insert(self, queue: QueueName, body: str, group: str | None, delay: int) -> None:
        self._database.write(
            "INSERT INTO messages (queue, fifo_group, visible_at, sent_at, body) VALUES (?, ?, ?, ?, ?)",
            (
                queue.value,
                group if queue in FIFO_QUEUES else None,
                delay and self._in(delay),
                self._now(),
                body,
            ),
        )

    def postpone(self, queue: QueueName, receipt: str, seconds: int) -> None:
        check_postponement(seconds)
        self._database.write(
            "UPDATE messages SET visible_at = ? WHERE id = ? AND receives = ?",
            (seconds and self._in(seconds), *receipt.split("-")),
        )

    def dead_letter(self, queue: QueueName, body: str, *, group: str | None, error: str) -> None:
        check_message(queue, body, group)
        self._database.write(
            "INSERT INTO dead_letters (queue, fifo_group, at, error, body) VALUES (?, ?, ?, ?, ?)",
            (queue.value, group if queue in FIFO_QUEUES else None, self._now(), error_note(error), body),
        )

    bury = dead_letter  # its former name

    def receive(
        self, queue: QueueName, *, limit: int, hide_for: int, retries_last: bool = False
    ) -> list[Received]:
        """`retries_last` has no effect on a FIFO queue."""
        due = _DUE_IN_FREE_GROUPS if queue in FIFO_QUEUES else _DUE_RETRIES_LAST if retries_last else _DUE
        received = []
        with self._database.transaction():
            for id_, body, group, receives, sent_at in self._database.read(
                due, (queue.value, self._now(), limit)
            ):
                if receives >= MAX_RECEIVES:
                    self.dead_letter(queue, body, group=group, error=RECEIVED_TOO_OFTEN)
                    self._database.write("DELETE FROM messages WHERE id = ?", (id_,))
                    continue
                self._database.write(
                    "UPDATE messages SET visible_at = ?, receives = receives + 1 WHERE id = ?",
                    (hide_for and self._in(hide_for), id_),
                )
                receipt = f"{id_}-{receives + 1}"
                received.append(Received(str(id_), receipt, body, group, receives + 1, _moment(sent_at)))
        return received

    def acknowledge(self, queue: QueueName, receipts: Sequence[str]) -> None:
        for receipt in receipts:
            self._database.write("DELETE FROM messages WHERE id = ? AND receives = ?", receipt.split("-"))

    def next_due(self) -> dict[QueueName, datetime]:
        """Return, for each queue that holds a message, the earliest time at which one can be received."""
        return {QueueName(queue): _moment(due) for queue, due in self._database.read(_NEXT_DUE)}

    def next_return(self, queue: QueueName) -> datetime | None:
        """Return when the next hidden message shows. Unlike `next_due`, this is quick with a long backlog."""
        [(due,)] = self._database.read(
            "SELECT min(visible_at) FROM messages WHERE queue = ? AND visible_at > ?",
            (queue.value, self._now()),
        )
        return _moment(due) if due else None

    def waiting(self) -> int:
        return int(self._database.read("SELECT count(*) FROM messages")[0][0])

    def reveal(self) -> None:
        """Make every received message visible again. Call it only when their receiver is known to be dead."""
        self._database.write("UPDATE messages SET visible_at = 0 WHERE receives > 0")

    def count_dead_letters(self, queue: QueueName) -> int:
        return int(
            self._database.read("SELECT count(*) FROM dead_letters WHERE queue = ?", (queue.value,))[0][0]
        )

    def dead_letters(self, queue: QueueName) -> list[DeadLetter]:
        rows = self._database.read(
            "SELECT id, body, fifo_group, error, at FROM dead_letters WHERE queue = ? ORDER BY id",
            (queue.value,),
        )
        return [
            DeadLetter(queue, str(id_), body, group, error, _moment(at))
            for id_, body, group, error, at in rows
        ]

    def redrive(self, queue: QueueName, ids: Collection[str] | None = None) -> int:
        with self._database.transaction():
            letters = [letter for letter in self.dead_letters(queue) if ids is None or letter.id in ids]
            for letter in letters:
                self.send(queue, letter.body, group=letter.group)
                self._database.write("DELETE FROM dead_letters WHERE id = ?", (letter.id,))
        return len(letters)

    def _now(self) -> float:
        return self._clock().timestamp()

    def _in(self, seconds: int) -> int:
        # Whole seconds survive the way to a datetime and back, so a clock set to one finds it due.
        return math.ceil(self._now() + seconds)


def _moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
