"""Takes in Slack's slash commands and button presses.

Slack wants an answer within 3 seconds, a cold start included. So this only checks the signature and queues
the request, and `notify` answers it through the request's `response_url`.
"""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from pydantic import Field, ValidationError

from whyred import telemetry
from whyred.adapters.slack.signature import is_signed
from whyred.hashing import short_hash
from whyred.messages.slack_requests import SlackRequested
from whyred.model.base import Model
from whyred.ports.services import Services
from whyred.ports.storage import QueueName, SecretName

MAX_BODY_BYTES = 1 << 20  # a button press carries the whole message that it was in
_LONGEST_TEXT = 12_000
_USER_ID = r"^[UW][A-Z0-9]{2,20}$"
_SECRETS = ("slack_signing_secret", "previous_slack_signing_secret")

Reply = tuple[int, dict[str, Any] | None]


class _User(Model):
    id: str = Field(pattern=_USER_ID)
    username: str = ""


class _Pressed(Model):
    action_id: str = ""
    value: str = ""


class _Interaction(Model):
    type: str
    user: _User
    actions: tuple[_Pressed, ...] = ()
    response_url: str | None = None


def handle_slack(headers: Mapping[str, str], body: bytes, services: Services) -> Reply:
    """Return the status and body of the answer. Header names are in lower case."""
    if len(body) > MAX_BODY_BYTES:
        return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "the request is larger than any of Slack's")
    if refusal := _check_signature(headers, body, services):
        return refusal
    form = dict(parse_qsl(body.decode(errors="replace")))
    if "ssl_check" in form:
        return HTTPStatus.OK, None
    request = _read(form, f"slack-{short_hash(headers['x-slack-signature'], 24)}")
    if request is None:
        return _refusal(HTTPStatus.BAD_REQUEST, "this is neither a slash command nor an interaction")
    if request.text.lower().split()[:1] == ["dashboard"]:
        own_address = f"{headers.get('x-forwarded-proto', 'http')}://{headers.get('host', '')}"
        return HTTPStatus.OK, _sign_in_answer(request, own_address, services)
    if not request.response_url:
        from whyred.adapters.slack.requests import answer_to

        answer = answer_to(request, services)
        return HTTPStatus.OK, answer if request.button is None else None
    # One person's requests keep their order, and wait for nobody else's.
    services.queue.send(QueueName.NOTIFY, request.body(), group=f"slack-{request.user_id}")
    return HTTPStatus.OK, None


def _read(form: Mapping[str, str], request_id: str) -> SlackRequested | None:
    if "payload" not in form:
        if "command" not in form or not re.fullmatch(_USER_ID, form.get("user_id", "")):
            return None
        text, url = form.get("text", "")[:_LONGEST_TEXT], form.get("response_url", "")
        return SlackRequested(
            correlation_id=request_id,
            user_id=form["user_id"],
            user_name=form.get("user_name", ""),
            response_url=url,
            text=text,
        )
    try:
        interaction = _Interaction.model_validate_json(form["payload"])
    except ValidationError:
        return None
    pressed = (
        interaction.actions[0] if interaction.type == "block_actions" and interaction.actions else _Pressed()
    )
    return SlackRequested(
        correlation_id=request_id,
        user_id=interaction.user.id,
        user_name=interaction.user.username,
        response_url=interaction.response_url or "",
        button=pressed.action_id,
        value=pressed.value,
    )


def _sign_in_answer(request: SlackRequested, own_address: str, services: Services) -> dict[str, Any]:
    """Answered here, since only this function holds the session key. Only the asker ever sees it."""
    from whyred.adapters.slack import markup
    from whyred.oncall import access
    from whyred.wording import duration, slack_mention

    try:
        key = access.session_key(services.secrets)
    except access.NoSessionKey as error:
        return {"response_type": "ephemeral", "text": markup.prose(str(error))}
    user = slack_mention(request.user_id, request.user_name)
    url = access.sign_in_link(services.config.dashboard_url or own_address, key, user, services.clock())
    lifetime = duration(access.LINK_LIFETIME)
    text = f"{markup.link(url, 'Open the dashboard')}. The link signs you in, and works for {lifetime}."
    return {
        "response_type": "ephemeral",
        "text": "Your link to the dashboard",
        "blocks": [markup.section(text)],
    }


def _check_signature(headers: Mapping[str, str], body: bytes, services: Services) -> Reply | None:
    if not headers.get("x-slack-signature"):
        return _refusal(HTTPStatus.UNAUTHORIZED, "the request has no signature of Slack's")
    # The secret may have been set or replaced since it was cached.
    for fresh in (False, True):
        stored = services.secrets.get(SecretName.API, fresh=fresh)
        keys = [key for name in _SECRETS if (key := stored.get(name, "").strip())]
        if any(is_signed(headers, body, key, services.clock) for key in keys):
            return None
    if not keys:
        telemetry.logger.error("A request from Slack was refused: the api secret has no slack_signing_secret")
        return _refusal(
            HTTPStatus.SERVICE_UNAVAILABLE, "no Slack signing secret is set: see `whyred secrets`"
        )
    return _refusal(HTTPStatus.UNAUTHORIZED, "the signature is not Slack's, or is over 5 minutes old")


def _refusal(status: HTTPStatus, reason: str) -> Reply:
    return status, {"error": reason}
