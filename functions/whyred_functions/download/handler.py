from whyred.pipeline.download import DownloadMessage, download
from whyred.ports.storage import QueueName
from whyred_functions.runtime.batch import sqs_handler

handler = sqs_handler(QueueName.DOWNLOAD, DownloadMessage, download)
