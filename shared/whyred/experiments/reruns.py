"""Whether a failed attempt is run again. Declining is a decision too, and has a reason."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from enum import StrEnum

from whyred.category import Category
from whyred.model.base import Model
from whyred.model.incident import Incident
from whyred.model.run import RunSummary, Verdict

MOST_ATTEMPTS = 3  # the first and two re-runs
FRESH_FOR = timedelta(hours=1)
OUTAGE_RUNS = 3  # runs with one infrastructure failure, within `OUTAGE_QUIET`
OUTAGE_QUIET = timedelta(minutes=30)


class Reason(StrEnum):
    ASKED = "a person asked for it"
    EXCUSED = "every failure is a known flake or infrastructure"
    NOT_READ = "a failed job has not been read yet, or is ignored"
    NOT_EXCUSED = "a failure is neither a known flake nor infrastructure"
    OUTAGE = "an outage is still going on"
    TOO_OFTEN = "the run has been tried often enough"
    TOO_OLD = "the attempt ended too long ago"
    MERGE_QUEUE = "a merge queue does not wait for a re-run"
    SUPERSEDED = "a newer commit has been pushed"
    ALREADY_RERUN = "the run has a newer attempt"
    BUDGET_SPENT = "today's budget is spent"
    REFUSED = "GitHub refused"

    @property
    def allows(self) -> bool:
        return self in (Reason.ASKED, Reason.EXCUSED)


class Rerun(Model):
    """What was decided about one attempt, and what came of it."""

    run_id: int
    attempt: int
    at: datetime
    reason: Reason
    by: str | None = None
    started: bool = False  # False with a reason that allows it: the call may or may not have got through
    infra: tuple[str, ...] = ()  # signatures of the attempt's infrastructure failures
    outcome: str | None = None  # the next attempt's conclusion


def infra_signatures(summary: RunSummary | None) -> tuple[str, ...]:
    causes = (entry.cause for entry in summary.causes) if summary else ()
    return tuple(cause.signature for cause in causes if cause.category is Category.INFRA and cause.signature)


def decide_rerun(
    summary: RunSummary | None, *, finished_at: datetime, now: datetime, is_newest: bool, outage: bool
) -> Reason:
    """For automatic re-runs. The budget is taken last, by the caller."""
    if summary is None or not summary.finished or not summary.causes:
        return Reason.NOT_READ
    objections = (
        (Reason.NOT_EXCUSED, any(c.verdict not in (Verdict.FLAKY, Verdict.INFRA) for c in summary.causes)),
        (Reason.OUTAGE, outage),
        (Reason.TOO_OFTEN, summary.attempt >= MOST_ATTEMPTS),
        (Reason.TOO_OLD, now - finished_at > FRESH_FOR),
        (Reason.MERGE_QUEUE, summary.run.event == "merge_group"),
        # A re-run would cancel the newer commit's run through its concurrency group, or deploy old code.
        (Reason.SUPERSEDED, not is_newest),
    )
    return next((reason for reason, holds in objections if holds), Reason.EXCUSED)


def is_outage(
    summary: RunSummary, incidents: Iterable[Incident], recent: Iterable[Rerun], now: datetime
) -> bool:
    """From the incidents of watched branches, and from other runs, since it may hit pull requests only."""
    signatures = set(infra_signatures(summary))
    ongoing = (
        found for found in incidents if found.ending is None and found.cause.category is Category.INFRA
    )
    if any(signatures & {*found.keys} or now - found.last_seen.at <= OUTAGE_QUIET for found in ongoing):
        return True
    lately = [rerun for rerun in recent if now - rerun.at <= OUTAGE_QUIET and rerun.outcome != "success"]
    return any(
        len({summary.run.id, *(rerun.run_id for rerun in lately if signature in rerun.infra)}) >= OUTAGE_RUNS
        for signature in signatures
    )


def is_fully_read(summary: RunSummary, unsuccessful_jobs: Collection[str]) -> bool:
    """A run's webhook can overtake those of its jobs. The names are GitHub's, without the workflow's."""
    read = {job.job for entry in summary.causes for job in entry.jobs}
    read |= {*summary.cancelled, *summary.consequences}
    return all(f"{summary.run.workflow} / {name}" in read for name in unsuccessful_jobs)
