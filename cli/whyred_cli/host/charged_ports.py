"""The ports, with the wait that each underlying call would take on AWS."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any

from whyred.ports.limits import ITEMS_PER_WRITE, KEYS_PER_READ, item_size, message_batches
from whyred.ports.storage import Item, Outgoing, QueueName

TABLE_CALL = timedelta(milliseconds=8)
QUEUE_CALL = BUCKET_CALL = timedelta(milliseconds=15)
OUTSIDE_CALL = timedelta(milliseconds=250)  # GitHub or Slack
_QUERY_PAGE_BYTES = 1024 * 1024

Wait = Callable[[timedelta], None]


class ChargedPort:
    """Waits once before each call of any method."""

    def __init__(self, port: Any, wait: Wait, price: timedelta) -> None:
        self._port, self._wait, self._price = port, wait, price

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def charged(*arguments: Any, **named: Any) -> Any:
            self._wait(self._price)
            return getattr(self._port, name)(*arguments, **named)

        return charged


class ChargedTable(ChargedPort):
    def __init__(self, table: Any, wait: Wait) -> None:
        super().__init__(table, wait, TABLE_CALL)

    def get_many(self, pk: str, sks: Iterable[str]) -> list[Item]:
        keys, items = list(dict.fromkeys(sks)), []
        for start in range(0, len(keys), KEYS_PER_READ):
            self._wait(TABLE_CALL)
            items += self._port.get_many(pk, keys[start : start + KEYS_PER_READ])
        return items

    def write_many(self, pk: str, puts: Sequence[Item] = (), deletes: Sequence[str] = ()) -> None:
        writes = [*puts, *deletes]
        for start in range(0, len(writes), ITEMS_PER_WRITE):
            batch = writes[start : start + ITEMS_PER_WRITE]
            self._wait(TABLE_CALL)
            items = [write for write in batch if isinstance(write, Item)]
            self._port.write_many(pk, items, batch[len(items) :])

    def query(self, pk: str, **options: Any) -> list[Item]:
        self._wait(TABLE_CALL)
        items: list[Item] = self._port.query(pk, **options)
        pages = math.ceil(sum(item_size(pk, item) for item in items) / _QUERY_PAGE_BYTES)
        for _ in range(pages - 1):
            self._wait(TABLE_CALL)
        return items


class ChargedQueues:
    """Also tells the host of each queue that changed. The receiving end is Lambda's own, and is free."""

    def __init__(self, queues: Any, wait: Wait, changed: Callable[[QueueName], None]) -> None:
        self._queues, self._wait, self._changed = queues, wait, changed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queues, name)

    def send(self, queue: QueueName, body: str, *, group: str | None = None, delay: int = 0) -> None:
        self._wait(QUEUE_CALL)
        self._queues.send(queue, body, group=group, delay=delay)
        self._changed(queue)

    def send_many(self, queue: QueueName, messages: Sequence[Outgoing]) -> None:
        for batch in message_batches(messages):
            self._wait(QUEUE_CALL)
            self._queues.send_many(queue, batch)
            self._changed(queue)

    def postpone(self, queue: QueueName, receipt: str, seconds: int) -> None:
        self._wait(QUEUE_CALL)
        self._queues.postpone(queue, receipt, seconds)
        self._changed(queue)

    def dead_letter(self, queue: QueueName, body: str, *, group: str | None, error: str) -> None:
        self._wait(QUEUE_CALL)
        self._queues.dead_letter(queue, body, group=group, error=error)
