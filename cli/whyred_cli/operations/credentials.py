"""Changes a stack's secrets so that no request is refused meanwhile.

A credential that whyred presents is tried before it is stored. One that whyred checks keeps its
predecessor beside it until that is retired.
"""

import hmac
import secrets
import time

from whyred.adapters.aws.secrets_manager import FRESH_FOR
from whyred.adapters.channels import open_feed
from whyred.adapters.github.auth import is_app
from whyred.adapters.slack.client import Slack
from whyred.config.alerts import is_feed
from whyred.errors import BadInput, WhyredError
from whyred.globs import is_glob
from whyred.ports.storage import SecretName
from whyred_cli.operations.stack import Stack

# The secret that holds each checked credential, its key, and its predecessor's key.
CHECKED = {
    "webhook": (SecretName.WEBHOOK, "current", "previous"),
    "slack-signing": (SecretName.API, "slack_signing_secret", "previous_slack_signing_secret"),
}


def set_checked(stack: Stack, kind: str, value: str) -> None:
    name, current, previous = CHECKED[kind]
    values = dict(stack.secret(name))
    if (before := values.get(current)) and not hmac.compare_digest(before.encode(), value.encode()):
        values[previous] = before
    values.pop("unconfirmed", None)
    stack.store_secret(name, values | {current: value})


def retire_previous(stack: Stack, kind: str) -> bool:
    name, _, previous = CHECKED[kind]
    values = dict(stack.secret(name))
    if values.get("unconfirmed"):
        raise WhyredError(
            f"GitHub may still sign with it: first finish {stack.command('secrets rotate webhook')}"
        )
    if values.pop(previous, None) is None:
        return False
    stack.store_secret(name, values)
    return True


def set_github_app(stack: Stack, app_id: str, private_key: str) -> None:
    values = {"app_id": app_id, "private_key": private_key}
    stack.github(values).app()
    stack.store_secret(SecretName.GITHUB, values)


def set_github_token(stack: Stack, token: str) -> None:
    values = {"token": token}
    github = stack.github(values)
    # A token has no call of its own that every kind may make; a repository that it must read stands in.
    for name in exact_repositories(stack)[:1]:
        github.repository(name).info()
    stack.store_secret(SecretName.GITHUB, values)


def set_slack_token(stack: Stack, token: str) -> None:
    Slack(token, stack.services.config.slack.api_url).check_auth()
    stack.store_secret(SecretName.SLACK, {"bot_token": token})


def set_slack_webhook(stack: Stack, url: str) -> None:
    if not url.startswith(("https://", "http://127.0.0.1:")):
        raise BadInput("an incoming webhook's address begins with https://")
    stack.store_secret(SecretName.SLACK, {"webhook_url": url})


def set_channel_secret(stack: Stack, destination: str, secret: str) -> None:
    """It is checked for its form only: a webhook's receiver may not know the new secret yet."""
    settings = stack.services.config.alerts
    if not is_feed(destination) or destination not in settings.destinations:
        raise BadInput(
            f"no route or escalation in force names {destination}: first {stack.command('config push')}"
        )
    open_feed(destination, settings, {destination: secret})
    stack.store_secret(SecretName.CHANNELS, {**stack.secret(SecretName.CHANNELS), destination: secret})


def rotate_webhook(stack: Stack) -> None:
    """Change the webhook secret on the stack first, so that `intake` accepts it before GitHub uses it."""
    credentials = stack.secret(SecretName.GITHUB)
    if not is_app(credentials):
        raise WhyredError(
            "only a GitHub App's webhook can be changed from here. Choose a secret, give it to "
            f"{stack.command('secrets set webhook')}, and then to GitHub"
        )
    github, before = stack.github(credentials), stack.secret(SecretName.WEBHOOK)
    github.webhook()  # if GitHub is out of reach, nothing has changed yet
    # After a broken-off rotation GitHub may hold either secret, so a third must not push one out.
    if before.get("unconfirmed"):
        accepted = {"current": before["current"], "previous": before.get("previous", "")}
    else:
        accepted = {"current": secrets.token_hex(32), "previous": before.get("current", "")}
    stack.store_secret(SecretName.WEBHOOK, accepted | {"unconfirmed": "yes"})
    time.sleep(FRESH_FOR.total_seconds() + 1)
    try:
        github.set_webhook_secret(accepted["current"])
    except WhyredError as error:
        raise WhyredError(f"{error}\nBoth secrets are accepted. Run this again to finish.") from error
    stack.store_secret(SecretName.WEBHOOK, accepted)


def rotate_session_key(stack: Stack) -> None:
    stack.store_secret(SecretName.API, {**stack.secret(SecretName.API), "session_key": secrets.token_hex(32)})


def exact_repositories(stack: Stack) -> list[str]:
    return [entry.name for entry in stack.services.config.repositories if not is_glob(entry.name)]
