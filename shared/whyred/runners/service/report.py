"""Reads what `whyred runners`, its page and search show."""

from collections import Counter
from datetime import datetime, timedelta

from whyred.runners.service.jobs import pools, recent_jobs
from whyred.runners.usage import RunnerReport, report_of
from whyred.store.partitions import Store

MOST_JOBS = 10_000  # shared among the pools
_SEARCHED = timedelta(days=7)


def runner_report(store: Store, since: datetime) -> RunnerReport:
    jobs = recent_jobs(store, since, MOST_JOBS)
    counts = Counter(job.pool for job in jobs)
    share = MOST_JOBS // max(len(list(pools(store))), 1)
    return report_of(jobs, since, is_cut=share in counts.values())


def machine_names(store: Store) -> list[str]:
    """Return the machines that ran a job in the last week."""
    return sorted(machine.name for machine in runner_report(store, store.now() - _SEARCHED).machines)
