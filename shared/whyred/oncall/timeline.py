"""An incident's story as a list of events, with each episode's start and end."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from whyred.model.base import Model
from whyred.model.handling import AnyCorrection, Handling
from whyred.model.incident import Ending, Incident
from whyred.oncall.facts import IncidentFacts, Standing

EventKind = Literal[
    "last_good",
    "first_bad",
    "relapsed",
    "last_seen",
    "opened",
    "taken",
    "note",
    "ended",
    "corrected",
    "undone",
]


class Event(Model):
    at: datetime
    kind: EventKind
    sha: str | None = None
    by: str | None = None
    text: str | None = None  # of a note
    ending: Ending | None = None
    standing: Standing | None = None  # of an ending: how, and after how long
    correction: AnyCorrection | None = None
    number: int | None = None  # of the correction, for `undo`


def timeline_of(incident: Incident, handling: Handling, facts: IncidentFacts) -> tuple[Event, ...]:
    """Return the events, oldest first. Only what people added later comes after the ending."""
    results = list(_results(incident, facts))
    ending = [results.pop()] if incident.ending else []
    # A sibling of the first failure may have finished before it, and whyred may hear of it all after the end.
    opened_at = max(incident.opened_at, facts.episodes[0].began_at)
    opened = Event(at=min(opened_at, incident.ended_at or opened_at), kind="opened")
    people = list(_people(handling))
    # The sort is stable, so the order here decides between events of one moment.
    before = [each for each in people if not each.correction]
    corrections = [each for each in people if each.correction]
    return tuple(sorted([*results, opened, *before, *ending, *corrections], key=lambda event: event.at))


def _results(incident: Incident, facts: IncidentFacts) -> Iterator[Event]:
    """Yield them in the order of commits. An older commit's job may finish later, so times are held back."""
    events: list[Event] = []
    if incident.relapses and not incident.earlier:  # stored before episodes were kept
        events.append(Event(at=incident.began.at, kind="first_bad", sha=incident.began.sha))
    for episode in facts.episodes:
        is_relapse = bool(events)
        is_newest = episode is facts.episodes[-1]
        good = incident.last_good
        if is_newest and good and not (events and events[-1].sha == good.sha):
            events.append(Event(at=good.at, kind="last_good", sha=good.sha))
        events.append(
            Event(
                at=episode.began_at, kind="relapsed" if is_relapse else "first_bad", sha=episode.first_bad_sha
            )
        )
        if is_newest and incident.last_seen.at > episode.began_at:
            events.append(Event(at=incident.last_seen.at, kind="last_seen", sha=incident.last_seen.sha))
        if ended := episode.ended:
            at = episode.ended_at or incident.last_seen.at
            events.append(
                Event(
                    at=at, kind="ended", sha=ended.sha, by=ended.person, ending=episode.ending, standing=ended
                )
            )
    for place, event in enumerate(events):
        yield event.model_copy(update={"at": min(later.at for later in events[place:])})


def _people(handling: Handling) -> Iterator[Event]:
    if handling.taken_at and not any(
        each.at == handling.taken_at and each.kind == "assign" for each in handling.corrections
    ):
        yield Event(at=handling.taken_at, kind="taken", by=handling.taken_by)
    for note in handling.notes:
        yield Event(at=note.at, kind="note", by=note.by, text=note.text)
    for number, each in enumerate(handling.corrections, 1):
        yield Event(at=each.at, kind="corrected", by=each.by, correction=each, number=number)
        if each.undone_at:
            yield Event(at=each.undone_at, kind="undone", by=each.undone_by, correction=each, number=number)
