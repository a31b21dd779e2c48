"""How far `reconcile` has got in one repository."""

from datetime import datetime, timedelta

from pydantic import ConfigDict, Field

from whyred.model.base import Model
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store

# A webhook this young may still be on its way, or in a queue.
GRACE = timedelta(minutes=4)
# Just under two ticks, so that a tick that comes a little early still counts.
EVERY_OTHER_TICK = timedelta(minutes=9)
HOURLY = timedelta(minutes=59)

_KEY = "cursor"


class MutableModel(Model):
    """Changed in place as a tick goes on, so that what was done is saved however the tick ends."""

    model_config = ConfigDict(frozen=False)


class Stretch(MutableModel):
    """Creation times of runs that are still to be listed. It is read from its newest end."""

    oldest: datetime
    newest: datetime


class Sweep(MutableModel):
    began_at: datetime
    left: Stretch | None = None


class Unfinished(MutableModel):
    look_at: datetime
    jobs_checked_to: datetime | None = None
    has_waiting_jobs: bool = False


class Lag(MutableModel):
    """A branch whose stored head was not GitHub's."""

    stored: str | None = None
    sent: str | None = None


class Cursor(MutableModel):
    began_at: datetime  # runs that ended before this are history
    listed_to: datetime | None = None
    behind: Stretch | None = None  # the back-fill, or what an outage left
    sweeps: dict[str, Sweep] = Field(default_factory=dict)
    unfinished: dict[int, Unfinished] = Field(default_factory=dict)  # by run id
    lags: dict[str, Lag] = Field(default_factory=dict)
    issues_to: datetime | None = None
    issue_confirmed: int = 0
    alert_settings: str | None = None  # a hash of those that the open incidents were last routed with
    reviewed_at: datetime | None = None
    digest_slot: str | None = None
    turn_at: datetime | None = None  # when it last had a share of the rate limit
    cut_short: bool = False
    catching_up_first: bool = False


def stored_cursor(store: Store) -> Cursor | None:
    stored = _cursors(store).get(_KEY)
    # A deep copy, made quickly: readers share decoded documents, and this one changes.
    return stored and Cursor.model_validate(stored.model_dump())


def load_cursor(store: Store) -> Cursor:
    # The first tick comes up to five minutes after the first webhook.
    return stored_cursor(store) or Cursor(began_at=store.now() - timedelta(minutes=15))


def save_cursor(store: Store, cursor: Cursor) -> None:
    _cursors(store).put(_KEY, cursor)


def _cursors(store: Store) -> Collection[Cursor]:
    return store.open(registry.CURSORS, Cursor)
