from typing import Annotated

from pydantic import Field

from whyred.ingest.attempts import handle_run
from whyred.ingest.jobs import handle_job
from whyred.ingest.runs import note_activity
from whyred.messages.deliveries import BranchPushed, IssueChanged, JobCompleted, RunUpdated
from whyred.messages.sending import send_to_track
from whyred.messages.work import SettleDue
from whyred.model.run import Scope
from whyred.pipeline.workspace import Workspace
from whyred.ports.storage import QueueName
from whyred.telemetry import logger
from whyred_functions.runtime.batch import sqs_handler
from whyred_functions.runtime.services import Services

Incoming = Annotated[
    JobCompleted | RunUpdated | BranchPushed | IssueChanged | SettleDue, Field(discriminator="kind")
]


def download(message: Incoming, services: Services) -> None:
    repository = message.repository
    if services.config.repository(repository.name, repository.installation_id) is None:
        logger.info("dropped: not a configured repository or installation", repository=repository.name)
        return
    workspace = Workspace(services, repository, message.correlation_id)
    match message:
        case JobCompleted():
            handle_job(message.job, workspace)
        case RunUpdated():
            handle_run(message, workspace)
        case BranchPushed() if workspace.settings.watches(message.branch, repository.default_branch):
            note_activity(workspace)
            send_to_track(services.queue, message, Scope(kind="branch", name=message.branch))
        case IssueChanged():
            send_to_track(services.queue, message, Scope(kind="issue", name=str(message.issue.number)))
        case SettleDue():  # it came this way only to be delayed, which a FIFO queue cannot do
            send_to_track(services.queue, message, message.scope)


handler = sqs_handler(QueueName.DOWNLOAD, Incoming, download)
