"""Stores where each job ran and which jobs are waiting, and reads them back pool by pool."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from whyred.category import Category
from whyred.clock import timestamp
from whyred.messages.deliveries import JobPayload, RunPayload
from whyred.model.result import JobRef, Outcome, Result
from whyred.model.runner import RunnerJob, WaitingJob, WaitingJobs, pool_of
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded

MOST_POOLS = 50
_WORTH_NOTING = timedelta(minutes=5)
_MOST_WAITING = 200  # of one run


def record_job(result: Result, store: Store) -> RunnerJob | None:
    """Return None for a job that never got a runner."""
    if result.outcome is Outcome.SKIPPED or not (result.labels and result.steps):
        return None
    cause = result.causes[0] if result.outcome is Outcome.FAILED and result.causes else None
    job = RunnerJob(
        job=result.ref,
        pool=pool_of(result.labels),
        runner=result.runner,
        outcome=result.outcome,
        infra=cause.signature if cause and cause.category is Category.INFRA else None,
        waited=result.waited,
        seconds=result.seconds,
        finished_at=result.finished_at,
    )
    _jobs(store).put(f"{job.pool}#{timestamp(job.finished_at)}#{result.job_id}", job)
    return job


def pools(store: Store) -> Iterator[str]:
    """Yield the pools that have run a job, at one read each: the keys begin with the pool."""
    after = None
    for _ in range(MOST_POOLS):
        if (key := _jobs(store).first_key(after)) is None:
            return
        yield (pool := key.partition("#")[0])
        after = f"{pool}$"  # the character that follows "#"


def jobs_of_pool(store: Store, pool: str, since: datetime, limit: int) -> list[RunnerJob]:
    """Return the newest that finished since then, newest first."""
    return _jobs(store).query(
        first=f"{pool}#{timestamp(since)}", last=f"{pool}#", descending=True, limit=limit
    )


def recent_jobs(store: Store, since: datetime, limit: int) -> list[RunnerJob]:
    """Return each pool's newest jobs. They share the limit, so a busy pool cannot crowd out a small one."""
    names = list(pools(store))
    return [job for pool in names for job in jobs_of_pool(store, pool, since, limit // len(names))]


def waiting_jobs(store: Store) -> Collection[WaitingJobs]:
    """By `padded(run id)`."""
    return store.open(registry.WAITING_JOBS, WaitingJobs)


def note_waiting_jobs(run: RunPayload, jobs: Sequence[JobPayload], workflow: str, store: Store) -> bool:
    """Store which of a run's jobs have no runner yet, and return whether there are any."""
    now = store.now()
    waiting = tuple(
        WaitingJob(
            job=JobRef(job=f"{workflow} / {job.name}", job_id=job.id, run_id=run.id),
            pool=pool_of(job.labels),
            since=job.created_at,
        )
        for job in jobs
        if job.is_waiting_for_runner and job.created_at and now - job.created_at >= _WORTH_NOTING
    )
    if waiting:
        noted = WaitingJobs(run_id=run.id, attempt=run.run_attempt, seen_at=now, jobs=waiting[:_MOST_WAITING])
        waiting_jobs(store).put(padded(run.id), noted)
    return bool(waiting)


def _jobs(store: Store) -> Collection[RunnerJob]:
    return store.open(registry.RUNNER_JOBS, RunnerJob)
