"""When a message that failed comes back, and when it is given up."""

import math

from whyred.errors import TryLater, WhyredError
from whyred.model.base import Model
from whyred.ports.storage import QueueName
from whyred.store import registry
from whyred.store.partitions import open_partition
from whyred_functions.runtime.services import Services

QUICK_RETRIES = (2, 5, 15)  # seconds after each error; the next error buries the message
MOST_DEATHS = 5
LONGEST_BACKOFF = 300  # with the queues' thousand receives, this outlasts an outage of three days
_LONGEST_WAIT = 11 * 3600  # SQS hides a message for at most 12 hours from its receipt
_WATCH_FROM_RECEIVE = 3


def backoff(delay: TryLater, receives: int) -> int:
    if delay.seconds is None:
        return min(5 << min(receives - 1, 10), LONGEST_BACKOFF)
    # A service that keeps asking for one second would use up the receives within the hour.
    return math.ceil(min(max(delay.seconds, min(receives, LONGEST_BACKOFF)), _LONGEST_WAIT))


class Strikes(Model):
    errors: int = 0
    deaths: int = 0  # tries in a row that never ended: the function timed out or ran out of memory


class Tries:
    """Counts one message's real failures in the table.

    SQS's receive count cannot: it also rises with each `TryLater`, and with waiting behind another.
    A message that succeeds on an early receive costs the table nothing.
    """

    def __init__(self, services: Services, queue: QueueName, message_id: str, receives: int) -> None:
        self._services, self._queue, self._id, self._receives = services, queue, message_id, receives
        self._watched = receives >= _WATCH_FROM_RECEIVE

    def begin(self) -> bool:
        """False if it has killed its function too often. A death is counted ahead, and taken back."""
        strikes = self._add(deaths=1) if self._watched else None
        return strikes is None or strikes.deaths <= MOST_DEATHS

    def delayed(self) -> None:
        if self._watched:
            self._add()

    def failed(self) -> int | None:
        """The seconds until the next try, or None to give up."""
        strikes = self._add(errors=1)
        errors = strikes.errors if strikes else self._receives
        return QUICK_RETRIES[errors - 1] if errors <= len(QUICK_RETRIES) else None

    def _add(self, *, errors: int = 0, deaths: int = 0) -> Strikes | None:
        """None if the table refuses for good, which may be the very fault that is being counted."""

        def added(before: Strikes | None) -> Strikes:
            before = before or Strikes()
            return Strikes(errors=before.errors + errors, deaths=deaths and before.deaths + deaths)

        try:
            table, clock = self._services.table, self._services.clock
            return open_partition(table, clock, registry.FAILED_TRIES, Strikes, self._queue).update(
                self._id, added
            )
        except TryLater:
            raise
        except WhyredError:
            return None
