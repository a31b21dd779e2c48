"""Posts exactly once to a service that has no idempotency key, as neither Slack nor GitHub has.

The intent is stored before the call and the answer after it. An intent with no answer means that the post
may have got through, so it is looked for by its marker before it is sent again. If it cannot be found it is
sent again: an alert seen twice is better than one never seen.
"""

from abc import abstractmethod
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from whyred.model.base import Model
from whyred.store.collection import Collection

CLOCK_SKEW = timedelta(minutes=5)  # how long before the first try a search begins


class PostRecord(Model):
    @property
    @abstractmethod
    def is_answered(self) -> bool: ...


Record = TypeVar("Record", bound=PostRecord)


def confirmed(
    records: Collection[Record], key: str, find: Callable[[Record], Record | None]
) -> Record | None:
    """Return the record of the post that `key` names, if that post is known to exist."""
    return _confirm(records, key, records.get(key), find)


def post_once(
    records: Collection[Record],
    key: str,
    intent: Record,
    *,
    find: Callable[[Record], Record | None],
    send: Callable[[Record], Record],
    without_effect: tuple[type[Exception], ...],
) -> Record:
    """Make the post that `key` names, unless it exists. `find` and `send` turn an intent into its answer.

    `without_effect` lists the errors after which nothing can have been posted.
    """
    earlier = records.get(key)
    if existing := _confirm(records, key, earlier, find):
        return existing
    if earlier is None:
        records.put(key, intent)
    try:
        answered = send(earlier or intent)
    except without_effect:
        if earlier is None:  # so that the next try need not search
            records.delete(key)
        raise
    records.put(key, answered)
    return answered


def _confirm(
    records: Collection[Record], key: str, record: Record | None, find: Callable[[Record], Record | None]
) -> Record | None:
    if record is None or record.is_answered:
        return record
    if found := find(record):
        records.put(key, found)
    return found
