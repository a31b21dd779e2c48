"""Decides whether a machine is bad: its last jobs failed for infrastructure reasons, and pass elsewhere."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from whyred.incidents.families import shard_of
from whyred.model.incident import Ending
from whyred.model.result import Outcome
from whyred.model.runner import RunnerJob

IDLE_LIMIT = timedelta(days=1)  # a machine that takes no job for this long has been taken away


class NotBad(StrEnum):
    TOO_FEW = "too few jobs in a row failed on it for infrastructure reasons"
    FAILS_ELSEWHERE = "other machines fail the same way, so it is an outage"
    NO_PASS_ELSEWHERE = "none of those jobs was seen to pass on another machine"


class Period(NamedTuple):
    """A machine's infrastructure failures between two of its passes."""

    failures: list[RunnerJob]  # oldest first
    next_pass: RunnerJob | None


def period_around(failure: RunnerJob, jobs: Sequence[RunnerJob]) -> Period:
    """Return the unbroken row of its machine's infrastructure failures that `failure` is in.

    A job that failed for another reason, or was cancelled, neither counts nor breaks the row.
    """
    own = {job.job.job_id: job for job in (*jobs, failure) if job.runner == failure.runner}
    telling = [job for job in sorted(own.values(), key=_order) if job.infra or job.outcome is Outcome.PASSED]
    rows = [list(row) for _, row in groupby(telling, lambda job: job.infra is not None)]
    place = next(index for index, row in enumerate(rows) if failure in row)
    return Period(rows[place], rows[place + 1][0] if rows[place + 1 :] else None)


def why_not_bad(failures: Sequence[RunnerJob], jobs: Sequence[RunnerJob], needed: int) -> NotBad | None:
    """Judge a row of one machine's failures against the recent `jobs` of all machines."""
    if len(failures) < needed:
        return NotBad.TOO_FEW
    began, ended = failures[0].started_at, failures[-1].finished_at
    elsewhere = [job for job in jobs if job.runner != failures[0].runner]
    meanwhile = [job for job in elsewhere if job.finished_at >= began and job.started_at <= ended]
    causes, families = {job.infra for job in failures}, {_family(job) for job in failures}
    # Two machines can fill their disks on one day. It is an outage when failing is the rule elsewhere.
    failing = {job.runner for job in meanwhile if job.infra in causes}
    passing = {job.runner for job in meanwhile if job.outcome is Outcome.PASSED} - failing
    if failing and len(failing) >= len(passing):
        return NotBad.FAILS_ELSEWHERE
    if not any(job.outcome is Outcome.PASSED and _family(job) in families for job in elsewhere):
        return NotBad.NO_PASS_ELSEWHERE
    return None


def ending_of(period: Period, now: datetime) -> tuple[Ending, datetime] | None:
    """Return how and when a machine stopped being bad, or None while it still is."""
    gone_at = period.failures[-1].finished_at + IDLE_LIMIT
    if period.next_pass and period.next_pass.finished_at < gone_at:
        return Ending.FIXED, period.next_pass.finished_at
    return (Ending.STALE, gone_at) if now >= gone_at else None


def _order(job: RunnerJob) -> tuple[datetime, int]:
    return job.finished_at, job.job.job_id


def _family(job: RunnerJob) -> str:
    return shard_of(job.job.job).family
