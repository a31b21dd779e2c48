"""The runs of a branch's merge queue."""

from datetime import datetime

from whyred.model.base import Model
from whyred.model.result import Cause, JobRef
from whyred.model.run import Run


class QueueFailure(Model):
    cause: Cause
    jobs: tuple[JobRef, ...]
    step: str | None = None
    at: datetime  # when the first of those jobs finished


class QueueRun(Model):
    """One workflow's run on one entry of the queue, as of its latest attempt."""

    run: Run
    attempt: int = 1
    failures: tuple[QueueFailure, ...] = ()
    finished_at: datetime | None = None
    failed_at: datetime | None = None  # when its first job failed
    passed: bool = False
    merged: bool = False  # its commit is on the branch

    @property
    def pull(self) -> int:
        return self.run.pull.number if self.run.pull else 0

    @property
    def base_sha(self) -> str:
        """The head of the branch, or the commit of the entry ahead."""
        return self.run.pull.base_sha if self.run.pull else ""

    def was_over_by(self, moment: datetime) -> bool:
        """Whether it had left the queue, so that an entry made then was not behind it."""
        return self.finished_at is not None and self.finished_at <= moment

    def failure(self, signature: str | None) -> QueueFailure | None:
        return next((each for each in self.failures if each.cause.signature == signature), None)
