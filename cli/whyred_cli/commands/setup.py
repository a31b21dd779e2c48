"""`whyred setup`."""

from pathlib import Path

import click

from whyred_cli.operations.options import stack_option
from whyred_cli.target import DEFAULT_CONFIG_FILE


@click.command("setup")
@stack_option
@click.option(
    "--repository", "repositories", multiple=True, metavar="OWNER/NAME", help="Or OWNER/*. Repeatable."
)
@click.option("--channel", help="The Slack channel for incidents.")
@click.option(
    "--feature",
    "features",
    multiple=True,
    type=click.Choice(
        ["branch-issues", "flaky-issues", "pull-comments", "reruns", "reverts"], case_sensitive=False
    ),
    help="What whyred may write on GitHub. Repeatable. With none, the App can only read.",
)
@click.option(
    "--experiment-on",
    "workflows",
    multiple=True,
    metavar="WORKFLOW",
    help="A workflow that whyred may run, to confirm a failure or to bisect. Repeatable.",
)
@click.option("--github", "host", default="github.com", metavar="HOST", help="An Enterprise server.")
@click.option("--personal", is_flag=True, help="The repositories belong to a user, not an organization.")
@click.option(
    "--config",
    "path",
    type=click.Path(path_type=Path),
    default=DEFAULT_CONFIG_FILE,
    show_default=True,
    help="Written if it does not exist.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="On loopback, for the browser.")
@click.option("--browser/--no-browser", default=True, help="Open the browser, or only print the address.")
def setup_command(
    stack_name: str,
    repositories: tuple[str, ...],
    channel: str | None,
    features: tuple[str, ...],
    workflows: tuple[str, ...],
    host: str,
    personal: bool,
    path: Path,
    port: int,
    browser: bool,
) -> None:
    """Connect a deployed stack to GitHub and Slack.

    Writes a first whyred.toml, creates the GitHub App, prints the Slack app's manifest and stores the
    secrets. Run again, it does only what is left.
    """
    from whyred.addresses import api_url_of
    from whyred_cli.operations import setup
    from whyred_cli.operations.stack import Stack

    stack = Stack(stack_name)
    keys = [feature.replace("-", "_") for feature in features]
    config = setup.configure(
        stack, path, list(repositories), channel, keys, api_url_of(host), list(workflows)
    )
    setup.create_github_app(stack, config, personal=personal, port=port, browser=browser)
    setup.connect_slack(stack, config)
    click.echo(f"\nThen check it all with {stack.command('doctor')}.")
