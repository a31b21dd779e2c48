"""Decides whether a pool of runners keeps its jobs waiting much longer than it usually does."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from statistics import median
from typing import NamedTuple

from whyred.config.runners import RunnerSettings
from whyred.model.incident import Ending, Incident
from whyred.model.runner import RunnerJob, WaitingJob
from whyred.wording import duration, plural

_FEWEST_SAMPLES = 5
_GIVE_UP_AFTER = timedelta(days=1)


class NotSlow(StrEnum):
    AS_USUAL = "no job has waited long enough to be unusual"
    TAKING_JOBS = "jobs that came later got a runner in good time"


class Wait(NamedTuple):
    job: WaitingJob
    length: timedelta  # as of when it was last seen waiting


class SlowPool(NamedTuple):
    waits: list[Wait]  # those that are too long, longest first
    usual: timedelta | None  # None: the pool has no history yet


def judge_pool(
    waits: Sequence[Wait], finished: Sequence[RunnerJob], settings: RunnerSettings
) -> SlowPool | NotSlow:
    """Judge a pool's waiting jobs against the jobs that it has finished."""
    if not waits:
        return NotSlow.AS_USUAL
    usual, limit = _usual_and_limit(finished, min(wait.job.since for wait in waits), settings)
    late = sorted(
        (wait for wait in waits if wait.length >= limit), key=lambda w: (-w.length, w.job.job.job_id)
    )
    if not late:
        return NotSlow.AS_USUAL
    newest = max(wait.job.since for wait in late)
    if any(job.created_at > newest and job.waited < limit.total_seconds() for job in finished):
        return NotSlow.TAKING_JOBS
    return SlowPool(late, usual)


def _usual_and_limit(
    finished: Sequence[RunnerJob], began: datetime, settings: RunnerSettings
) -> tuple[timedelta | None, timedelta]:
    """Only jobs that started before the present wait began count, so a stall does not become the norm."""
    samples = [job.waited for job in finished if job.started_at <= began]
    usual = timedelta(seconds=median(samples)) if samples else None
    is_known = len(samples) >= _FEWEST_SAMPLES
    least = timedelta(minutes=settings.wait_minutes if is_known else settings.first_wait_minutes)
    return usual, max(least, (usual or timedelta()) * settings.wait_factor)


def describe(slow: SlowPool) -> str:
    waited = f"{plural(len(slow.waits), 'job')} waited up to {duration(slow.waits[0].length)} for a runner"
    return waited if slow.usual is None else f"{waited}; {duration(slow.usual)} is usual"


def recovery(
    incident: Incident, waits: Sequence[Wait], finished: Sequence[RunnerJob], now: datetime
) -> Ending | None:
    """Return how the incident of a pool that is no longer slow ends, or None if that is not yet known.

    Jobs also stop waiting when they are cancelled, which does not show that the pool takes jobs again.
    """
    if any(job.started_at > incident.last_seen.at for job in finished):
        return Ending.FIXED
    return Ending.STALE if not waits and now - incident.last_seen.at > _GIVE_UP_AFTER else None
