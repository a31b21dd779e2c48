"""Which events become messages."""

from pydantic import ValidationError

from whyred.adapters.github import messages as from_github
from whyred.adapters.github.payloads import Json, field
from whyred.adapters.github.webhooks import Webhook
from whyred.errors import HttpRefusal
from whyred.flakes.quarantine.titles import is_quarantine_title
from whyred.messages.base import Envelope
from whyred.messages.deliveries import BranchPushed, IssueChanged, JobCompleted, RunUpdated

_ACTIONS = {"workflow_job": ("completed",), "workflow_run": ("requested", "completed")}

Delivered = JobCompleted | RunUpdated | BranchPushed | IssueChanged


def message_for(webhook: Webhook) -> Delivered | None:
    """None for `ping` and whatever else needs no work."""
    try:
        return _message_for(webhook)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        place = ".".join(map(str, problem["loc"])) or "an object"
        raise HttpRefusal(
            400, f"the {webhook.event} payload is malformed at {place}: {problem['msg']}"
        ) from None


def may_need_work(event: str, action: str | None) -> bool:
    """Tell from a delivery's heading alone whether its payload is worth fetching."""
    return event in ("push", "issues") or action in _ACTIONS.get(event, ())


def _message_for(webhook: Webhook) -> Delivered | None:
    payload = webhook.payload
    match webhook.event:
        case "workflow_job" if _action(payload) in _ACTIONS["workflow_job"]:
            return from_github.job_completed(_part(payload, "workflow_job"), _envelope(webhook))
        case "workflow_run" if _action(payload) in _ACTIONS["workflow_run"]:
            workflow = _text(payload, "workflow", "name")
            return from_github.run_updated(_part(payload, "workflow_run"), _envelope(webhook), workflow)
        case "push":
            return from_github.branch_pushed(payload, _envelope(webhook))
        case "issues":
            message = from_github.issue_changed(
                _part(payload, "issue"),
                _envelope(webhook),
                action=_action(payload),
                sender=_text(payload, "sender", "login"),
            )
            titles = (message.issue.title, _text(payload, "changes", "title", "from") or "")
            return message if any(map(is_quarantine_title, titles)) else None
    return None


def _envelope(webhook: Webhook) -> Envelope:
    installation_id = field(webhook.payload, "installation", "id")
    repository = from_github.repository_of(_part(webhook.payload, "repository"), installation_id)
    return Envelope(correlation_id=webhook.delivery, repository=repository)


def _action(payload: Json) -> str:
    if action := _text(payload, "action"):
        return action
    raise HttpRefusal(400, "the payload has no `action`")


def _part(payload: Json, name: str) -> Json:
    if isinstance(part := payload.get(name), dict):
        return part
    raise HttpRefusal(400, f"the payload has no `{name}` object")


def _text(payload: Json, *path: str) -> str | None:
    return value if isinstance(value := field(payload, *path), str) else None
