"""Stores an incident of any kind, and announces it."""

from whyred.alerts.service.announcing import announce
from whyred.blame.service.handover import request_investigation
from whyred.clock import timestamp
from whyred.config.schema import Config
from whyred.messages.outbox import Outbox
from whyred.model.incident import Incident, IncidentRef
from whyred.store.partitions import Store


def save_incident(
    incident: Incident, before: Incident | None, store: Store, config: Config, outbox: Outbox
) -> None:
    """Store and announce an incident. `before` is its copy in `live_incidents`, if it has one.

    That copy is written last. After a crash the caller finds the same difference, and announces it again.
    """
    store.incidents().put(incident.id, incident)
    if before is None or _reference(incident) != _reference(before):
        store.incident_index().put(f"{timestamp(incident.opened_at)}#{incident.id}", _reference(incident))
    if not request_investigation(incident, outbox):
        announce(incident, config, outbox)
    store.live_incidents(incident.branch).put(incident.id, incident)


def _reference(incident: Incident) -> IncidentRef:
    return IncidentRef(
        id=incident.id,
        branch=incident.branch,
        cause=incident.cause,
        jobs=len(incident.jobs),
        first_bad_sha=incident.first_bad.sha,
        began_at=incident.first_bad.at,
        ending=incident.ending,
        ended_at=incident.ended_at,
        fixed_sha=incident.fixed_sha,
        kind=incident.kind,
        subject=incident.subject,
        reverted=incident.reverted,
        reverted_sha=incident.reverted_sha,
        earlier=incident.earlier,
        merged_into=incident.merged_into,
    )
