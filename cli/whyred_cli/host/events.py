"""The events and the context that Lambda hands to a function."""

import base64
import hmac
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from whyred.clock import timestamp
from whyred.ports.receiving import Received
from whyred.ports.storage import QueueName
from whyred_cli.json_bytes import json_bytes

Event = dict[str, Any]

_ACCOUNT, _REGION = "000000000000", "local"


@dataclass(frozen=True)
class Context:
    function_name: str
    aws_request_id: str = "local"
    memory_limit_in_mb: int = 0
    invoked_function_arn: str = ""
    time_left: Callable[[], timedelta] = lambda: timedelta(minutes=15)  # by default, nothing times out

    def get_remaining_time_in_millis(self) -> int:
        return self.time_left() // timedelta(milliseconds=1)


def url_event(method: str, target: str, headers: Iterable[tuple[str, str]], body: bytes = b"") -> Event:
    """Return the event for a request to a Function URL, in payload format 2.0."""
    joined: dict[str, str] = {}
    cookies: list[str] = []
    for name, value in ((name.lower(), value) for name, value in headers):
        if name == "cookie":
            cookies += (cookie.strip() for cookie in value.split(";"))
        else:
            joined[name] = f"{joined[name]},{value}" if name in joined else value
    path, _, query = target.partition("?")
    is_text = joined.get("content-type") == "application/json" and body.isascii()
    return {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": path,
        "rawQueryString": query,
        "cookies": cookies,
        "headers": joined,
        "requestContext": {"domainName": joined.get("host", ""), "http": {"method": method, "path": path}},
        "body": (body if is_text else base64.b64encode(body)).decode(),
        "isBase64Encoded": not is_text,
    }


def webhook_event(event: str, guid: str, payload: object, secret: str) -> Event:
    body = json_bytes(payload)
    headers = {
        "content-type": "application/json",
        "x-github-event": event,
        "x-github-delivery": guid,
        "x-hub-signature-256": "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex(),
    }
    return url_event("POST", "/", headers.items(), body)


def sqs_event(queue: QueueName, messages: Sequence[Received]) -> Event:
    return {
        "Records": [
            {
                "messageId": message.id,
                "receiptHandle": message.receipt,
                "body": message.body,
                "attributes": {
                    "ApproximateReceiveCount": str(message.receives),
                    "SentTimestamp": str(int(message.sent_at.timestamp() * 1000)),
                    **({"MessageGroupId": message.group} if message.group else {}),
                },
                "messageAttributes": {},
                "eventSource": "aws:sqs",
                "eventSourceARN": f"arn:aws:sqs:{_REGION}:{_ACCOUNT}:{queue}",
                "awsRegion": _REGION,
            }
            for message in messages
        ]
    }


def scheduled_event(now: datetime) -> Event:
    return {
        "version": "0",
        "id": f"{now:%Y%m%dT%H%M%S}",
        "detail-type": "Scheduled Event",
        "source": "aws.events",
        "account": _ACCOUNT,
        "time": timestamp(now),
        "region": _REGION,
        "resources": [],
        "detail": {},
    }
