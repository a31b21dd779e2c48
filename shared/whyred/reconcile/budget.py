"""What one tick may spend: its part of the share of GitHub's rate limit, and the Lambda's time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from whyred.clock import Clock
from whyred.ports.account import Account, RateLimit

TICKS_PER_HOUR = 12
ASSUMED_LIMIT = 5000  # until GitHub states one; Enterprise servers often state none
RESERVE = 0.1  # of the limit: what is left below this belongs to live webhooks


class BudgetSpent(Exception):
    """The rest waits for the next tick."""


class Budget:
    """For the repositories that share one rate limit."""

    def __init__(self, account: Account, clock: Clock, share: float, has_time: Callable[[], bool]) -> None:
        self._account, self._clock, self._share, self._has_time = account, clock, share, has_time
        self._spent = 0
        self._counted_to: int | None = None
        self._rate: RateLimit | None = None

    @contextmanager
    def counting(self) -> Iterator[None]:
        """The client serves other accounts too; only the calls made in here are this one's."""
        self._counted_to = self._account.calls
        try:
            yield
        finally:
            self._count()
            self._counted_to = None

    def charge(self, calls: int) -> None:
        """For calls that other functions will make because of this one."""
        self._spent += calls

    def is_spent(self) -> bool:
        self._count()
        rate = self._rate
        if rate and rate.remaining < rate.limit * RESERVE and self._clock() < rate.reset:
            return True
        allowed = (rate.limit if rate else ASSUMED_LIMIT) * self._share / TICKS_PER_HOUR
        return self._spent >= allowed or not self._has_time()

    def check(self) -> None:
        if self.is_spent():
            raise BudgetSpent

    def _count(self) -> None:
        if self._counted_to is not None and self._account.calls > self._counted_to:
            self._spent += self._account.calls - self._counted_to
            self._counted_to, self._rate = self._account.calls, self._account.rate_limit
