from whyred.pipeline.track import TrackMessage, track
from whyred.ports.storage import QueueName
from whyred_functions.runtime.batch import sqs_handler

handler = sqs_handler(QueueName.TRACK, TrackMessage, track)
