"""Sends a notice at a later time, which a FIFO queue cannot do. `reconcile` looks at every tick."""

from datetime import datetime, timedelta
from functools import cache

from pydantic import TypeAdapter

from whyred.clock import timestamp
from whyred.hashing import short_hash
from whyred.messages.notices import Notice
from whyred.messages.outbox import Outbox
from whyred.model.base import Model
from whyred.store import registry
from whyred.store.partitions import Store

MOST_PER_TICK = 500


class Timer(Model):
    notice: str  # its body


def set_timer(store: Store, due: datetime, notice: Notice) -> None:
    """Setting one twice sends one notice. None is ever cancelled, since a needless notice does nothing."""
    subject = short_hash(notice.model_dump_json(exclude={"correlation_id", "repository"}), 16)
    # Rounded up: a notice that came a moment early would find nothing due, and no other would follow.
    whole_second = due + timedelta(microseconds=-due.microsecond % 1_000_000)
    store.open(registry.ALERT_TIMERS, Timer).put(
        f"{timestamp(whole_second)}#{subject}", Timer(notice=notice.body())
    )


def send_due_notices(store: Store, outbox: Outbox) -> None:
    timers = store.open(registry.ALERT_TIMERS, Timer)
    if due := timers.items(last=timestamp(store.now()), limit=MOST_PER_TICK):
        notices = (_reader().validate_json(timer.notice) for timer in due.values())
        outbox.to_notify_many(notice.model_copy(update=outbox.envelope) for notice in notices)
        timers.write_many(deletes=due)


@cache
def _reader() -> TypeAdapter[Notice]:
    return TypeAdapter(Notice)
