"""The `track` stage: records results, and derives streaks, incidents, flakes and verdicts from them."""

from typing import Annotated

from pydantic import Field

from whyred.flakes.service.quarantine_issues import record_issue
from whyred.incidents.service.incidents import take_findings
from whyred.incidents.service.recording import record_answer, record_attempt, record_push, record_result
from whyred.messages.deliveries import BranchPushed, IssueChanged
from whyred.messages.investigations import Investigated, InvestigationDue
from whyred.messages.lookups import JobsListed, ResultsNoted
from whyred.messages.queue_and_runners import MachineFailed, QueueRunChanged
from whyred.messages.work import AttemptFinished, ResultFound, SettleDue
from whyred.model.run import Attempt
from whyred.pipeline.investigate import investigate_incident, note_trial_progress
from whyred.pipeline.settling import settle
from whyred.pipeline.workspace import Workspace
from whyred.ports.services import Services
from whyred.runners.service.jobs import record_job
from whyred.runners.service.machines import Machines
from whyred.runners.service.pools import review_pools
from whyred.verdicts.service.merge_queue import MergeQueue, note_push, pass_to_queue

TrackMessage = Annotated[
    ResultFound
    | AttemptFinished
    | BranchPushed
    | IssueChanged
    | SettleDue
    | ResultsNoted
    | JobsListed
    | InvestigationDue
    | Investigated
    | MachineFailed
    | QueueRunChanged,
    Field(discriminator="kind"),
]


def track(message: TrackMessage, services: Services) -> None:
    workspace = Workspace(services, message.repository, message.correlation_id)
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    match message:
        case ResultFound(run=run) | AttemptFinished(attempt=Attempt(run=run)) if run.is_trial:
            job_name = message.result.name if isinstance(message, ResultFound) else None
            note_trial_progress(run, job_name, workspace)
        case ResultFound():
            record_result(message.run, message.result, store, workspace.forge, outbox)
            record_job(message.result, store)
            pass_to_queue(message.run, message.result, outbox)
        case AttemptFinished():
            record_attempt(message.attempt, store, workspace.forge, outbox)
            pass_to_queue(message.attempt.run, message.attempt, outbox)
        case BranchPushed():
            record_push(message, store, workspace.forge, outbox)
            note_push(message.branch, store, outbox)
        case ResultsNoted() | JobsListed():
            record_answer(message, store, outbox)
        case InvestigationDue():
            investigate_incident(message.incident_id, workspace)
        case Investigated():
            take_findings(message.incident_id, store, config, outbox)
        case IssueChanged():
            record_issue(message, config.limits, store, workspace.forge, outbox)
        case MachineFailed():
            Machines(store, config, outbox).take_failure(message.run, message.result)
        case QueueRunChanged():
            MergeQueue(message.branch, store, config, outbox).record(message)
        case SettleDue():
            _settle(message, workspace)


def _settle(message: SettleDue, workspace: Workspace) -> None:
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    match message.scope.kind:
        case "queue":
            MergeQueue(message.scope.name, store, config, outbox).review()
        case "runners":
            Machines(store, config, outbox).review()
            review_pools(store, config, outbox)
        case _:
            settle(
                message.scope,
                workspace,
                review=message.review,
                routine=message.routine,
                marked_at=message.marked_at,
            )
