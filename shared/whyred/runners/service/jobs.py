"""Stores where jobs ran and which are waiting, and reads them back.

A machine's jobs, and all that waited long, are indexed by pool. Indexing the rest would add a tenth to
the cost of a job, so those are read from the results of the newest runs.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from whyred.clock import timestamp
from whyred.messages.deliveries import JobPayload, RunPayload
from whyred.model.result import JobRef, Result
from whyred.model.runner import RunnerJob, WaitingJob, WaitingJobs, pool_of, runner_job
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded

MOST_POOLS = 50
_WORTH_NOTING = timedelta(minutes=5)
_MOST_RUNS = 1000
_MOST_WAITING = 200  # of one run


def record_job(result: Result, store: Store) -> RunnerJob | None:
    """Return None for a job that never got a runner."""
    job = runner_job(result)
    if job and (job.runner or job.waited >= _WORTH_NOTING.total_seconds()):
        _jobs(store).put(f"{job.pool}#{timestamp(job.finished_at)}#{result.job_id}", job)
    return job


def jobs_of_newest_runs(
    store: Store, since: datetime, *, commits: int, jobs: int, workflow_id: int | None = None
) -> tuple[list[RunnerJob], datetime]:
    """Return the jobs of the newest runs, and the time from which that list is whole."""
    found: list[RunnerJob] = []
    read: set[str] = set()
    runs = store.runs().query(descending=True, limit=_MOST_RUNS)
    for run in runs:
        if run.created_at < since:
            return found, since
        if run.sha not in read and workflow_id in (None, run.workflow_id):
            if len(read) == commits or len(found) >= jobs:
                return found, run.created_at
            read.add(run.sha)
            found += filter(None, map(runner_job, store.results(run.sha).query(limit=jobs)))
    return found, runs[-1].created_at if len(runs) == _MOST_RUNS else since


def pools(store: Store) -> Iterator[str]:
    """Yield the pools in the index, at one read each: the keys begin with the pool."""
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
    """Return each pool's newest in the index. They share the limit, so a busy one crowds out no other."""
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
