"""`whyred try`: record, replay and browse, with no AWS and no Slack."""

from pathlib import Path

import click

from whyred.errors import WhyredError


@click.command("try")
@click.argument("repository", metavar="OWNER/REPO")
@click.option("--days", type=click.IntRange(1, 390), default=7, show_default=True, help="How far back to go.")
@click.option("--branch", help="Only this branch's runs, which is much quicker on a busy repository.")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where the recording is kept. [default: OWNER-REPO.recording]",
)
@click.option(
    "--state", type=click.Path(path_type=Path), metavar="DIR", help="Keep the store here, to query."
)
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="A whyred.toml to run under.")
@click.option("--api-url", metavar="URL", help="For GitHub Enterprise: https://HOST/api/v3.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the dashboard, besides printing its link.")
def try_command(
    repository: str,
    days: int,
    branch: str | None,
    output: Path | None,
    state: Path | None,
    config: Path | None,
    api_url: str | None,
    port: int,
    browser: bool,
) -> None:
    """See what whyred makes of your repository's recent CI.

    Records it with GITHUB_TOKEN or gh's login, replays it here and opens the dashboard.
    It only reads from GitHub, and sends nothing to Slack.
    """
    from whyred.config import parse_config
    from whyred.oncall.questions.catalog import AskScorecard
    from whyred.oncall.questions.reader import only_reader, readers_on
    from whyred.wording import plural
    from whyred_cli.browse import open_dashboard
    from whyred_cli.host.replay_config import config_text
    from whyred_cli.host.summary import print_summary, progress_bar
    from whyred_cli.printing.terminal import print_page
    from whyred_cli.recording.interactive import record_repository
    from whyred_cli.replay import open_replay

    settings = parse_config(config_text(config))  # refused before the long part
    if branch and not config:
        watched = tuple(entry.model_copy(update={"branches": (branch,)}) for entry in settings.repositories)
        settings = settings.model_copy(update={"repositories": watched})
    recorded = record_repository(repository, days=days, output=output, api_url=api_url, branch=branch)
    if not recorded.runs:
        where = f"{recorded.repository}{f' on {branch}' if branch else ''}"
        raise WhyredError(f"{where} has no workflow runs in the last {plural(days, 'day')}; try more --days")
    if settings.repository(recorded.repository) is None:
        raise WhyredError(f"{config} does not list {recorded.repository} under [[repositories]]")
    click.echo(f"The recording is kept in {recorded.folder}; another try fetches only what is new.", err=True)
    with open_replay(recorded.folder, state=state, config=config or settings) as session:
        with progress_bar() as progress:
            session.run(progress)
        print_summary(session.report(), state)
        scorecard = AskScorecard.parse({"since": f"{days + 1}d"})
        click.echo()
        print_page(scorecard.page(scorecard.answer(only_reader(readers_on(session.services)))))
        open_dashboard(session, port=port, browser=browser)
