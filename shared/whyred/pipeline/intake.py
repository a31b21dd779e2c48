"""The `intake` stage: checks a webhook's signature, keeps the fields that whyred needs, and queues them."""

from collections.abc import Mapping

from whyred.adapters.github.events import message_for
from whyred.adapters.github.webhooks import read_webhook
from whyred.ports.services import Services
from whyred.ports.storage import QueueName
from whyred.telemetry import correlate, logger


def accept_webhook(headers: Mapping[str, str], body: bytes, services: Services) -> bool:
    """Return whether a message was queued. Header names are in lower case."""
    webhook = read_webhook(headers, body, services.secrets)
    correlate(webhook.delivery)
    message = message_for(webhook)
    if message is None:
        return False
    services.queue.send(QueueName.DOWNLOAD, message.body())
    logger.info("queued", kind=message.kind)
    return True
