"""Slack's slash commands and button presses. Both must be answered within 3 seconds, so none calls GitHub."""

import hashlib
import hmac
import re
from collections.abc import Mapping
from datetime import datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from whyred import telemetry
from whyred.ports.storage import SecretName
from whyred_functions.runtime.services import Services

MAX_BODY_BYTES = 1 << 20  # a button press carries the whole message that it was in
MAX_SKEW_SECONDS = 300
_SECRETS = ("slack_signing_secret", "previous_slack_signing_secret")

Reply = tuple[int, dict[str, Any] | None]


def handle_slack(headers: Mapping[str, str], body: bytes, services: Services) -> Reply:
    """Header names are in lower case."""
    if len(body) > MAX_BODY_BYTES:
        return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "the request is larger than any of Slack's")
    if refusal := _check_signature(headers, body, services):
        return refusal
    form = dict(parse_qsl(body.decode(errors="replace")))
    if "payload" in form:
        from whyred_functions.api.slack_buttons import press

        return (HTTPStatus.OK, None) if press(form["payload"], services) else _malformed()
    if "ssl_check" in form:
        return HTTPStatus.OK, None
    if "command" not in form or not re.fullmatch(r"[UW][A-Z0-9]{2,20}", form.get("user_id", "")):
        return _malformed()
    from whyred_functions.api.slack_commands import answer

    own_address = f"{headers.get('x-forwarded-proto', 'http')}://{headers.get('host', '')}"
    return HTTPStatus.OK, answer(form, services.config.dashboard_url or own_address, services)


def _check_signature(headers: Mapping[str, str], body: bytes, services: Services) -> Reply | None:
    timestamp, signature = headers.get("x-slack-request-timestamp", ""), headers.get("x-slack-signature", "")
    if not _is_recent(timestamp, services.clock()) or not re.fullmatch("v0=[0-9a-f]{64}", signature):
        return _refusal(HTTPStatus.UNAUTHORIZED, "the request has no recent signature of Slack's")
    signed = b"v0:%s:%s" % (timestamp.encode(), body)
    # The secret may have been set or replaced since it was cached.
    for fresh in (False, True):
        stored = services.secrets.get(SecretName.API, fresh=fresh)
        keys = [key for name in _SECRETS if (key := stored.get(name, "").strip())]
        for key in keys:
            if hmac.compare_digest(
                signature, "v0=" + hmac.new(key.encode(), signed, hashlib.sha256).hexdigest()
            ):
                return None
    if not keys:
        telemetry.logger.error("A request from Slack was refused: the api secret has no slack_signing_secret")
        return _refusal(
            HTTPStatus.SERVICE_UNAVAILABLE, "no Slack signing secret is set: see `whyred secrets`"
        )
    return _refusal(HTTPStatus.UNAUTHORIZED, "the signature is not Slack's")


def _is_recent(timestamp: str, now: datetime) -> bool:
    return (
        bool(re.fullmatch("[0-9]{1,12}", timestamp))
        and abs(now.timestamp() - int(timestamp)) <= MAX_SKEW_SECONDS
    )


def _malformed() -> Reply:
    return _refusal(HTTPStatus.BAD_REQUEST, "this is neither a slash command nor an interaction")


def _refusal(status: HTTPStatus, reason: str) -> Reply:
    return status, {"error": reason}
