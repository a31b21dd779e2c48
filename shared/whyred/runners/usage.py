"""Sums up waits and failures by pool and by machine, and finds the jobs that have become slower."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from statistics import median

from whyred.model.base import Model
from whyred.model.result import Outcome
from whyred.model.runner import RunnerJob

_RECENT_PASSES = 5
_FEWEST_EARLIER_PASSES = 5
_SLOWER_FACTOR = 1.5
_SLOWER_SECONDS = 60


class Usage(Model):
    name: str  # a pool's labels, or a machine's name
    jobs: int  # that passed or failed
    failed: int
    infra: int  # of those that failed, the ones with an infrastructure cause
    usual_wait: int  # the median, in seconds
    long_wait: int  # the 90th percentile
    last_job_at: datetime

    @property
    def failure_rate(self) -> float:
        return self.failed / self.jobs if self.jobs else 0


class SlowerJob(Model):
    job: str
    before: int  # the median length of its earlier passes, in seconds
    now: int  # of its latest ones
    since: datetime  # when the first of those finished


class RunnerReport(Model):
    since: datetime
    jobs: int  # that the figures rest on
    is_cut: bool = False  # a pool had more jobs in the period than were read
    pools: tuple[Usage, ...] = ()  # longest waits first
    machines: tuple[Usage, ...] = ()  # most infrastructure failures first
    slower: tuple[SlowerJob, ...] = ()  # most time lost first


def report_of(jobs: Sequence[RunnerJob], since: datetime, *, is_cut: bool = False) -> RunnerReport:
    pools, machines = _usages(jobs, lambda job: job.pool), _usages(jobs, lambda job: job.runner)
    return RunnerReport(
        since=since,
        jobs=len(jobs),
        is_cut=is_cut,
        pools=tuple(sorted(pools, key=lambda pool: (-pool.long_wait, pool.name))),
        machines=tuple(sorted(machines, key=lambda each: (-each.infra, -each.failure_rate, each.name))),
        slower=tuple(sorted(_slower_jobs(jobs), key=lambda slower: (slower.before - slower.now, slower.job))),
    )


def _grouped(
    jobs: Sequence[RunnerJob], name_of: Callable[[RunnerJob], str | None]
) -> dict[str, list[RunnerJob]]:
    groups = defaultdict(list)
    for job in sorted(jobs, key=lambda job: job.finished_at):
        if name := name_of(job):
            groups[name].append(job)
    return groups


def _usages(jobs: Sequence[RunnerJob], name_of: Callable[[RunnerJob], str | None]) -> Iterator[Usage]:
    for name, own in _grouped(jobs, name_of).items():
        waits = sorted(job.waited for job in own)
        yield Usage(
            name=name,
            jobs=sum(job.outcome is not Outcome.CANCELLED for job in own),
            failed=sum(job.outcome is Outcome.FAILED for job in own),
            infra=sum(job.infra is not None for job in own),
            usual_wait=round(median(waits)),
            long_wait=waits[len(waits) * 9 // 10],
            last_job_at=own[-1].finished_at,
        )


def _slower_jobs(jobs: Sequence[RunnerJob]) -> Iterator[SlowerJob]:
    """Failures are left out, since they stop early. Medians keep one slow run from counting."""
    for name, passes in _grouped(
        jobs, lambda job: job.job.job if job.outcome is Outcome.PASSED else None
    ).items():
        earlier, recent = passes[:-_RECENT_PASSES], passes[-_RECENT_PASSES:]
        if len(earlier) >= _FEWEST_EARLIER_PASSES:
            before, now = (round(median(job.seconds for job in part)) for part in (earlier, recent))
            if now >= max(before * _SLOWER_FACTOR, before + _SLOWER_SECONDS):
                yield SlowerJob(job=name, before=before, now=now, since=recent[0].finished_at)
