from whyred.messages.work import EvidenceStored
from whyred.pipeline.classify import classify
from whyred.ports.storage import QueueName
from whyred_functions.runtime.batch import sqs_handler

handler = sqs_handler(QueueName.CLASSIFY, EvidenceStored, classify)
