"""Decides which event a feed is owed, by comparing an incident with what the feed was last sent."""

from datetime import datetime

from whyred.alerts.silence import Silence
from whyred.hashing import short_hash
from whyred.model.base import Model
from whyred.model.family import Point
from whyred.model.incident import Incident
from whyred.ports.channel import IncidentChange, IncidentReport

_OPENINGS = (IncidentChange.OPENED, IncidentChange.RELAPSED)
_WORTH_AN_UPDATE = {
    "title",
    "jobs",
    "ending",
    "standing",
    "blame",
    "suspects",
    "owners",
    "bisection",
    "revert",
}


class FeedState(Model):
    """Stored before its event is sent, and again once that is answered."""

    sequence: int
    change: IncidentChange
    delivered: bool = False
    unconfirmed_opening: IncidentChange | None = (
        None  # the episode's first event, until that is known to have arrived
    )
    ended: bool = False
    taken: tuple[str | None, datetime | None] = (None, None)  # by whom and when
    snoozed_until: datetime | None = None
    facts: str = ""  # a hash
    relapses: int = 0
    last_seen: Point


def next_change(state: FeedState | None, report: IncidentReport) -> IncidentChange | Silence:
    incident = report.incident
    if state is None:
        return Silence.OVER if incident.ending else _unless_snoozed(IncidentChange.OPENED, report)
    # An opening that may not have arrived is not sent again once the incident is over: it would page.
    if incident.ending and not state.ended:
        return IncidentChange.ENDED
    if incident.ending is None and (opening := _opening(state, incident)):
        return _unless_snoozed(opening, report)
    if incident.ending is None and state.ended:
        return IncidentChange.REOPENED
    if not state.delivered:
        return state.change
    if incident.ending is None and report.is_taken and _taken(report) != state.taken:
        return IncidentChange.TAKEN
    if incident.ending is None and report.is_snoozed and report.handling.snoozed_until != state.snoozed_until:
        return IncidentChange.SNOOZED
    return IncidentChange.UPDATED if _hash(report) != state.facts else Silence.NO_NEWS


def before_sending(state: FeedState | None, change: IncidentChange, report: IncidentReport) -> FeedState:
    """An event that is tried again keeps its sequence number."""
    incident, handling = report.incident, report.handling
    if state and not state.delivered and state.change is change:
        return with_latest_failure(state, incident)
    before = state or FeedState(sequence=0, change=change, last_seen=incident.last_seen)
    return FeedState(
        sequence=before.sequence + 1,
        change=change,
        unconfirmed_opening=change if change in _OPENINGS else before.unconfirmed_opening,
        ended=incident.ending is not None,
        # Whoever had the last episode has not yet seen the relapse, so it is not acknowledged for them.
        taken=_taken(report) if change in (IncidentChange.TAKEN, IncidentChange.RELAPSED) else before.taken,
        snoozed_until=handling.snoozed_until if change is IncidentChange.SNOOZED else before.snoozed_until,
        facts=_hash(report),
        relapses=incident.relapses,
        last_seen=incident.last_seen,
    )


def after_sending(state: FeedState) -> FeedState:
    opening = None if state.change in _OPENINGS else state.unconfirmed_opening
    return state.model_copy(update={"delivered": True, "unconfirmed_opening": opening})


def with_latest_failure(state: FeedState, incident: Incident) -> FeedState:
    """Note failures that were worth no event, so that a late pass among them is not taken for a relapse."""
    return state.model_copy(update={"relapses": incident.relapses, "last_seen": incident.last_seen})


def _opening(state: FeedState, incident: Incident) -> IncidentChange | None:
    failed_anew = incident.lost_fix is not None or incident.first_bad.is_after(state.last_seen)
    if incident.relapses > state.relapses and failed_anew and state.unconfirmed_opening is None:
        return IncidentChange.RELAPSED
    return state.unconfirmed_opening


def _unless_snoozed(change: IncidentChange, report: IncidentReport) -> IncidentChange | Silence:
    return Silence.SNOOZED if report.is_snoozed else change


def _taken(report: IncidentReport) -> tuple[str | None, datetime | None]:
    return report.handling.taken_by, report.handling.taken_at


def _hash(report: IncidentReport) -> str:
    return short_hash(report.facts.model_dump_json(include=_WORTH_AN_UPDATE), 16)
