"""Decides which destinations hear of an incident."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from whyred.config.alerts import IncidentMatch, is_feed
from whyred.config.schema import Config, SlackSettings
from whyred.globs import matches_any
from whyred.model.incident import Incident, IncidentKind
from whyred.wording import without_workspace

# The owners and the failing file come from GitHub, which may be down. No alert waits longer for them.
WAIT_FOR_OWNERS = timedelta(seconds=60)


def has_destinations(config: Config) -> bool:
    return bool(config.slack.channel or config.slack.routes or config.alerts.destinations)


def channel_for(incident: Incident, slack: SlackSettings) -> str | None:
    """Return the channel that `[slack]` alone would choose."""
    return _first_route(incident, slack) or slack.channel


def destinations(
    incident: Incident, config: Config, now: datetime, posted_in: Collection[str] = ()
) -> list[str]:
    """Return those of every route in `[alerts]` that matches, and at most one channel from `[slack]`.

    `posted_in` are the chats that have its message. The incident does not follow `[slack]` from one channel
    to another when it spreads or the routes change.
    """
    added = [name for route in config.alerts.routes if matches(route, incident) for name in route.to]
    default = config.slack.channel if all(map(is_feed, added)) else None
    chosen = _first_route(incident, config.slack) or default
    if chosen is None or awaits_owners(incident, config, now):
        return distinct(added)
    escalated = [name for step in config.alerts.escalations for name in step.to]
    explained = {name.lower() for name in (chosen, *added, *escalated)}
    has_moved = any(name.lower() not in explained for name in posted_in)
    return distinct(added if has_moved else [chosen, *added])


def awaits_owners(incident: Incident, config: Config, now: datetime) -> bool:
    """Whether a route by owner or path could still take the incident away from the default channel."""
    is_investigated = incident.investigation is not None and not incident.investigation.pending
    if incident.kind is not IncidentKind.BREAK or is_investigated or incident.ending:
        return False
    routes = (*config.slack.routes, *config.alerts.routes)
    could_match = any((route.owners or route.paths) and _matches_known(route, incident) for route in routes)
    return could_match and now < incident.opened_at + WAIT_FOR_OWNERS


def matches(wanted: IncidentMatch, incident: Incident) -> bool:
    found = incident.investigation if incident.investigation and not incident.investigation.pending else None
    owners = [owner.removeprefix("@") for owner in found.owners] if found else []
    path = found and (found.file or without_workspace(incident.cause.file or ""))
    folders = [f"{glob.strip('/')}/*" for glob in wanted.paths]
    return (
        _matches_known(wanted, incident)
        and _allows([glob.removeprefix("@") for glob in wanted.owners], owners)
        and _allows([*(glob.lstrip("/") for glob in wanted.paths), *folders], [path] if path else [])
    )


def distinct(names: Iterable[str]) -> list[str]:
    """Keep the first spelling of each destination."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.removeprefix("#").lower(), name)
    return list(first.values())


def _first_route(incident: Incident, slack: SlackSettings) -> str | None:
    return next((route.channel for route in slack.routes if matches(route, incident)), None)


def _matches_known(wanted: IncidentMatch, incident: Incident) -> bool:
    """Match all but the owners and paths."""
    jobs = [*incident.jobs, *(job.partition(" / ")[2] for job in incident.jobs)]
    return (
        _allows(wanted.repositories, [incident.repository])
        and _allows(wanted.branches, [incident.branch])
        and _allows(wanted.workflows, incident.workflows)
        and _allows(wanted.jobs, jobs)
        and _allows(wanted.categories, [incident.cause.category])
        and _allows(wanted.kinds, [incident.kind])
    )


def _allows(globs: Collection[str], names: Iterable[str]) -> bool:
    return not globs or any(matches_any(name, globs) for name in names)
