"""Which incidents were there, and what is the story of one?"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Literal

from whyred.category import Category
from whyred.clock import timestamp
from whyred.diagnosis.result import Failure
from whyred.errors import BadInput
from whyred.model.base import Model
from whyred.model.handling import FlakeRuling, Handling, LinePicked
from whyred.model.incident import Affected, Ending, Incident, IncidentRef, PastEpisode
from whyred.model.repository import Commit
from whyred.model.result import Cause
from whyred.oncall.corrected import corrected
from whyred.oncall.facts import IncidentFacts, Standing, incident_facts
from whyred.oncall.questions.names import Ambiguous, NothingNamed, matching, nearest_names, typed
from whyred.oncall.questions.reader import Answer, Reader, newest_first
from whyred.oncall.timeline import Event, timeline_of
from whyred.store.partitions import padded
from whyred.wording import incident_title

MOST_LIVE = 500
MOST_LISTED = 200
MOST_INDEX_ROWS = 2000
MOST_EARLIER = 5
MOST_CAUSES = 30
# A filter on jobs needs each candidate's whole item.
_MOST_OPENED_FOR_A_PAGE = 300
_CURSOR = re.compile(r"[0-9TZ:-]{20}_[\w.-]{1,100}", re.ASCII)

State = Literal["all", "open", "ended", "fixed", "removed", "disabled", "stale", "closed", "withdrawn"]


class HandledIncident(Incident):
    """An incident as people see it: with their corrections applied, and the facts that are shown."""

    handling: Handling = Handling()  # without a snooze that has expired
    facts: IncidentFacts

    @property
    def worst_first(self) -> list[Affected]:
        """How each job stands, in the order of `facts.jobs`."""
        by_name = {each.family: each for each in self.affected}
        return [by_name[name] for name in self.facts.jobs if name in by_name]

    def relapse_after(self, sha: str | None) -> Standing | None:
        """Return how this commit ended an episode, if the incident came back afterwards."""
        endings = (episode.ended for episode in self.facts.episodes[:-1])
        return next((each for each in endings if each and sha and each.sha == sha), None)


class IncidentFilter(Model):
    state: State = "all"  # withdrawn ones never were incidents, so only "withdrawn" lists them
    branch: str | None = None
    category: Category | None = None
    job: str | None = None  # part of a name
    since: datetime | None = None  # opened at or after


class IncidentList(Answer):
    incidents: tuple[HandledIncident, ...]  # newest first
    next_cursor: str | None = None  # there may be more, even after a short page


class KeyedCause(Model):
    key: str
    cause: Cause


class IncidentStory(Answer):
    incident: HandledIncident
    timeline: tuple[Event, ...]  # oldest first
    commits: dict[str, Commit]  # those that the timeline names, by SHA
    failure: Failure | None  # in the log of `incident.sample`, with line numbers, while that is kept
    is_followed: bool  # it is open or ended lately, so it can still be merged, split or reopened
    picked: LinePicked | None  # the line that a person picked, in place of `failure`
    ruling: FlakeRuling | None  # what a person said about its test being flaky
    causes: tuple[KeyedCause, ...]  # the first few, if it has several and is still followed
    earlier: tuple[IncidentRef, ...]  # incidents with the same signature, newest first
    earlier_facts: dict[str, IncidentFacts]  # of those, by id


def open_incidents(reader: Reader, branch: str) -> list[Incident]:
    return [each for each in reader.store.live_incidents(branch).query(limit=MOST_LIVE) if not each.ending]


def with_handling(reader: Reader, incident: Incident) -> HandledIncident:
    return as_seen(incident, reader.store.handling().get(incident.id), reader.now)


def with_handlings(reader: Reader, incidents: Sequence[Incident]) -> list[HandledIncident]:
    handlings = reader.store.handling().get_many([incident.id for incident in incidents])
    return [as_seen(incident, handlings.get(incident.id), reader.now) for incident in incidents]


def incidents_of_rows(reader: Reader, rows: Iterable[IncidentRef]) -> list[HandledIncident]:
    ids = [row.id for row in rows]
    stored = reader.store.incidents().get_many(ids)
    return with_handlings(reader, [stored[each] for each in ids if each in stored])


def as_seen(incident: Incident, handling: Handling | None, now: datetime) -> HandledIncident:
    handling = handling or Handling()
    if handling.snoozed_until and handling.snoozed_until <= now:
        handling = handling.model_copy(update={"snoozed_until": None, "snoozed_by": None})
    added = {"handling": handling, "facts": incident_facts(incident, handling, now)}
    return HandledIncident(**vars(corrected(incident, handling)) | added)


def index_rows(
    reader: Reader, since: datetime | None = None, most: int = MOST_INDEX_ROWS
) -> list[IncidentRef]:
    """Return the rows of the index of incidents, newest first, without the withdrawn ones."""
    rows = newest_first(reader.store.incident_index(), most=most, first=timestamp(since) if since else None)
    return [row for _, row in rows if row.ending is not Ending.WITHDRAWN]


def episodes_of(row: IncidentRef) -> list[PastEpisode | IncidentRef]:
    """Return an incident's episodes, oldest first. The row's own fields describe its newest episode."""
    return [*row.earlier, row]


def list_incidents(
    reader: Reader, wanted: IncidentFilter | None = None, *, limit: int = 20, cursor: str | None = None
) -> IncidentList:
    if not 1 <= limit <= MOST_LISTED:
        raise BadInput(f"A page holds 1 to {MOST_LISTED} incidents, not {limit}")
    if cursor and not _CURSOR.fullmatch(cursor):
        raise BadInput("That cursor is not one that a list of incidents gave")
    wanted = wanted or IncidentFilter()
    if wanted.branch:
        wanted = wanted.model_copy(update={"branch": reader.branch_name(wanted.branch)})
    candidates = _open_candidates if wanted.state == "open" else _indexed_candidates
    found: list[Incident] = []
    passed, more, opened, seen = None, False, 0, 0
    for key, incident in candidates(reader, wanted, cursor.replace("_", "#", 1) if cursor else None):
        fits = incident and (not wanted.job or matching(typed(wanted.job, "job"), incident.jobs))
        opened, seen = opened + (incident is not None), seen + 1
        if (
            more := (fits and len(found) == limit)
            or opened > _MOST_OPENED_FOR_A_PAGE
            or seen > MOST_INDEX_ROWS
        ):
            break
        found += [incident] if incident and fits else []
        passed = key
    return IncidentList(
        repository=reader.repository,
        freshness=reader.freshness,
        incidents=tuple(with_handlings(reader, found)),
        next_cursor=passed.replace("#", "_", 1) if more and passed else None,
    )


def find_incident(reader: Reader, text: str) -> Incident:
    """Find an incident by its id, the start of that, or its page on the dashboard."""
    prefix = (
        typed(text, "incident id").partition("?")[0].rstrip("/").rpartition("/")[2].lstrip("#").lower()[:100]
    )
    found = reader.store.incidents().items(prefix, limit=11) if prefix else {}
    if prefix in found or len(found) == 1:
        return found.get(prefix) or next(iter(found.values()))
    if found:
        choices = (f"{each.id}  {incident_title(each, 66)}" for each in found.values())
        raise Ambiguous(f"More than one incident begins with {prefix!r}", choices)
    recent = [row.id for row in index_rows(reader, most=MOST_LISTED)]
    raise NothingNamed(f"No incident begins with {prefix or text!r}", nearest_names(prefix, recent))


def incident_story(reader: Reader, text: str) -> IncidentStory:
    incident = with_handling(reader, find_incident(reader, text))
    timeline = timeline_of(incident, incident.handling, incident.facts)
    shas = {event.sha for event in timeline if event.sha}
    commits = reader.store.commits().get_many(f"{sha}#{incident.branch}" for sha in sorted(shas))
    diagnosis = reader.store.diagnoses().get(padded(incident.sample.job_id))
    earlier = tuple(islice(_earlier(reader, incident), MOST_EARLIER))
    picked = incident.handling.latest(LinePicked)
    ruled = reader.store.flake_rulings().get(incident.cause.test) if incident.cause.test else None
    return IncidentStory(
        repository=reader.repository,
        freshness=reader.freshness,
        incident=incident,
        timeline=timeline,
        commits={commit.sha: commit for commit in commits.values()},
        failure=diagnosis.failure(incident.cause.signature) if diagnosis and not picked else None,
        is_followed=not incident.ending
        or reader.store.live_incidents(incident.branch).get(incident.id) is not None,
        picked=picked,
        ruling=ruled.current if ruled else None,
        causes=tuple(causes_of(reader, incident)) if len(incident.keys) > 1 else (),
        earlier=earlier,
        earlier_facts={each.id: each.facts for each in incidents_of_rows(reader, earlier)},
    )


def causes_of(reader: Reader, incident: Incident, most: int = MOST_CAUSES) -> list[KeyedCause]:
    states = reader.store.cause_states(incident.branch).get_many(incident.keys[:most]).values()
    return [KeyedCause(key=each.key, cause=each.episodes[-1].cause) for each in states if each.episodes]


def _passes(wanted: IncidentFilter, row: Incident | IncidentRef) -> bool:
    if wanted.branch not in (None, row.branch) or wanted.category not in (None, row.cause.category):
        return False
    if row.ending is Ending.WITHDRAWN:
        return wanted.state == "withdrawn"
    return wanted.state in ("all", *(("ended", row.ending) if row.ending else ("open",)))


def _open_candidates(
    reader: Reader, wanted: IncidentFilter, before: str | None
) -> Iterable[tuple[str, Incident | None]]:
    """Read the open incidents from their branches: one can be older than the part of the index we read."""
    keyed = {
        f"{timestamp(incident.opened_at)}#{incident.id}": incident
        for branch in reader.branch_names(wanted.branch)
        for incident in open_incidents(reader, branch)
        if _passes(wanted, incident) and (wanted.since is None or incident.opened_at >= wanted.since)
    }
    return [(key, keyed[key]) for key in sorted(keyed, reverse=True) if before is None or key < before]


def _indexed_candidates(
    reader: Reader, wanted: IncidentFilter, before: str | None
) -> Iterable[tuple[str, Incident | None]]:
    first = timestamp(wanted.since) if wanted.since else None
    rows = newest_first(reader.store.incident_index(), most=MOST_INDEX_ROWS + 1, first=first, before=before)
    for key, row in rows:
        yield key, reader.store.incidents().get(row.id) if _passes(wanted, row) else None


def _earlier(reader: Reader, incident: Incident) -> Iterator[IncidentRef]:
    if incident.cause.signature is None or incident.cause.generic:
        return
    for row in index_rows(reader, most=MOST_INDEX_ROWS // 2):
        if (
            row.cause.signature in incident.keys
            and row.id != incident.id
            and row.began_at <= incident.began.at
        ):
            yield row
