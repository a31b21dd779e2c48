from whyred.messages.notices import Notice
from whyred.pipeline.notify import notify
from whyred.ports.storage import QueueName
from whyred_functions.runtime.batch import sqs_handler

handler = sqs_handler(QueueName.NOTIFY, Notice, notify)
