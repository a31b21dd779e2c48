"""`whyred status`, also for the commands that end by showing it."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console

from whyred.oncall.pages.status import status_page
from whyred.oncall.questions.reader import open_readers
from whyred.oncall.questions.report import incident_entry, streak_entry
from whyred.oncall.questions.status import Health, Status, statuses
from whyred_cli.printing.terminal import print_page
from whyred_functions.runtime.services import Services


def print_status(services: Services, console: Console | None = None) -> None:
    """Print the status of every watched branch of every repository."""
    readers = open_readers(services.table, services.clock, services.config)
    print_page(status_page([status for reader in readers for status in statuses(reader)]), console)


def status_json(found: Sequence[Status]) -> dict[str, Any]:
    healths = {status.health for status in found} or {Health.UNKNOWN}
    worst_first = (Health.BROKEN, Health.UNKNOWN, Health.FAILING, Health.GREEN)
    return {
        "health": min(healths, key=worst_first.index),
        "streaks": [streak_entry(each.repository.name, streak) for each in found for streak in each.streaks],
        "incidents": [incident_entry(incident) for each in found for incident in each.incidents],
        "handling": {incident.id: incident.handling for each in found for incident in each.incidents},
        "branches": [
            {
                "repository": each.repository.name,
                "branch": each.branch,
                "health": each.health,
                "head_sha": each.head and each.head.sha,
                "tested_sha": each.tested and each.tested.sha,
                "jobs": each.jobs,
                "freshness": each.freshness,
            }
            for each in found
        ],
    }
