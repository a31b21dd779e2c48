"""`whyred reclassify`."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from whyred.errors import WhyredError
from whyred_cli.target import catch_up, choose_target, open_target, target_options

if TYPE_CHECKING:
    from whyred.model.diagnosis import Evidence
    from whyred.model.repository import Repository
    from whyred_functions.runtime.services import Services

_PAGE = 200


@click.command("reclassify")
@click.option("--since", metavar="WHEN", help="Only jobs that ended since then: 24h, 7d or 2026-03-01.")
@click.option("--repo", metavar="OWNER/NAME", help="Only this repository; a glob works too.")
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="With --state: put this whyred.toml in force first.",
)
@click.option("--dry-run", is_flag=True, help="Count the jobs, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
@target_options
def reclassify_command(
    since: str | None,
    repo: str | None,
    config: Path | None,
    dry_run: bool,
    as_json: bool,
    state: Path | None,
    stack: str | None,
) -> None:
    """Diagnose stored logs again, under today's rules.

    Incidents follow the new diagnoses, and their Slack messages with them.
    """
    from whyred.messages.work import EvidenceStored
    from whyred.oncall.questions.names import parse_since
    from whyred.ports.storage import QueueName
    from whyred.store.stored_config import write_config
    from whyred.wording import plural
    from whyred_cli.host.state import config_for_state

    if config and isinstance(choose_target(state, stack), str):
        raise click.UsageError(
            "A stack takes its configuration from `whyred config push`, not from --config."
        )
    services = open_target(state, stack)
    start = parse_since(since, services.clock()) if since else None
    correlation_id = f"reclassify-{services.clock():%Y%m%dT%H%M%S}"
    counts = Counter(jobs=0, expired=0)
    repositories, text = _repositories(services, repo), config and config_for_state(config)
    if text and not dry_run:
        write_config(services.table, services.clock, text)
    for repository in repositories:
        for evidence in _evidence(services, repository, start):
            # Without its log, a good diagnosis would be replaced by "unknown".
            has_expired = evidence.log_key is not None and not services.blobs.exists(evidence.log_key)
            counts["expired" if has_expired else "jobs"] += 1
            if not has_expired and not dry_run:
                message = EvidenceStored(
                    correlation_id=correlation_id, repository=repository, evidence=evidence
                )
                services.queue.send(QueueName.CLASSIFY, message.body())
    if not dry_run:
        catch_up(services)
    if as_json:
        click.echo(json.dumps(counts))
        return
    click.echo(
        f"{'Would send' if dry_run else 'Sent'} {plural(counts['jobs'], 'job')} to be diagnosed again."
    )
    if counts["expired"]:
        click.echo(f"Left {plural(counts['expired'], 'job')} alone: the logs have expired.")


def _repositories(services: "Services", glob: str | None) -> "list[Repository]":
    from whyred.globs import matches_any
    from whyred.store.partitions import served_repositories

    known = [served.repository for served in served_repositories(services.table, services.clock).query()]
    chosen = [
        repository for repository in known if not glob or matches_any(repository.name, [glob, f"*/{glob}"])
    ]
    if glob and not chosen:
        names = ", ".join(repository.name for repository in known[:10]) or "none"
        raise WhyredError(f"no repository matches {glob!r}; whyred has heard from {names}")
    return chosen


def _evidence(services: "Services", repository: "Repository", start: datetime | None) -> "Iterator[Evidence]":
    """Newest first, a page at a time."""
    from whyred.store.partitions import Store, padded

    diagnoses, last = Store(services.table, services.clock, repository.name).diagnoses(), None
    while page := [found.evidence for found in diagnoses.query(last=last, descending=True, limit=_PAGE)]:
        recent = [evidence for evidence in page if start is None or evidence.result.finished_at >= start]
        yield from recent
        if not recent:  # job ids rise with time, though not with the end of every job
            return
        last = padded(page[-1].result.job_id - 1)
