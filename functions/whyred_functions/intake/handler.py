"""GitHub never retries, so this does the least it can, and answers 2xx only once the message is queued."""

import json
from typing import Any

from whyred.errors import HttpRefusal, TryLater
from whyred.pipeline.intake import accept_webhook
from whyred.telemetry import logger
from whyred_functions.runtime.function_url import UrlRequest
from whyred_functions.runtime.services import current_services


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    request = UrlRequest.from_event(event)
    try:
        if request.method != "POST":
            raise HttpRefusal(405, "webhooks are sent with POST")
        is_queued = accept_webhook(request.headers, request.body, current_services())
    except HttpRefusal as refusal:
        logger.warning("refused a delivery", status=refusal.status, reason=str(refusal))
        return _answer(refusal.status, error=str(refusal))
    except TryLater as outage:
        logger.error("could not queue a delivery", reason=str(outage))
        return _answer(503, error="the delivery could not be queued; redeliver it")
    return _answer(202, status="queued") if is_queued else _answer(200, status="ignored")


def _answer(code: int, **body: str) -> dict[str, Any]:
    return {
        "statusCode": int(code),
        "headers": {"content-type": "application/json"},
        "body": json.dumps(body),
    }
