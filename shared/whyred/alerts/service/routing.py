"""Passes a changed incident on to each of its destinations.

This runs in a FIFO group of the incident's own. So it can wait, for a back-fill or for the owners, without
holding up anything else that goes to the same channel.
"""

from whyred.alerts.escalation import Escalated, EscalationClock, escalate, running_clock
from whyred.alerts.routing import awaits_owners, destinations, distinct
from whyred.alerts.service.announcements import announcements_of
from whyred.alerts.service.backfill import is_backfilling, wait_for_backfill
from whyred.alerts.service.feeds import feeds_following
from whyred.alerts.service.incident_views import reports_of
from whyred.alerts.service.timers import set_timer
from whyred.alerts.silence import Silence
from whyred.alerts.thread import why_not_posted
from whyred.config.schema import Config
from whyred.errors import TryLater
from whyred.messages.notices import IncidentChanged, IncidentRouted
from whyred.messages.outbox import Outbox
from whyred.ports.channel import IncidentReport
from whyred.store import registry
from whyred.store.partitions import Store
from whyred.telemetry import logger

_LOOK_FOR_OWNERS_SECONDS = 5


def route_incident(notice: IncidentChanged, config: Config, store: Store, outbox: Outbox) -> None:
    stored = store.incidents().get(notice.incident_id)
    if stored is None:
        return
    (report,) = reports_of([stored], notice.repository, config, store)
    incident, now = report.incident, report.now
    chats = [announcement.channel for announcement in announcements_of(store, incident.id)]
    feeds = feeds_following(store, incident.id)
    # While history is read, only those who know of an incident hear more of it.
    is_held = not (chats or feeds) and is_backfilling(store)
    if is_held and incident.ending is None:
        wait_for_backfill(store)
    reason = why_not_posted(incident, now, is_backfilling=is_held)
    if reason and not (chats or feeds):
        logger.debug("not routed", incident=incident.id, reason=reason)
        return
    escalated = _escalated(report, config, store)
    routed = [] if reason else destinations(incident, config, now, chats)
    outbox.to_notify_many(
        IncidentRouted(
            **outbox.envelope, incident_id=incident.id, channel=name, escalate_to=escalated.mentions
        )
        for name in distinct([*chats, *feeds, *routed, *escalated.to])
    )
    for due in (escalated.next_at, report.handling.snoozed_until):
        if due and due > now and incident.ending is None:
            set_timer(store, due, notice)
    if awaits_owners(incident, config, now):
        raise TryLater("the incident's owners are not known yet", seconds=_LOOK_FOR_OWNERS_SECONDS)


def _escalated(report: IncidentReport, config: Config, store: Store) -> Escalated:
    if not config.alerts.escalations or report.incident.ending:
        return Escalated()
    clocks = store.open(registry.ESCALATION_CLOCKS, EscalationClock)
    before = clocks.get(report.incident.id)
    clock = running_clock(before, report.incident, report.now)
    if clock != before:
        clocks.put(report.incident.id, clock)
    outcome = escalate(config.alerts.escalations, clock, report)
    if isinstance(outcome, Silence):
        logger.debug("not escalated", incident=report.incident.id, reason=outcome)
        return Escalated()
    return outcome
