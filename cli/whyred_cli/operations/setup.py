"""The steps of `whyred setup`. Each is skipped if it is done, so a broken-off run can be started again."""

import json
import webbrowser
from pathlib import Path

import click

from whyred.adapters.github.auth import TokenAuth
from whyred.adapters.github.client import GitHub
from whyred.adapters.slack.client import SlackRefused
from whyred.addresses import web_url_of
from whyred.config import Config, parse_config
from whyred.config.reading import read_config_text
from whyred.errors import BadInput
from whyred.globs import is_glob
from whyred.ports.storage import SecretName
from whyred_cli.operations import credentials
from whyred_cli.operations.app_flow import await_code, new_app_url
from whyred_cli.operations.configuration import first_config, push_config
from whyred_cli.operations.manifests import features_of, github_manifest, slack_manifest
from whyred_cli.operations.stack import Stack

_LONGEST_APP_NAME = 34


def configure(
    stack: Stack,
    path: Path,
    repositories: list[str],
    channel: str | None,
    features: list[str],
    api_url: str,
    workflows: list[str],
) -> Config:
    _heading("1. Configuration")
    if path.exists():
        text = read_config_text(path)
        config = parse_config(text, source=str(path))
        click.echo(f"{path} exists, so it decides the repositories, the channel and the features.")
    else:
        repositories = (
            repositories or click.prompt("Repositories (owner/name or owner/*)").replace(",", " ").split()
        )
        text = first_config(
            repositories, channel or click.prompt("Slack channel", "#ci"), features, api_url, workflows
        )
        config = parse_config(text, source="your answers")
        try:
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise BadInput(f"cannot write {path}: {error.strerror}") from None
        click.echo(f"Wrote {path}.")
    push_config(stack, text)
    click.echo(f"It is in force on {stack.name}.")
    return config


def create_github_app(stack: Stack, config: Config, *, personal: bool, port: int, browser: bool) -> None:
    _heading("2. GitHub App")
    if stack.secret(SecretName.GITHUB):
        click.echo("GitHub credentials are stored already.")
        return
    owner, api_url = _app_owner(config), config.github.api_url
    name = f"whyred-{owner}"[:_LONGEST_APP_NAME]
    urls = stack.outputs["WebhookUrl"], stack.outputs["DashboardUrl"]

    def show(address: str) -> None:
        click.echo(f"Open this address, and confirm on GitHub:\n  {address}")
        if browser:
            webbrowser.open(address)

    form_url = new_app_url(web_url_of(api_url), None if personal else owner)
    code = await_code(github_manifest(name, *urls, features_of(config)), form_url, port, show)
    app = GitHub(api_url, TokenAuth(None), stack.services.clock).convert_manifest(code)
    # GitHub hands these over once, so they are stored before anything else can fail.
    stack.store_secret(SecretName.GITHUB, {"app_id": str(app["id"]), "private_key": app["pem"]})
    credentials.set_checked(stack, "webhook", app["webhook_secret"])
    click.echo(
        f"Stored the App's key. Install it on your repositories:\n  {app['html_url']}/installations/new"
    )


def connect_slack(stack: Stack, config: Config) -> None:
    _heading("3. Slack app")
    slack, api = stack.secret(SecretName.SLACK), stack.secret(SecretName.API)
    if slack.get("webhook_url") or (slack and api.get("slack_signing_secret")):
        click.echo("Slack credentials are stored already.")
        return
    click.echo('At https://api.slack.com/apps choose "Create New App", "From a manifest", and paste:\n')
    click.echo(json.dumps(slack_manifest(stack.outputs["DashboardUrl"]), indent=2))
    click.echo("\nInstall it to your workspace. Leave an answer empty to give it later.")
    while not slack and (token := _ask_secret("Bot token (OAuth & Permissions)")):
        try:
            credentials.set_slack_token(stack, token)
            break
        except SlackRefused as refusal:
            click.echo(f"{refusal}. Nothing was stored.")
    if signing_secret := _ask_secret("Signing secret (Basic Information)"):
        credentials.set_checked(stack, "slack-signing", signing_secret)
    click.echo(f"In {config.slack.channel or 'each channel'}, type: /invite @whyred")


def _app_owner(config: Config) -> str:
    """Choose the App's owner from the repositories: a private App can be installed only on its owner."""
    owners = [entry.name.partition("/")[0] for entry in config.repositories]
    exact = list({owner.lower(): owner for owner in owners if not is_glob(owner)}.values())
    if not exact:
        return str(click.prompt("The GitHub organization or user that will own the App"))
    if len(exact) > 1:
        click.echo(f"The App will belong to {exact[0]}. Make it public to install it on the other owners.")
    return exact[0]


def _ask_secret(label: str) -> str:
    return str(click.prompt(label, default="", show_default=False, hide_input=True)).strip()


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)
