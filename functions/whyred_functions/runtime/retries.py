"""When a message that failed comes back, and when it goes to the dead-letter queue."""

import math
from datetime import datetime, timedelta

from whyred.errors import TryLater, WhyredError
from whyred.model.base import Model
from whyred.ports.services import Services
from whyred.ports.storage import QueueName
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import open_partition

QUICK_RETRIES = (2, 5, 15)  # seconds after each error; the next error dead-letters the message
MOST_DEATHS = 5
LONGEST_BACKOFF = 300  # with the queues' thousand receives, this outlasts an outage of three days
LONG_WAIT = timedelta(minutes=15)  # no message is delayed by more than this when it is sent
_LONGEST_POSTPONEMENT = 11 * 3600  # SQS hides a message for at most 12 hours from its receipt
_COUNT_FROM_RECEIVE = 3


def backoff(delay: TryLater, receives: int) -> int:
    if delay.seconds is None:
        return min(5 << min(receives - 1, 10), LONGEST_BACKOFF)
    # A service that keeps asking for one second would use up the receives within the hour.
    return math.ceil(min(max(delay.seconds, min(receives, LONGEST_BACKOFF)), _LONGEST_POSTPONEMENT))


class Postponement(Model):
    """A long wait, kept for `whyred doctor`: SQS shows no message that is hidden."""

    sent_at: datetime
    due_at: datetime
    reason: str


class FailedTries(Model):
    errors: int = 0
    deaths: int = 0  # tries in a row that never ended: the function timed out or ran out of memory
    postponement: Postponement | None = None


def failed_tries(services: Services, queue: QueueName) -> Collection[FailedTries]:
    return open_partition(services.table, services.clock, registry.FAILED_TRIES, FailedTries, queue)


class TryCounter:
    """Counts one message's real failures in the table.

    SQS's receive count cannot: it also rises with each `TryLater`, and with waiting behind another message.
    A message that succeeds on one of its first receives costs the table nothing.
    """

    def __init__(self, services: Services, queue: QueueName, message_id: str, receives: int) -> None:
        self._services, self._queue, self._id, self._receives = services, queue, message_id, receives
        self._counts_deaths = receives >= _COUNT_FROM_RECEIVE

    def begin(self) -> bool:
        """Return False if the message has killed its function too often.

        A dead function writes nothing, so each try is counted as a death first, and taken back when it ends.
        """
        tries = self._add(deaths=1) if self._counts_deaths else None
        return tries is None or tries.deaths <= MOST_DEATHS

    def postponed(self, postponement: Postponement) -> None:
        is_long = postponement.due_at - postponement.sent_at > LONG_WAIT
        if is_long or self._counts_deaths:
            self._add(postponement=postponement if is_long else None)

    def failed(self) -> int | None:
        """Return the seconds until the next try, or None to give up."""
        tries = self._add(errors=1)
        errors = tries.errors if tries else self._receives
        return QUICK_RETRIES[errors - 1] if errors <= len(QUICK_RETRIES) else None

    def _add(
        self, *, errors: int = 0, deaths: int = 0, postponement: Postponement | None = None
    ) -> FailedTries | None:
        """Return None if the table refuses for good, which may be the very fault that is being counted."""

        def added(before: FailedTries | None) -> FailedTries:
            before = before or FailedTries()
            in_a_row = before.deaths + deaths if deaths else 0
            return FailedTries(errors=before.errors + errors, deaths=in_a_row, postponement=postponement)

        try:
            return failed_tries(self._services, self._queue).update(self._id, added)
        except TryLater:
            raise
        except WhyredError:
            return None
