"""Checks that Slack takes the token, and that every configured channel can be posted to. It posts nothing."""

from collections.abc import Iterator
from functools import partial

from whyred.adapters.slack.client import Slack
from whyred.config.alerts import is_feed
from whyred.ports.storage import SecretName
from whyred_cli.operations.findings import Finding, attempt, fault, ok, warning
from whyred_cli.operations.manifests import SLACK_SCOPES
from whyred_cli.operations.stack import Stack


def check_slack(stack: Stack) -> Iterator[Finding]:
    secret, settings = stack.secret(SecretName.SLACK), stack.services.config.slack
    give_token = f"Run {stack.command('secrets set slack-token')}."
    if not secret.get("bot_token"):
        if secret.get("webhook_url"):
            detail = "an incoming webhook cannot edit, thread or route, and cannot be tried without posting"
            yield warning("Slack", detail, give_token)
        else:
            yield fault("Slack", "no credentials are stored, so nothing is posted", give_token)
        return
    slack = Slack(secret["bot_token"], settings.api_url)
    identity = slack.check_auth()
    if lacking := [scope for scope in SLACK_SCOPES if scope not in identity["scopes"]]:
        # Without the others, only private channels or the slash command are lost.
        is_needed = any(scope.startswith(("chat:", "channels:")) for scope in lacking)
        mend = 'Add them under "OAuth & Permissions" in the Slack app\'s settings, and reinstall it.'
        yield (fault if is_needed else warning)("Slack", f"the token lacks {', '.join(lacking)}", mend)
    else:
        yield ok("Slack", f"signed in to {identity['team']} as {identity['user']}")
    if not stack.secret(SecretName.API).get("slack_signing_secret"):
        mend = f"Run {stack.command('secrets set slack-signing')}."
        yield warning("Slack", "no signing secret is stored, so buttons and /whyred are refused", mend)
    added = [name for name in stack.services.config.alerts.destinations if not is_feed(name)]
    routed = [*(route.channel for route in settings.routes), *added]
    channels = [settings.channel, *routed, settings.digest.channel if settings.digest else None]
    for channel in dict.fromkeys(filter(None, channels)):
        invite = f"In {channel}, type: /invite @{identity['user']}"
        mend = f"Correct its name in whyred.toml. Is it private? {invite}"
        yield from attempt("Slack", partial(_check_channel, slack, channel, invite), mend)


def _check_channel(slack: Slack, channel: str, invite: str) -> Iterator[Finding]:
    info = slack.channel_info(channel)
    if info.get("is_archived"):
        yield fault("Slack", f"{channel} is archived", "Unarchive it, or name another in whyred.toml.")
    elif not info.get("is_member"):
        yield fault("Slack", f"whyred is not in {channel}", invite)
    else:
        yield ok("Slack", f"whyred is in {channel}")
