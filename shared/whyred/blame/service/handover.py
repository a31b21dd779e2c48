"""The branch writer's side of an investigation: it asks for one, and takes over the findings.

Nothing here calls GitHub, so a slow or failing GitHub cannot hold the branch up.
"""

from datetime import datetime

from whyred.hashing import short_hash
from whyred.messages.investigations import Investigated, InvestigationDue
from whyred.messages.outbox import Outbox
from whyred.model.base import Model
from whyred.model.blame import Investigation
from whyred.model.incident import Incident
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store

HOLD_SECONDS = 7  # the longest that an announcement waits for its suspect


class Findings(Model):
    """What the investigator knows of one incident."""

    evidence: Investigation  # from diffs and logs alone
    shown: Investigation  # the same, corrected by a bisection, with its progress and any revert
    failed_tries: int = 0  # in a row
    retry_at: datetime | None = None  # a message is on its way that will arrive then


def findings(store: Store) -> Collection[Findings]:
    """By incident id."""
    return store.open(registry.INVESTIGATIONS, Findings)


def subject_of(incident: Incident) -> str:
    """Return a text that changes whenever the incident has to be investigated again."""
    good, green = incident.last_good, incident.last_good_job
    failure = f"{incident.key} {incident.sample.job_id} {green and green.job_id} {incident.excerpt}"
    return f"{good.sha if good else ''}..{incident.first_bad.sha} {short_hash(failure, 12)}"


def with_subject(incident: Incident) -> Incident:
    """Mark the investigation as pending if it was made for another range or failure, or not at all."""
    subject, earlier = subject_of(incident), incident.investigation
    has_same_range = earlier is not None and earlier.subject.split()[:1] == subject.split()[:1]
    if earlier and has_same_range and (earlier.subject == subject or incident.ending):
        return incident
    # Suspects from the same range stay on show until the new ones come.
    kept = earlier if earlier and has_same_range else Investigation(subject=subject, complete=False)
    pending = kept.model_copy(update={"subject": subject, "pending": True})
    return incident.model_copy(update={"investigation": pending})


def request_investigation(incident: Incident, outbox: Outbox) -> bool:
    """Call the investigator if a changed incident needs it. Return whether the announcement is to wait.

    If so, an `Investigated` message arrives within `HOLD_SECONDS`, whatever the investigator does.
    """
    found = incident.investigation
    if found is None:
        return False
    is_bisecting = found.bisection is not None and not found.bisection.has_ended
    if found.pending or not found.complete or (is_bisecting and incident.ending):
        wake_investigator(incident.branch, incident.id, outbox)
    is_held = found.pending and not found.complete and incident.ending is None
    if is_held:
        deadline = Investigated(**outbox.envelope, branch=incident.branch, incident_id=incident.id)
        outbox.to_download(deadline, delay=HOLD_SECONDS)
    return is_held


def wake_investigator(branch: str, incident_id: str, outbox: Outbox, *, delay: int = 0) -> None:
    due = InvestigationDue(**outbox.envelope, branch=branch, incident_id=incident_id)
    if delay:
        outbox.to_download(due, delay=delay)
    else:
        outbox.to_track(due, due.scope)


def with_findings(incident: Incident, store: Store) -> Incident:
    """Return the incident with the investigator's findings, unless they are about an earlier subject."""
    found = findings(store).get(incident.id)
    if found is None or found.shown.subject != subject_of(incident):
        return incident
    reproduce = found.shown.reproduce or incident.reproduce
    return incident.model_copy(update={"investigation": found.shown, "reproduce": reproduce})
