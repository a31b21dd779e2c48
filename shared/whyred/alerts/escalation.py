"""Decides when an incident that nobody takes reaches more people."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from whyred.alerts.routing import matches
from whyred.alerts.silence import Silence
from whyred.alerts.thread import why_nobody_is_needed
from whyred.config.alerts import Escalation
from whyred.model.base import Model
from whyred.model.incident import Incident
from whyred.ports.channel import IncidentReport


class EscalationClock(Model):
    since: datetime  # when the present episode was first routed, whether or not a channel took it
    relapses: int = 0


class Escalated(NamedTuple):
    to: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    next_at: datetime | None = None  # when a further step is due


def running_clock(clock: EscalationClock | None, incident: Incident, now: datetime) -> EscalationClock:
    """A relapse gives people the whole time again."""
    if clock and clock.relapses >= incident.relapses:
        return clock
    return EscalationClock(since=now, relapses=incident.relapses)


def escalate(
    steps: Sequence[Escalation], clock: EscalationClock, report: IncidentReport
) -> Escalated | Silence:
    """Return all whom the incident should have reached by now. Each channel knows what it has sent."""
    if reason := why_nobody_is_needed(report):
        return reason
    timed = [
        (clock.since + timedelta(minutes=step.after_minutes), step)
        for step in steps
        if matches(step, report.incident)
    ]
    due = [step for at, step in timed if at <= report.now]
    return Escalated(
        to=tuple(name for step in due for name in step.to),
        mentions=tuple(dict.fromkeys(id_ for step in due for id_ in step.mention)),
        next_at=min((at for at, _ in timed if at > report.now), default=None),
    )
