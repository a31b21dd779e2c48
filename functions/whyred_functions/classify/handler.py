from whyred.ingest.classification import classify_job
from whyred.messages.sending import send_to_track
from whyred.messages.work import EvidenceStored, ResultFound
from whyred.pipeline.workspace import Workspace
from whyred.ports.storage import QueueName
from whyred_functions.runtime.batch import sqs_handler
from whyred_functions.runtime.services import Services


def classify(message: EvidenceStored, services: Services) -> None:
    workspace, run = Workspace(services, message.repository, message.correlation_id), message.evidence.run
    result = classify_job(message.evidence, workspace)
    send_to_track(services.queue, ResultFound(**workspace.envelope, run=run, result=result), run.scope)


handler = sqs_handler(QueueName.CLASSIFY, EvidenceStored, classify)
