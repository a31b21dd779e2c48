"""Where jobs ran, and how long they waited."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from whyred.category import Category
from whyred.model.base import Model
from whyred.model.result import JobRef, Outcome, Result
from whyred.model.run import Run

_POOL_CHARACTERS = 200


def pool_of(labels: Iterable[str]) -> str:
    """Name the runners that a job asked for: its labels, in any order or letter case."""
    names = sorted({label.lower().replace("#", "") for label in labels})
    return (", ".join(name for name in names if name != "self-hosted") or "self-hosted")[:_POOL_CHARACTERS]


class RunnerJob(Model):
    """A job that got a runner."""

    job: JobRef
    pool: str
    runner: str | None = None
    outcome: Outcome = Outcome.PASSED
    infra: str | None = None  # the signature of its cause, if it failed for an infrastructure reason
    waited: int = 0  # seconds
    seconds: int = 0
    finished_at: datetime

    @property
    def started_at(self) -> datetime:
        return self.finished_at - timedelta(seconds=self.seconds)

    @property
    def created_at(self) -> datetime:
        return self.started_at - timedelta(seconds=self.waited)


def runner_job(result: Result) -> RunnerJob | None:
    """Return None for a job that never got a runner."""
    if result.outcome is Outcome.SKIPPED or not (result.labels and (result.seconds or result.runner)):
        return None
    cause = result.causes[0] if result.outcome is Outcome.FAILED and result.causes else None
    return RunnerJob(
        job=result.ref,
        pool=pool_of(result.labels),
        runner=result.runner,
        outcome=result.outcome,
        infra=cause.signature if cause and cause.category is Category.INFRA else None,
        waited=result.waited,
        seconds=result.seconds,
        finished_at=result.finished_at,
    )


class WaitingJob(Model):
    job: JobRef
    pool: str
    since: datetime


class WaitingJobs(Model):
    """The jobs of one run that had no runner yet when it was last looked at."""

    run_id: int
    attempt: int = 1
    seen_at: datetime
    jobs: tuple[WaitingJob, ...]


class MachineFailure(Model):
    """Kept whole, so that it can be recorded again once its machine has been judged."""

    run: Run
    result: Result


class BadMachine(Model):
    """One period in which a machine failed every job."""

    incident_id: str
    runner: str
    failures: tuple[RunnerJob, ...]  # oldest first
    next_pass: RunnerJob | None = None
    is_over: bool = False

    @property
    def key(self) -> str:
        return f"{self.runner}#{self.incident_id}"
