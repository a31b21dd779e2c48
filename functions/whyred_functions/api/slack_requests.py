"""Slack's slash commands and button presses. Both must be answered within 3 seconds, so none calls GitHub."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from slack_sdk.signature import Clock as SigningClock
from slack_sdk.signature import SignatureVerifier

from whyred import telemetry
from whyred.clock import Clock
from whyred.ports.storage import SecretName
from whyred_functions.runtime.services import Services

MAX_BODY_BYTES = 1 << 20  # a button press carries the whole message that it was in
_LONGEST_TIMESTAMP = 12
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


class _InjectedClock(SigningClock):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def now(self) -> float:
        return self._clock().timestamp()


def _check_signature(headers: Mapping[str, str], body: bytes, services: Services) -> Reply | None:
    timestamp, signature = headers.get("x-slack-request-timestamp"), headers.get("x-slack-signature")
    # The verifier does arithmetic on the timestamp, which an enormous one would overflow.
    if not signature or not timestamp or len(timestamp) > _LONGEST_TIMESTAMP:
        return _refusal(HTTPStatus.UNAUTHORIZED, "the request has no signature of Slack's")
    clock = _InjectedClock(services.clock)
    # The secret may have been set or replaced since it was cached.
    for fresh in (False, True):
        stored = services.secrets.get(SecretName.API, fresh=fresh)
        keys = [key for name in _SECRETS if (key := stored.get(name, "").strip())]
        if any(SignatureVerifier(key, clock).is_valid(body, timestamp, signature) for key in keys):
            return None
    if not keys:
        telemetry.logger.error("A request from Slack was refused: the api secret has no slack_signing_secret")
        return _refusal(
            HTTPStatus.SERVICE_UNAVAILABLE, "no Slack signing secret is set: see `whyred secrets`"
        )
    return _refusal(HTTPStatus.UNAUTHORIZED, "the signature is not Slack's, or is over 5 minutes old")


def _malformed() -> Reply:
    return _refusal(HTTPStatus.BAD_REQUEST, "this is neither a slash command nor an interaction")


def _refusal(status: HTTPStatus, reason: str) -> Reply:
    return status, {"error": reason}
