"""`whyred secrets`."""

import click

from whyred.errors import BadInput
from whyred_cli.operations.options import stack_option

_LABELS = {
    "webhook": "the webhook secret",
    "github-app": "the App's private key",
    "github-token": "the GitHub token",
    "slack-token": "Slack's bot token",
    "slack-webhook": "the incoming webhook's address",
    "slack-signing": "Slack's signing secret",
    "channel": "the destination's key or signing secret",
}


@click.group("secrets")
def secrets_command() -> None:
    """Store and rotate a stack's credentials, with no gap. None is ever printed."""


@secrets_command.command("set", context_settings={"allow_extra_args": True})
@click.argument("kind", type=click.Choice(list(_LABELS), case_sensitive=False))
@click.option("--app-id", metavar="ID", help="With github-app, unless the App stays the same.")
@click.option("--for", "destination", metavar="KIND:NAME", help="With channel, such as pagerduty:on-call.")
@stack_option
@click.pass_context
def set_secret(
    context: click.Context, kind: str, app_id: str | None, destination: str | None, stack_name: str
) -> None:
    """Store a credential, from a hidden prompt or standard input.

    Tokens and keys are tried first. After webhook and slack-signing, the secret before is accepted too
    until `whyred secrets retire`.
    """
    from whyred.ports.storage import SecretName
    from whyred_cli.operations import credentials
    from whyred_cli.operations.prompts import read_secret
    from whyred_cli.operations.stack import Stack

    if context.args:  # click's own error would print it
        raise BadInput("a secret is never given as an argument: leave it out, or pipe it in")
    if (kind == "channel") != bool(destination):
        raise BadInput("channel and --for go together: secrets set channel --for pagerduty:on-call")
    stack = Stack(stack_name)
    value = read_secret(_LABELS[kind], lines=kind == "github-app")
    if kind in credentials.CHECKED:
        credentials.set_checked(stack, kind, value)
        click.echo(f"Stored {_LABELS[kind]}. It is accepted within 15 seconds.")
        return
    if kind == "github-app":
        if not (app_id := app_id or stack.secret(SecretName.GITHUB).get("app_id")):
            raise BadInput("say which App the key belongs to, with --app-id")
        credentials.set_github_app(stack, app_id, value)
    elif kind == "github-token":
        credentials.set_github_token(stack, value)
    elif destination:
        credentials.set_channel_secret(stack, destination.lower(), value)
    elif kind == "slack-token":
        credentials.set_slack_token(stack, value)
    else:
        credentials.set_slack_webhook(stack, value)
    click.echo(f"Stored {_LABELS[kind]}. Keep the one before it valid for five more minutes.")


@secrets_command.command()
@click.argument("kind", type=click.Choice(["webhook", "session"], case_sensitive=False))
@stack_option
def rotate(kind: str, stack_name: str) -> None:
    """Replace a secret that whyred makes up itself.

    webhook changes it in the stack and then on the GitHub App. session signs everyone out of the dashboard.
    """
    from whyred_cli.operations import credentials
    from whyred_cli.operations.stack import Stack

    stack = Stack(stack_name)
    if kind == "session":
        credentials.rotate_session_key(stack)
        click.echo("Every session and sign-in link ends within five minutes.")
        return
    click.echo("This waits until every running intake would accept the new secret.", err=True)
    credentials.rotate_webhook(stack)
    click.echo(
        f"GitHub signs with the new secret. In an hour, run {stack.command('secrets retire webhook')}."
    )


@secrets_command.command()
@click.argument("kind", type=click.Choice(["webhook", "slack-signing"], case_sensitive=False))
@stack_option
def retire(kind: str, stack_name: str) -> None:
    """Stop accepting the secret from before the last change."""
    from whyred_cli.operations.credentials import retire_previous
    from whyred_cli.operations.stack import Stack

    if retire_previous(Stack(stack_name), kind):
        click.echo("The previous secret is refused within five minutes.")
    else:
        click.echo("There is no previous secret.")
