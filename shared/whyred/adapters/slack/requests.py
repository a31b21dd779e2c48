"""Answers a slash command or a button press, at once or later through Slack's `response_url`."""

from typing import Any
from urllib.parse import urlsplit

import urllib3

from whyred.adapters.slack.buttons import answer_press
from whyred.adapters.slack.commands import answer_command
from whyred.config.schema import SlackSettings
from whyred.messages.slack_requests import SlackRequested
from whyred.model.base import Model
from whyred.oncall.offers import BUTTONS
from whyred.ports.services import Services
from whyred.store import registry
from whyred.store.partitions import open_partition
from whyred.telemetry import logger
from whyred.wording import slack_mention

_REPLY_SECONDS = 5.0


class AnsweredRequest(Model):
    """Marks a request as carried out. `undo`, for one, must not be carried out twice."""


def answer_to(request: SlackRequested, services: Services) -> dict[str, Any] | None:
    """Return the body of Slack's answer. A button that only opens an address gets none."""
    by, share = slack_mention(request.user_id, request.user_name), False
    if request.button is None:
        message, share = answer_command(request.text, by, services)
    elif request.button in BUTTONS:
        message = answer_press(request.button, request.value, by, services)
    else:
        return None
    return {
        "response_type": "in_channel" if share else "ephemeral",
        "replace_original": False,
        "text": message.text,
        "blocks": message.blocks,
    }


def answer_later(request: SlackRequested, services: Services) -> None:
    answered = open_partition(services.table, services.clock, registry.SLACK_REQUESTS, AnsweredRequest)
    if answered.get(request.correlation_id):
        return
    body = answer_to(request, services)
    answered.put(request.correlation_id, AnsweredRequest())
    if body:
        _respond(request.response_url, body, services.config.slack)


def _respond(url: str, body: dict[str, Any], slack: SlackSettings) -> None:
    """The action is done by now, so a failure here is only logged."""
    api = urlsplit(slack.api_url)
    if not url.startswith((f"{api.scheme}://{api.netloc}/", f"{api.scheme}://hooks.{api.netloc}/")):
        logger.warning("Did not answer a request from Slack: its response_url is not Slack's")
        return
    try:
        status = urllib3.request("POST", url, json=body, timeout=_REPLY_SECONDS, retries=False).status
    except urllib3.exceptions.HTTPError as error:
        # The error's text holds the address, which lets anyone post.
        logger.warning("Could not answer a request from Slack", reason=type(error).__name__)
    else:
        if status >= 300:
            logger.warning("Slack refused the answer to a request", status=status)
