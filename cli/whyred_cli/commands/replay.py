"""`whyred replay`."""

import json
from pathlib import Path

import click


@click.command("replay")
@click.argument("recording", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option(
    "--state", type=click.Path(path_type=Path), metavar="DIR", help="Keep the store here, to query."
)
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="A whyred.toml to run under.")
@click.option(
    "--backend",
    type=click.Choice(["embedded", "moto"], case_sensitive=False),
    default="embedded",
    help="SQLite and files, or the AWS adapters on moto.",
)
@click.option("--chaos", type=int, metavar="SEED", help="Repeat messages, kill handlers and fail requests.")
@click.option("--aws-limits", is_flag=True, help="Make calls take time, and kill handlers at their timeouts.")
def replay_command(
    recording: Path,
    as_json: bool,
    state: Path | None,
    config: Path | None,
    backend: str,
    chaos: int | None,
    aws_limits: bool,
) -> None:
    """Run a recorded CI history through the pipeline.

    GitHub and Slack are played by stand-ins, so nothing leaves this machine.
    """
    from whyred_cli.host.summary import print_summary, progress_bar
    from whyred_cli.replay import open_replay

    with open_replay(
        recording, state=state, config=config, backend=backend, chaos=chaos, aws_limits=aws_limits
    ) as session:
        names = {*session.recording.repositories, *session.recording.last_names}
        if names and not session.services.config.serves(names, None):
            click.echo(
                f"whyred: warning: no [[repositories]] entry of {config} matches the recording's "
                f"{min(names)!r}, so the report will be empty",
                err=True,
            )
        with progress_bar() as progress:
            session.run(progress)
        if state:
            from whyred_cli.browse import keep_slack_messages

            keep_slack_messages(session)
        report = session.report()
    if as_json:
        click.echo(json.dumps(report))
    else:
        print_summary(report, state)
