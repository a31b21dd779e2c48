import json
import shlex
from dataclasses import asdict
from pathlib import Path

import click

from whyred.wording import plural


@click.command("record")
@click.argument("repository", metavar="OWNER/REPO")
@click.option("--days", type=click.IntRange(1, 400), default=7, show_default=True, help="How far back to go.")
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), metavar="DIR", help="[default: OWNER-REPO.recording]"
)
@click.option("--branch", help="Only this branch's runs, which is much quicker on a busy repository.")
@click.option(
    "--artifacts", multiple=True, metavar="GLOB", help="Keep the JUnit reports in artifacts of this name."
)
@click.option("--api-url", metavar="URL", help="For GitHub Enterprise: https://HOST/api/v3.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def record_command(
    repository: str,
    days: int,
    output: Path | None,
    branch: str | None,
    artifacts: tuple[str, ...],
    api_url: str | None,
    as_json: bool,
) -> None:
    """Save a repository's recent CI history for `whyred replay`.

    It only reads, with GITHUB_TOKEN or gh's login. Run it again to resume, or to bring the folder up to date.
    """
    from whyred_cli.recording.interactive import record_repository

    done = record_repository(
        repository, days=days, output=output, api_url=api_url, branch=branch, artifacts=artifacts
    )
    if as_json:
        click.echo(json.dumps(asdict(done), default=str))
    elif not done.runs:
        click.echo(
            f"{done.repository} has no workflow runs in the last {plural(days, 'day')}; try more --days."
        )
    else:
        found = f"{plural(done.runs, 'run')} and {plural(done.jobs, 'job')} ({done.failed_jobs} failed)"
        click.echo(f"Recorded {found} of {done.repository} in {plural(done.calls, 'API call')}.")
        click.echo(f"Next: whyred replay {shlex.quote(str(done.folder))}")
