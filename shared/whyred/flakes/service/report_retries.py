"""What happens to a job when GitHub fails to hand over its test reports.

The job's result waits a little, so that a short error changes nothing that people see. After that the result
goes on without the reports, and the job's message comes back to replace it once they can be had.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from whyred.clock import Clock
from whyred.errors import TryLater
from whyred.model.result import Result
from whyred.ports.refusals import RateLimited, TooSlow

# Both count from the job's end.
RESULT_WAITS = timedelta(minutes=2)
REPORT_PATIENCE = timedelta(hours=1)
_SECONDS_WHILE_WAITING = 20

Answer = TypeVar("Answer")


class ReportRetries:
    """Serves one job's message."""

    def __init__(self, now: Clock) -> None:
        self._now = now
        self._retry: TryLater | None = None
        self.missed_any = False

    def fetch(self, call: Callable[[], Answer], job: Result) -> Answer | None:
        """Return None if the job must go on without the answer. Raise `TryLater` if it should wait."""
        try:
            return _tried_twice(call)
        except TryLater as error:
            age, wait = self._now() - job.finished_at, error.seconds or _SECONDS_WHILE_WAITING
            if age + timedelta(seconds=wait) <= RESULT_WAITS:
                raise TryLater(str(error), seconds=wait) from error
            self.missed_any = True
            if age < REPORT_PATIENCE:
                self._retry = error
            return None

    def raise_if_worth_another_try(self) -> None:
        """Call this once the job's result has been sent on."""
        if self._retry:
            raise self._retry


def _tried_twice(call: Callable[[], Answer]) -> Answer:
    """A job that whyred hears of late gets no later try."""
    try:
        return call()
    except TryLater as error:
        if isinstance(error, RateLimited | TooSlow):
            raise
    return call()
