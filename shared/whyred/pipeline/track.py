"""The `track` stage: records results, and derives streaks, incidents, flakes and verdicts from them."""

from typing import Annotated

from pydantic import Field

from whyred.flakes.service.quarantine_issues import record_issue
from whyred.incidents.service.recording import record_attempt, record_push, record_result
from whyred.messages.deliveries import BranchPushed, IssueChanged
from whyred.messages.work import AttemptFinished, ResultFound, SettleDue
from whyred.pipeline.settling import settle
from whyred.pipeline.workspace import Workspace
from whyred.ports.services import Services

TrackMessage = Annotated[
    ResultFound | AttemptFinished | BranchPushed | IssueChanged | SettleDue, Field(discriminator="kind")
]


def track(message: TrackMessage, services: Services) -> None:
    workspace = Workspace(services, message.repository, message.correlation_id)
    match message:
        case ResultFound():
            record_result(message.run, message.result, workspace.store, workspace.forge, workspace.outbox)
        case AttemptFinished():
            record_attempt(message.attempt, workspace.store, workspace.forge, workspace.outbox)
        case BranchPushed():
            record_push(message, workspace.store, workspace.forge, workspace.outbox)
        case IssueChanged():
            record_issue(message, workspace.config.limits, workspace.store, workspace.forge, workspace.outbox)
        case SettleDue():
            settle(message.scope, workspace, review=message.review)
