"""`whyred serve`."""

import os
import shlex
import signal
import threading
from pathlib import Path

import click

_FINE_GRAINED_TOKEN = (
    "A fine-grained token cannot read annotations, so timeouts and missing runners are only inferred. "
    "An App or a classic token can."
)


@click.command("serve")
@click.option(
    "--state",
    type=click.Path(path_type=Path),
    envvar="WHYRED_STATE",
    required=True,
    metavar="DIR",
    help="Where to keep everything. [env: WHYRED_STATE]",
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Replaces the stored configuration. A new state takes ./whyred.toml.",
)
@click.option("--host", "address", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 picks a free one."
)
def serve_command(state: Path, config: Path | None, address: str, port: int) -> None:
    """Run the whole pipeline and the dashboard, with no AWS.

    \b
    Secrets come from the environment:
      WHYRED_WEBHOOK_SECRET
      GITHUB_TOKEN, or WHYRED_GITHUB_APP_ID and WHYRED_GITHUB_PRIVATE_KEY_FILE
      SLACK_BOT_TOKEN or SLACK_WEBHOOK_URL   (optional)
      SLACK_SIGNING_SECRET                   (for Slack's commands and buttons)
      WHYRED_CHANNEL_<KIND>_<NAME>           (for each PagerDuty service or webhook)
    """
    from whyred.errors import BadInput
    from whyred.ports.storage import SecretName
    from whyred.telemetry import logger
    from whyred_cli.host.daemon import served_state, workers
    from whyred_cli.host.environment import secrets_from
    from whyred_cli.host.http import WEBHOOK_PATH, serve_webhooks_and_dashboard

    if not address.strip():  # an unset variable in a script must not open every interface
        raise BadInput("--host is empty; give 0.0.0.0 to listen on every address")
    secrets = secrets_from(os.environ)
    stop = threading.Event()
    with (
        served_state(state, config, secrets) as services,
        serve_webhooks_and_dashboard(services, port, address) as server,
        workers(services),
    ):
        logger.setLevel(os.environ.get("POWERTOOLS_LOG_LEVEL", "INFO").upper())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        click.echo(f"Webhooks:  {server.url}{WEBHOOK_PATH}")
        click.echo(f"Dashboard: {server.url}")
        click.echo(f"Sign in:   whyred dashboard --state {shlex.quote(str(state))} --url {server.url}")
        if secrets[SecretName.GITHUB].get("token", "").startswith("github_pat_"):
            click.echo(_FINE_GRAINED_TOKEN, err=True)
        if not secrets[SecretName.SLACK]:
            click.echo("Nothing goes to Slack: SLACK_BOT_TOKEN and SLACK_WEBHOOK_URL are not set.", err=True)
        elif not services.config.slack.channel and not services.config.slack.routes:
            click.echo("Nothing goes to Slack: the configuration names no channel.", err=True)
        while not stop.wait(1):
            pass
