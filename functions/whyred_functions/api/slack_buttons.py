"""The buttons under an incident."""

from urllib.parse import urlsplit

import urllib3
from pydantic import Field, ValidationError

from whyred import telemetry
from whyred.adapters.slack.markup import SlackMessage
from whyred.adapters.slack.pages import error_message, page_message
from whyred.config.schema import SlackSettings
from whyred.errors import WhyredError
from whyred.model.base import Model
from whyred.oncall import actions
from whyred.oncall.pages.incidents import done_page
from whyred.oncall.questions.reader import open_readers
from whyred_functions.runtime.services import Services

_ACTIONS = {"take": actions.take, "snooze": actions.snooze, "rerun": actions.rerun, "close": actions.close}
_REPLY_SECONDS = 1.0


class _User(Model):
    id: str = Field(pattern=r"^[UW][A-Z0-9]{2,20}$")


class _Pressed(Model):
    action_id: str = ""
    value: str = ""


class _Interaction(Model):
    type: str
    user: _User
    actions: tuple[_Pressed, ...] = ()
    response_url: str | None = None


def press(payload: str, services: Services) -> bool:
    """False if the payload cannot be read. Buttons that open an address call back too, and do nothing."""
    try:
        interaction = _Interaction.model_validate_json(payload)
    except ValidationError:
        return False
    for pressed in interaction.actions[:1] if interaction.type == "block_actions" else ():
        if pressed.action_id in _ACTIONS:
            message = _act(pressed, f"<@{interaction.user.id}>", services)
            _tell_presser(interaction.response_url or "", message, services.config.slack)
    return True


def _act(pressed: _Pressed, by: str, services: Services) -> SlackMessage:
    repository, _, incident_id = pressed.value.partition(" ")
    try:
        readers = open_readers(services.table, services.clock, services.config, repository, exactly=True)
        workspace, incident = actions.open_incident(services, readers, incident_id)
        return page_message(done_page(incident, _ACTIONS[pressed.action_id](workspace, incident, by)))
    except WhyredError as error:
        return error_message(error)


def _tell_presser(url: str, message: SlackMessage, slack: SlackSettings) -> None:
    """Slack ignores the body of the answer to a press. The deed is done, so a failure here is only logged."""
    api = urlsplit(slack.api_url)
    if not url.startswith((f"{api.scheme}://{api.netloc}/", f"{api.scheme}://hooks.{api.netloc}/")):
        return
    body = {
        "response_type": "ephemeral",
        "replace_original": False,
        "text": message.text,
        "blocks": message.blocks,
    }
    try:
        urllib3.request("POST", url, json=body, timeout=urllib3.Timeout(total=_REPLY_SECONDS), retries=False)
    except urllib3.exceptions.HTTPError as error:
        # The error's text holds the address, which lets anyone post.
        telemetry.logger.warning("Could not confirm a button press", extra={"reason": type(error).__name__})
