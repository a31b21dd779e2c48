"""The `download` stage: adds each run's context to what was delivered, and stores failed jobs' logs."""

from typing import Annotated

from pydantic import Field

from whyred.errors import TryLater
from whyred.flakes.service.green_jobs import GreenJobs
from whyred.incidents.service.recording import record_result
from whyred.ingest.attempts import LISTING_PATIENCE, finished_attempt, with_jobs
from whyred.ingest.jobs import UnsuccessfulJob
from whyred.ingest.results import changes_nothing_derived, result_of
from whyred.ingest.runs import RunContexts
from whyred.messages.base import RECONCILED
from whyred.messages.deliveries import (
    BranchPushed,
    IssueChanged,
    JobCompleted,
    JobPayload,
    RunPayload,
    RunUpdated,
)
from whyred.messages.investigations import Investigated, InvestigationDue
from whyred.messages.lookups import GreenLogsWanted, JobListWanted, LoneFailuresDue, Lookup, ResultsNoted
from whyred.messages.verdicts import PullsDue
from whyred.messages.work import AttemptFinished, EvidenceStored, ResultFound, SettleDue
from whyred.model.diagnosis import Evidence
from whyred.model.repository import Served
from whyred.model.result import Outcome, Result
from whyred.model.run import Run, Scope
from whyred.pipeline.lookups import look_up
from whyred.pipeline.workspace import Workspace, with_key
from whyred.ports.services import Services
from whyred.runners.service.jobs import record_job
from whyred.store.partitions import served_repositories
from whyred.telemetry import logger
from whyred.verdicts.service.pull_reviews import review_pulls

DownloadMessage = Annotated[
    JobCompleted
    | RunUpdated
    | BranchPushed
    | IssueChanged
    | SettleDue
    | InvestigationDue
    | Investigated
    | Lookup
    | ResultsNoted
    | PullsDue,
    Field(discriminator="kind"),
]


def download(message: DownloadMessage, services: Services) -> None:
    repository = with_key(message.repository, services)
    if not services.config.serves(repository.names, repository.installation_id):
        logger.info("dropped: not a configured repository or installation", repository=repository.name)
        return
    message = message.model_copy(update={"repository": repository})
    workspace = Workspace(services, repository, message.correlation_id)
    outbox = workspace.outbox
    match message:
        case JobCompleted():
            _take_job(message.job, workspace)
        case RunUpdated():
            _take_run(message, workspace)
        case BranchPushed() if workspace.settings.watches(message.branch, repository.default_branch):
            _note_activity(workspace)
            outbox.to_track(message, Scope(kind="branch", name=message.branch))
        case IssueChanged():
            outbox.to_track(message, Scope(kind="issue", name=str(message.issue.number)))
        case PullsDue():
            review_pulls(message, workspace.store, outbox)
        case GreenLogsWanted() | JobListWanted() | LoneFailuresDue():
            look_up(message, workspace)
        case SettleDue() | ResultsNoted() | InvestigationDue() | Investigated():
            # These came this way only to be delayed, which a FIFO queue cannot do.
            outbox.to_track(message, message.scope)


def _take_job(job: JobPayload, workspace: Workspace) -> None:
    if job.is_copy or job.is_attached_check:
        return
    run, outbox = _run_context(job.run_id, workspace), workspace.outbox
    if workspace.settings.ignores(run.workflow, job.name):
        return
    match job.outcome:
        case Outcome.PASSED:
            green_jobs = GreenJobs(workspace.config, workspace.store, workspace.ci, workspace.logs, outbox)
            _pass_on(green_jobs.examine(run, result_of(job, run)), run, workspace)
            green_jobs.report_retries.raise_if_worth_another_try()
        case Outcome.SKIPPED:
            _pass_on(result_of(job, run), run, workspace)
        case _:
            unsuccessful = UnsuccessfulJob(
                job, run, workspace.store, workspace.ci, workspace.forge, workspace.logs
            )
            _pass_on(unsuccessful.examine(), run, workspace)


def _pass_on(found: Evidence | Result, run: Run, workspace: Workspace) -> None:
    outbox = workspace.outbox
    if isinstance(found, Evidence):
        outbox.to_classify(EvidenceStored(**outbox.envelope, evidence=found))
    elif changes_nothing_derived(run, found):  # most jobs: this spares them a queue and an invocation
        record_result(run, found, workspace.store, workspace.forge, outbox)
        record_job(found, workspace.store)
    else:
        outbox.to_track(ResultFound(**outbox.envelope, run=run, result=found), run.scope)


def _take_run(message: RunUpdated, workspace: Workspace) -> None:
    run, outbox = _run_context(message.run.id, workspace, message.run, message.workflow), workspace.outbox
    if (attempt := finished_attempt(message.run, run)) is None:
        return
    _note_activity(workspace)
    try:
        attempt = with_jobs(attempt, workspace.store, workspace.ci, workspace.config.limits)
    except TryLater:
        # The listing only adds detail. The attempt goes on without it, and again once it can be had.
        if workspace.now() - attempt.finished_at < LISTING_PATIENCE:
            raise
    finally:
        outbox.to_track(AttemptFinished(**outbox.envelope, attempt=attempt), run.scope)


def _run_context(
    run_id: int, workspace: Workspace, payload: RunPayload | None = None, workflow: str | None = None
) -> Run:
    runs = RunContexts(
        workspace.repository, workspace.settings, workspace.store, workspace.ci, workspace.forge
    )
    if (run := runs.known(run_id)) is None:
        run = runs.describe(payload or workspace.ci.run(run_id), workflow)
        _note_activity(workspace)
        runs.save(run)
    return run


def _note_activity(workspace: Workspace) -> None:
    served = served_repositories(workspace.services.table, workspace.services.clock)
    entry = Served(repository=workspace.repository, last_event_at=workspace.now())
    # What `reconcile` found must not make a broken webhook look alive.
    write = served.create if workspace.envelope["correlation_id"].startswith(RECONCILED) else served.put
    write(workspace.repository.key, entry)
