"""Reads what `whyred runners`, its page and search show."""

from collections import Counter
from datetime import datetime, timedelta

from whyred.runners.service.jobs import jobs_of_newest_runs, pools, recent_jobs
from whyred.runners.usage import RunnerReport, report_of
from whyred.store.partitions import Store

MOST_JOBS = 10_000  # on machines, and as many again on hosted runners
_MOST_COMMITS = 200
_SEARCHED = timedelta(days=7)


def runner_report(store: Store, since: datetime) -> RunnerReport:
    on_machines = [job for job in recent_jobs(store, since, MOST_JOBS) if job.runner]
    newest, whole_since = jobs_of_newest_runs(store, since, commits=_MOST_COMMITS, jobs=MOST_JOBS)
    hosted = [job for job in newest if not job.runner and job.finished_at >= since]
    share = MOST_JOBS // max(len(list(pools(store))), 1)
    is_cut = whole_since > since or share in Counter(job.pool for job in on_machines).values()
    return report_of([*on_machines, *hosted], since, is_cut=is_cut)


def machine_names(store: Store) -> list[str]:
    """Return the machines that ran a job in the last week."""
    return sorted(
        {job.runner for job in recent_jobs(store, store.now() - _SEARCHED, MOST_JOBS) if job.runner}
    )
