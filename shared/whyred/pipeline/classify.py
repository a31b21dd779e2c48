"""The `classify` stage: turns a failed job's log, steps and annotations into causes."""

from whyred.ingest.classification import Classifier
from whyred.messages.work import EvidenceStored
from whyred.pipeline.workspace import Workspace
from whyred.ports.services import Services
from whyred.runners.service.machines import send_result


def classify(message: EvidenceStored, services: Services) -> None:
    workspace, run = Workspace(services, message.repository, message.correlation_id), message.evidence.run
    outbox = workspace.outbox
    classifier = Classifier(workspace.config, workspace.store, workspace.ci, workspace.logs, outbox)
    result = classifier.classify(message.evidence)
    send_result(run, result, outbox)
    classifier.report_retries.raise_if_worth_another_try()
