"""Whether a failed attempt is run again. Declining is a decision too, and has a reason."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from enum import StrEnum

from whyred.blame.workflows import WorkflowFile
from whyred.category import Category
from whyred.messages.deliveries import RunPayload
from whyred.model.base import Model
from whyred.model.incident import Incident, IncidentKind
from whyred.model.run import Run, RunSummary, Verdict

MOST_ATTEMPTS = 3  # the first and two re-runs
FRESH_FOR = timedelta(hours=1)
OUTAGE_RUNS = 3  # runs with one infrastructure failure, within `OUTAGE_QUIET`
OUTAGE_QUIET = timedelta(minutes=30)
_NEVER_FLAKY = (Category.BUILD, Category.LINT, Category.CONFIG)  # these are announced without a second run


class Reason(StrEnum):
    ASKED = "a person asked for it"
    EXCUSED = "every failure is a known flake or infrastructure"
    CONFIRMING = "another run will show whether a lone failure is real"
    DRY_RUN = "a dry run: it would have been run again to confirm a lone failure"
    NOT_READ = "a failed job has not been read yet, or is ignored"
    NOT_EXCUSED = "a failure is neither a known flake nor infrastructure"
    OUTAGE = "an outage is still going on"
    TOO_OFTEN = "the run has been tried often enough"
    TOO_OLD = "the attempt ended too long ago"
    MERGE_QUEUE = "a merge queue does not wait for a re-run"
    SUPERSEDED = "a newer commit has been pushed"
    NEWER_RUN = "a newer run will show as much, or would be cancelled"
    ALREADY_RERUN = "the run has a newer attempt"
    BUDGET_SPENT = "today's budget is spent"
    REFUSED = "GitHub refused"

    @property
    def allows(self) -> bool:
        return self in (Reason.ASKED, Reason.EXCUSED, Reason.CONFIRMING)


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
    """Decide on an automatic re-run of known flakes and infrastructure. The caller checks the budget."""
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


def has_lone_failure(summary: RunSummary, incidents: Collection[Incident]) -> bool:
    """Whether a watched run has an attempt left, and a failure that is neither explained nor confirmed.

    `incidents` are the open ones. A failure that an ended one had may be a relapse, and needs confirming too.
    """
    announced: set[str | None] = {key for incident in incidents for key in incident.keys}
    if any(each.cause.signature is None and each.latest.run_id == summary.run.id for each in incidents):
        announced.add(None)  # a failure with no signature is known only by where it happened
    return (summary.run.watched and summary.attempt < MOST_ATTEMPTS) and any(
        entry.verdict in (Verdict.NEW, Verdict.UNKNOWN)
        and entry.cause.signature not in announced
        and not (entry.cause.category in _NEVER_FLAKY and entry.cause.line and not entry.cause.generic)
        for entry in summary.causes
    )


def decide_confirmation(summary: RunSummary, *, finished_at: datetime, now: datetime, outage: bool) -> Reason:
    """Decide on re-running a lone failure. The caller checks newer runs and the budget."""
    objections = (
        (Reason.NOT_READ, not summary.finished),
        (Reason.OUTAGE, outage),
        (Reason.TOO_OLD, now - finished_at > FRESH_FOR),
    )
    return next((reason for reason, holds in objections if holds), Reason.CONFIRMING)


def is_overtaken(run: Run, others: Iterable[RunPayload], workflow: WorkflowFile | None) -> bool:
    """Whether a re-run is needless or harmful, because of the workflow's newer runs.

    A re-run joins its concurrency group as the newest member, and can cancel the others. If the workflow's
    file is not known, it is taken to have a group for each branch.
    """
    newer = [each for each in others if each.workflow_id == run.workflow_id and each.run_number > run.number]
    on_branch = [each for each in newer if each.head_branch == run.branch and each.tests_a_branch]
    if workflow and workflow.has_shared_concurrency and not all(each.is_finished for each in newer):
        return True
    has_group = workflow is None or workflow.has_concurrency
    return any(each.is_finished or has_group for each in on_branch)


def has_ongoing_outage(incidents: Iterable[Incident], now: datetime) -> bool:
    """Whether an open incident about infrastructure has had a failure lately. One bad runner is no outage."""
    return any(
        now - incident.last_seen.at <= OUTAGE_QUIET
        for incident in _infra_incidents(incidents)
        if incident.kind != IncidentKind.RUNNER
    )


def _infra_incidents(incidents: Iterable[Incident]) -> list[Incident]:
    return [each for each in incidents if each.ending is None and each.cause.category is Category.INFRA]


def is_outage(
    summary: RunSummary, incidents: Iterable[Incident], recent: Iterable[Rerun], now: datetime
) -> bool:
    """Go by the watched branches' incidents, and by other runs, since it may hit only pull requests."""
    signatures, ongoing = set(infra_signatures(summary)), _infra_incidents(incidents)
    if has_ongoing_outage(ongoing, now) or any(signatures.intersection(each.keys) for each in ongoing):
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
