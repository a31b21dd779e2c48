"""While old runs are being read, what looks broken may be long over, so announcements wait."""

from datetime import datetime

from whyred.errors import TryLater
from whyred.model.base import Model
from whyred.store import registry
from whyred.store.partitions import Store

_KEY = "hold"
_WAIT_SECONDS = 120


class Hold(Model):
    until: datetime


def is_backfilling(store: Store) -> bool:
    hold = store.open(registry.BACKFILL, Hold).get(_KEY)
    return hold is not None and store.now() < hold.until


def wait_for_backfill(store: Store) -> None:
    if is_backfilling(store):
        raise TryLater("recent history is still being read", seconds=_WAIT_SECONDS)


def hold_announcements(store: Store, until: datetime) -> None:
    """A hold lapses by itself, so a back-fill that dies silences nothing for long."""
    store.open(registry.BACKFILL, Hold).put(_KEY, Hold(until=until))
