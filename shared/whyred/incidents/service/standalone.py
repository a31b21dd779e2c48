"""Stores the incidents of `incidents/standalone.py`, and has their scope looked at again while they last."""

from datetime import datetime, timedelta

from whyred.config.schema import Config
from whyred.incidents.service.saving import save_incident
from whyred.incidents.standalone import ended
from whyred.messages.outbox import Outbox
from whyred.messages.work import SettleDue
from whyred.model.base import Model
from whyred.model.incident import Ending, Incident
from whyred.model.run import Scope
from whyred.store import registry
from whyred.store.partitions import Store, padded


class ReviewTimer(Model):
    due_at: datetime


def keep_incident(incident: Incident, store: Store, config: Config, outbox: Outbox) -> Incident:
    """Store and announce the incident if it differs from the stored one, and return it as stored."""
    live = store.live_incidents(incident.branch)
    listed = live.get(incident.id)
    before = listed or store.incidents().get(incident.id)
    diagnosis = store.diagnoses().get(padded(incident.sample.job_id))
    failure = diagnosis and diagnosis.failure(incident.cause.signature)
    incident = incident.model_copy(
        update={
            "opened_at": (before or incident).opened_at,
            "excerpt": failure.excerpt_lines if failure else (),
            "reproduce": failure.reproduce if failure else None,
        }
    )
    if (handling := store.handling().get(incident.id)) and handling.closed_at:
        incident = ended(incident, Ending.CLOSED, handling.closed_at)
    # The live copy is written last, so an open incident without one was never announced.
    if incident != (before if incident.ending and not listed else listed):
        save_incident(incident, listed, store, config, outbox)
        listed = incident
    if incident.ending and listed:
        live.delete(incident.id)
    return incident


def review_later(scope: Scope, delay: timedelta, store: Store, outbox: Outbox) -> None:
    """Have the scope reviewed after the delay, unless a review is due by then. So timers never multiply."""
    timers, now = store.open(registry.TIMERS, ReviewTimer), store.now()
    if (timer := timers.get(str(scope))) and now < timer.due_at <= now + delay:
        return
    review = SettleDue(**outbox.envelope, scope=scope, review=True)
    outbox.to_download(review, delay=int(delay.total_seconds()))
    # Early by a little: a review that finds its own timer still pending would set no further one.
    timers.put(str(scope), ReviewTimer(due_at=now + delay * 0.9))
