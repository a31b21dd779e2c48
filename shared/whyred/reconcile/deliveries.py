"""Recovers the webhooks that GitHub could not deliver to an App, from its own list of them.

One list covers every repository, so this takes one tick however many there are. Each repository's own turn
still finds what GitHub never tried to send.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from whyred.model.base import Model
from whyred.ports.account import Account
from whyred.ports.refusals import Refused
from whyred.ports.storage import Queue, QueueName
from whyred.store.collection import Collection

_KEY = "deliveries"
_FIRST_LOOK_BACK = timedelta(minutes=15)
_OVERLAP = timedelta(minutes=1)  # a delivery is listed once GitHub has stopped waiting for its answer
_MOST_LISTED = 20_000
_MOST_OWED = 5000
_MOST_RECOVERED = 400  # in one tick


class DeliveryCursor(Model):
    listed_to: datetime
    overlap: tuple[int, ...] = ()  # failed deliveries that the next listing will show again
    owed: tuple[int, ...] = ()  # failed deliveries that are still to be recovered, newest first


def recover_deliveries(
    account: Account,
    cursors: Collection[DeliveryCursor],
    queue: Queue,
    now: datetime,
    has_time: Callable[[], bool],
) -> int:
    """Queue what the failed deliveries held, as `intake` would have, and return how many were queued."""
    before = cursors.get(_KEY) or DeliveryCursor(listed_to=now - _FIRST_LOOK_BACK)
    failed = account.failed_deliveries(before.listed_to - _OVERLAP, limit=_MOST_LISTED)
    new = [delivery.id for delivery in failed if delivery.id not in before.overlap]
    owed, queued = list(dict.fromkeys([*new, *before.owed]))[:_MOST_OWED], 0
    try:
        while owed and queued < _MOST_RECOVERED and has_time():
            with suppress(Refused):  # GitHub keeps a delivery for three days
                if message := account.delivered_message(owed[0]):
                    queue.send(QueueName.DOWNLOAD, message.body())
                    queued += 1
            del owed[0]
    finally:
        overlap = tuple(delivery.id for delivery in failed if delivery.at >= now - _OVERLAP)
        cursors.put(_KEY, DeliveryCursor(listed_to=now, overlap=overlap, owed=tuple(owed)))
    return queued
