"""Decides whether an incident gets a message, and what is said in the thread under it."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from whyred.alerts.announcement import Announcement
from whyred.model.incident import Ending, Incident, Progress
from whyred.ports.channel import IncidentReport, Topic

_JUST_NOW = timedelta(minutes=15)


class Silence(StrEnum):
    """Why nothing is said."""

    OVER = "it was over before anyone was told"
    SAID = "it has been said"
    SNOOZED = "it is snoozed"
    ONLY_A_CORRECTION = "an edit is enough for a withdrawal"
    NO_NEWS = "nothing happened that people must hear"
    NO_REMINDERS = "reminders are off"
    TAKEN = "someone has taken it"
    MENDING = "it is fixed wherever it has run since"


class DueReply(NamedTuple):
    topic: Topic
    key: str  # tells it from the incident's other replies, so that it is posted once
    broadcast: bool = False


def why_not_posted(incident: Incident, now: datetime, *, is_backfilling: bool) -> Silence | None:
    """The fix's run can end before the last failing one. People who saw that red still want its cause."""
    is_recent = now - min(incident.last_seen.at, incident.opened_at) < _JUST_NOW
    was_just_red = incident.ending is Ending.FIXED and is_recent and not is_backfilling
    return Silence.OVER if incident.ending and not was_just_red else None


def ending_key(announcement: Announcement) -> str:
    return f"{Topic.ENDING}#{announcement.episode}#{announcement.retractions}"


def ending_reply(announcement: Announcement, report: IncidentReport, *, can_edit: bool) -> DueReply | Silence:
    if announcement.ended:
        return Silence.SAID
    if report.is_snoozed:
        return Silence.SNOOZED
    if report.incident.ending is Ending.WITHDRAWN and can_edit:
        return Silence.ONLY_A_CORRECTION
    return DueReply(Topic.ENDING, ending_key(announcement))


def news(
    announcement: Announcement, report: IncidentReport, remind_after: int | None
) -> list[DueReply] | Silence:
    """Return the replies that an open incident's thread should hold, some of which it may hold already."""
    if report.is_snoozed:
        return Silence.SNOOZED
    episode, due = announcement.episode, []
    if announcement.relapse_due:
        due.append(DueReply(Topic.RELAPSE, f"{Topic.RELAPSE}#{episode}", broadcast=True))
    if any(entry.progress is Progress.UNTESTED for entry in report.incident.affected):
        due.append(DueReply(Topic.UNTESTED, f"{Topic.UNTESTED}#{episode}"))
    if is_neglected(announcement, report, remind_after):
        due.append(DueReply(Topic.REMINDER, f"{Topic.REMINDER}#{episode}", broadcast=True))
    return due or Silence.NO_NEWS


def why_nobody_is_needed(report: IncidentReport) -> Silence | None:
    """Return None if the incident is waiting for someone to take it."""
    progress = {entry.progress for entry in report.incident.affected}
    if report.incident.ending:
        return Silence.OVER
    if report.is_taken:
        return Silence.TAKEN
    if report.is_snoozed:
        return Silence.SNOOZED
    return Silence.MENDING if progress <= {Progress.FIXED, Progress.WAITING} else None


def reminder_time(
    announcement: Announcement, report: IncidentReport, remind_after: int | None
) -> datetime | Silence:
    if remind_after is None:
        return Silence.NO_REMINDERS
    return why_nobody_is_needed(report) or announcement.at + timedelta(minutes=remind_after)


def is_neglected(announcement: Announcement, report: IncidentReport, remind_after: int | None) -> bool:
    due = reminder_time(announcement, report, remind_after)
    return isinstance(due, datetime) and due <= report.now
