"""Adds, undoes and applies corrections.

A person's culprit and line are applied when the incident is read, and the stored incident keeps whyred's own
findings. So they work on an incident that ended long ago, undoing one loses nothing, and the scorecard can
compare the two. Merges, splits and reopenings change which incidents there are, so `track` derives those.
"""

from datetime import datetime
from typing import TypeVar

from whyred.errors import CannotAct
from whyred.model.blame import Investigation
from whyred.model.handling import AnyCorrection, Assigned, CulpritNamed, Handling, LinePicked, Reopened
from whyred.model.incident import Incident

MOST_CORRECTIONS = 50

AnyIncident = TypeVar("AnyIncident", bound=Incident)


def corrected(incident: AnyIncident, handling: Handling) -> AnyIncident:
    """Return the incident as people should see it. Applying the corrections twice changes nothing more."""
    if named := named_culprit(incident, handling):
        found = incident.investigation or Investigation(subject="")
        suspects = (named.culprit,) if named.culprit else ()
        incident = incident.model_copy(
            update={"investigation": found.model_copy(update={"suspects": suspects})}
        )
    if picked := handling.latest(LinePicked):
        # A line from another part of the log is not about the test that whyred had found.
        test = incident.cause.test if picked.line.strip() in map(str.strip, incident.excerpt) else None
        message = picked.line.strip() if test else None
        cause = incident.cause.model_copy(update={"line": picked.line, "message": message, "test": test})
        incident = incident.model_copy(update={"cause": cause, "excerpt": picked.excerpt})
    return incident


def named_culprit(incident: Incident, handling: Handling) -> CulpritNamed | None:
    """Return what a person last said about the culprit of the incident's present episode."""
    named = handling.latest(CulpritNamed)
    return named if named and named.episode == incident.relapses else None


def with_correction(handling: Handling, correction: AnyCorrection) -> Handling:
    """Add a correction, unless it would change nothing, as when a request arrives twice."""
    changes: dict[str, object] = {}
    if isinstance(correction, Assigned):
        if handling.taken_by == correction.to:
            return handling
        correction = correction.model_copy(update={"previous": handling.taken_by})
        changes = {"taken_by": correction.to, "taken_at": correction.at}
    elif isinstance(correction, Reopened):
        closing = {"closed_by": handling.closed_by, "closed_at": handling.closed_at}
        correction, changes = correction.model_copy(update=closing), dict.fromkeys(closing)
    elif (latest := handling.latest(type(correction))) and latest.model_copy(
        update={"at": correction.at}
    ) == correction:
        return handling
    if len(handling.corrections) >= MOST_CORRECTIONS:
        raise CannotAct(
            f"The incident has {MOST_CORRECTIONS} corrections, which is the most that it can hold"
        )
    return handling.model_copy(update=changes | {"corrections": (*handling.corrections, correction)})


def with_work_of(handling: Handling, merged: Handling, most_notes: int) -> Handling:
    """Add a merged incident's newest notes, and whoever had it unless somebody has this one."""
    new = [note for note in reversed(merged.notes) if note not in handling.notes]
    notes = sorted([*handling.notes, *new[: most_notes - len(handling.notes)]], key=lambda note: note.at)
    taker = handling if handling.taken_by else merged
    return handling.model_copy(
        update={"notes": tuple(notes), "taken_by": taker.taken_by, "taken_at": taker.taken_at}
    )


def without_correction(handling: Handling, index: int, by: str, now: datetime) -> Handling:
    """Mark a correction as undone, and put back what it replaced, unless that has changed again since."""
    corrections = list(handling.corrections)
    correction = corrections[index]
    if not correction.in_force:
        return handling
    corrections[index] = correction.model_copy(update={"undone_by": by, "undone_at": now})
    changes: dict[str, object] = {}
    if isinstance(correction, Assigned) and handling.taken_by == correction.to:
        changes = {"taken_by": correction.previous, "taken_at": now if correction.previous else None}
    elif isinstance(correction, Reopened) and handling.closed_at is None:
        changes = {"closed_by": correction.closed_by, "closed_at": correction.closed_at}
    return handling.model_copy(update=changes | {"corrections": tuple(corrections)})
