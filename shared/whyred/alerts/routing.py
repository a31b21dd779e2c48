"""Which Slack channel hears of an incident."""

from collections.abc import Iterable

from whyred.config.schema import Route, SlackSettings
from whyred.globs import matches_any
from whyred.model.incident import Incident


def channel_for(incident: Incident, slack: SlackSettings) -> str | None:
    return next((route.channel for route in slack.routes if _takes(route, incident)), slack.channel)


def _takes(route: Route, incident: Incident) -> bool:
    jobs = [*incident.jobs, *(job.partition(" / ")[2] for job in incident.jobs)]
    return (
        _allows(route.repositories, [incident.repository])
        and _allows(route.branches, [incident.branch])
        and _allows(route.workflows, incident.workflows)
        and _allows(route.jobs, jobs)
        and _allows(route.categories, [incident.cause.category])
    )


def _allows(globs: tuple[str, ...], names: Iterable[str]) -> bool:
    return not globs or any(matches_any(name, globs) for name in names)
