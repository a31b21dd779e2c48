"""Decides whether an incident gets a message, and what is said in the thread under it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from whyred.alerts.announcement import Announcement
from whyred.alerts.silence import Silence
from whyred.model.blame import BisectionState, RevertState
from whyred.model.incident import Ending, Incident, Progress
from whyred.ports.channel import IncidentReport, Topic

_JUST_NOW = timedelta(minutes=15)
_BISECTION_RESULTS = (
    BisectionState.PROVEN,
    BisectionState.OUTSIDE_CHANGE,
    BisectionState.NOT_REPRODUCED,
    BisectionState.INCONCLUSIVE,
)


class DueReply(NamedTuple):
    topic: Topic
    key: str  # tells it from the incident's other replies, so that it is posted once
    broadcast: bool = False
    mentions: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()  # the keys of replies that this one makes needless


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
    announcement: Announcement,
    report: IncidentReport,
    remind_after: int | None,
    escalate_to: tuple[str, ...] = (),
) -> list[DueReply] | Silence:
    """Return the replies that an open incident's thread is owed."""
    if report.incident.ending:
        return Silence.OVER
    if report.is_snoozed:
        return Silence.SNOOZED
    said, due = set(announcement.said or ()), []
    for reply in (
        *_setbacks(announcement, report),
        *_overturned(announcement, report),
        *findings(announcement, report),
        *calls_for_help(announcement, report, remind_after, escalate_to),
    ):
        if reply.key not in said:
            said.update((reply.key, *reply.replaces))
            due.append(reply)
    return due or Silence.NO_NEWS


def after_reply(announcement: Announcement, reply: DueReply) -> Announcement:
    return announcement.changed(
        said=tuple(dict.fromkeys((*(announcement.said or ()), reply.key, *reply.replaces))),
        relapse_due=announcement.relapse_due and reply.topic is not Topic.RELAPSE,
        correction_due=announcement.correction_due and reply.topic is not Topic.STILL_OPEN,
    )


def needs_new_message(owed: list[DueReply] | Silence) -> bool:
    """Whether an incident whose message was deleted has news that must be heard all the same."""
    topics = () if isinstance(owed, Silence) else {reply.topic for reply in owed}
    return Topic.RELAPSE in topics or Topic.ESCALATION in topics


def is_back(announcement: Announcement, report: IncidentReport) -> bool:
    """Whether it is open again after a relapse or a wrong ending, and may say so now."""
    was_over = announcement.relapse_due or announcement.ended
    return was_over and report.incident.ending is None and not report.is_snoozed


def _setbacks(announcement: Announcement, report: IncidentReport) -> Iterator[DueReply]:
    episode = announcement.episode
    if announcement.relapse_due:
        mention = _mention_key(announcement, report)
        yield DueReply(Topic.RELAPSE, f"{Topic.RELAPSE}#{episode}", broadcast=True, replaces=(mention,))
    if announcement.correction_due:
        yield DueReply(Topic.STILL_OPEN, f"{Topic.STILL_OPEN}#{episode}#{announcement.retractions}")
    if any(entry.progress is Progress.UNTESTED for entry in report.incident.affected):
        yield DueReply(Topic.UNTESTED, f"{Topic.UNTESTED}#{episode}")


def _overturned(announcement: Announcement, report: IncidentReport) -> Iterator[DueReply]:
    """Take back each culprit that the thread has heard of, and that can no longer be one."""
    found, prefix = report.incident.investigation, _culprit_key(announcement, "")
    if not found or found.pending or not found.complete or report.facts.culprit_named_by:
        return
    possible = (
        found.bisection.remaining
        if found.bisection and found.bisection.is_prepared
        else [each.sha for each in found.suspects]
    )
    for sha in (key.removeprefix(prefix) for key in announcement.said or () if key.startswith(prefix)):
        if sha not in possible:
            yield DueReply(Topic.OVERTURNED, f"{Topic.OVERTURNED}#{announcement.episode}#{sha}")


def _culprit_key(announcement: Announcement, sha: str) -> str:
    return f"culprit#{announcement.episode}#{sha}"


def findings(announcement: Announcement, report: IncidentReport) -> Iterator[DueReply]:
    """Yield what the message shows too. It needs a reply only if it came after the message was posted."""
    found, mention = report.incident.investigation, _mention_key(announcement, report)
    if found and (bisection := found.bisection) and bisection.state in _BISECTION_RESULTS:
        key = f"{Topic.BISECTION}#{announcement.episode}#{bisection.state}#{bisection.started_at}"
        is_proof = bisection.state is BisectionState.PROVEN
        named = [_culprit_key(announcement, sha) for sha in bisection.remaining if is_proof]
        yield DueReply(Topic.BISECTION, key, replaces=(mention, *named))
    if found and (revert := found.revert) and revert.state is not RevertState.REQUESTED:
        yield DueReply(Topic.REVERT, f"{Topic.REVERT}#{revert.sha}#{revert.state}")
    if report.mentions and (report.facts.accuses or not report.is_taken):
        yield DueReply(Topic.MENTION, mention)


def calls_for_help(
    announcement: Announcement, report: IncidentReport, remind_after: int | None, escalate_to: tuple[str, ...]
) -> Iterator[DueReply]:
    episode, remind_at = announcement.episode, reminder_time(announcement, report, remind_after)
    if isinstance(remind_at, datetime) and remind_at <= report.now:
        yield DueReply(Topic.REMINDER, f"{Topic.REMINDER}#{episode}", broadcast=True)
    # Someone may have taken the incident while the notice was queued.
    keys = {
        id_: f"{Topic.ESCALATION}#{episode}#{id_}" for id_ in escalate_to if not why_nobody_is_needed(report)
    }
    if unheard := {id_: key for id_, key in keys.items() if key not in (announcement.said or ())}:
        first, *others = unheard.values()
        yield DueReply(
            Topic.ESCALATION, first, broadcast=True, mentions=tuple(unheard), replaces=tuple(others)
        )


def _mention_key(announcement: Announcement, report: IncidentReport) -> str:
    return f"{Topic.MENTION}#{announcement.episode}#{','.join(report.mentions)}"


def why_nobody_is_needed(report: IncidentReport) -> Silence | None:
    """Return None if the incident is waiting for someone to take it."""
    progress = {entry.progress for entry in report.incident.affected}
    if report.incident.ending:
        return Silence.OVER
    if report.is_taken:
        return Silence.TAKEN
    if report.is_snoozed:
        return Silence.SNOOZED
    return Silence.MENDING if progress and progress <= {Progress.FIXED, Progress.WAITING} else None


def reminder_time(
    announcement: Announcement, report: IncidentReport, remind_after: int | None
) -> datetime | Silence:
    if remind_after is None:
        return Silence.NO_REMINDERS
    return why_nobody_is_needed(report) or announcement.at + timedelta(minutes=remind_after)
