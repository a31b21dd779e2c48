"""Keeps one incident for each pool whose jobs wait much longer than usual."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from whyred.category import Category
from whyred.config.schema import Config
from whyred.hashing import short_hash
from whyred.incidents.service.standalone import keep_incident, review_later
from whyred.incidents.standalone import Occurrence, branch_for, ended, standalone_incident
from whyred.messages.outbox import Outbox
from whyred.model.base import Model
from whyred.model.incident import Incident, IncidentKind
from whyred.model.result import Cause
from whyred.model.run import Scope
from whyred.model.runner import RunnerJob
from whyred.runners.pools import SlowPool, Wait, describe, judge_pool, recovery
from whyred.runners.service.jobs import jobs_of_newest_runs, jobs_of_pool, waiting_jobs
from whyred.runners.service.machines import REVIEW_EVERY
from whyred.store import registry
from whyred.store.partitions import Store, padded

_HISTORY = timedelta(days=14)
_MOST_SAMPLES = 300
_MOST_COMMITS, _MOST_JOBS = 40, 2000
_MOST_RUNS = 500
_TRUSTED_FOR = timedelta(minutes=75)  # a run that is stuck is looked at once an hour


class SlowPoolRef(Model):
    incident_id: str


def review_pools(store: Store, config: Config, outbox: Outbox) -> None:
    """Only the runners' scope may call it."""
    slow, now = store.open(registry.SLOW_POOLS, SlowPoolRef), store.now()
    known, waits = slow.items(), _waits_by_pool(store)
    if not (known or waits):
        return
    newest, _ = jobs_of_newest_runs(store, now - _HISTORY, commits=_MOST_COMMITS, jobs=_MOST_JOBS)
    for pool in sorted({*known, *waits}):
        finished = _finished_jobs(pool, newest, store)
        before = store.incidents().get(known[pool].incident_id) if pool in known else None
        verdict = judge_pool(_still_waiting(waits[pool], finished), finished, config.runners)
        if isinstance(verdict, SlowPool):
            incident = _incident(pool, verdict, before, store, config, outbox)
        elif before and (ending := recovery(before, waits[pool], finished, now)):
            incident = ended(before, ending, now)
        else:
            incident = before
        if incident is None:
            continue
        if pool not in known:
            slow.put(pool, SlowPoolRef(incident_id=incident.id))
        keep_incident(incident, store, config, outbox)
        if incident.ending and not isinstance(verdict, SlowPool):
            slow.delete(pool)
        else:
            review_later(Scope.runners(), REVIEW_EVERY, store, outbox)


def _finished_jobs(pool: str, newest: Sequence[RunnerJob], store: Store) -> list[RunnerJob]:
    indexed = jobs_of_pool(store, pool, store.now() - _HISTORY, _MOST_SAMPLES)
    jobs = {job.job.job_id: job for job in (*indexed, *newest) if job.pool == pool}
    return sorted(jobs.values(), key=lambda job: job.finished_at)[-_MOST_SAMPLES:]


def _waits_by_pool(store: Store) -> defaultdict[str, list[Wait]]:
    waits = defaultdict(list)
    for run in waiting_jobs(store).query(descending=True, limit=_MOST_RUNS):
        if store.now() - run.seen_at < _TRUSTED_FOR:
            for job in run.jobs:
                waits[job.pool].append(Wait(job, run.seen_at - job.since))
    return waits


def _still_waiting(waits: Sequence[Wait], finished: Sequence[RunnerJob]) -> list[Wait]:
    done = {job.job.job_id for job in finished}
    return [wait for wait in waits if wait.job.job.job_id not in done]


def _incident(
    pool: str, slow: SlowPool, before: Incident | None, store: Store, config: Config, outbox: Outbox
) -> Incident | None:
    runs = store.runs().get_many(padded(wait.job.job.run_id) for wait in slow.waits)
    occurrences = [
        Occurrence(wait.job.job, run, wait.job.since)
        for wait in slow.waits
        if (run := runs.get(padded(wait.job.job.run_id)))
    ]
    if not occurrences:
        return before
    first, repository = occurrences[0], outbox.repository
    incident = standalone_incident(
        before.id if before else short_hash(f"{store.repository} wait {first.job.job_id}", 8),
        IncidentKind.WAIT,
        Cause(category=Category.INFRA, line=describe(slow)),
        occurrences,
        repository=repository,
        branch=before.branch if before else branch_for(first.run, config, repository),
        subject=pool,
        now=store.now(),
    )
    if before is None:
        return incident
    beginning = {"sample": before.sample, "began": before.began, "first_bad": before.first_bad}
    return incident.model_copy(update={**beginning, "jobs": tuple(sorted({*before.jobs, *incident.jobs}))})
