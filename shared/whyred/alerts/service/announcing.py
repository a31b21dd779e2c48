"""Asks `notify` to bring an incident's messages up to date."""

from whyred.alerts.routing import has_destinations
from whyred.config.schema import Config
from whyred.messages.notices import IncidentChanged
from whyred.messages.outbox import Outbox
from whyred.model.incident import Incident


def incident_notice(incident: Incident, config: Config, outbox: Outbox) -> IncidentChanged | None:
    """Return None if the configuration sends incidents nowhere."""
    return IncidentChanged(**outbox.envelope, incident_id=incident.id) if has_destinations(config) else None


def announce(incident: Incident, config: Config, outbox: Outbox) -> None:
    if notice := incident_notice(incident, config, outbox):
        outbox.to_notify(notice)
