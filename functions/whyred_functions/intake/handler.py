"""GitHub never retries, so this does the least it can, and answers 2xx only once the message is queued."""

import json
from typing import Any

from whyred.adapters.github.events import message_for
from whyred.adapters.github.webhooks import Refusal, read_webhook
from whyred.errors import TryLater
from whyred.ports.storage import QueueName
from whyred.telemetry import correlate, logger
from whyred_functions.runtime.services import current_services


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    services = current_services()
    try:
        webhook = read_webhook(event, services.secrets)
        correlate(webhook.delivery)
        message = message_for(webhook)
        if message is None:
            return _answer(200, status="ignored")
        services.queue.send(QueueName.DOWNLOAD, message.body())
    except Refusal as refusal:
        logger.warning("refused a delivery", status=refusal.status, reason=str(refusal))
        return _answer(refusal.status, error=str(refusal))
    except TryLater as outage:
        logger.error("could not queue a delivery", reason=str(outage))
        return _answer(503, error="the delivery could not be queued; redeliver it")
    logger.info("queued", kind=message.kind)
    return _answer(202, status="queued")


def _answer(code: int, **body: str) -> dict[str, Any]:
    return {"statusCode": code, "headers": {"content-type": "application/json"}, "body": json.dumps(body)}
