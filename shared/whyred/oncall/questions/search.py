"""Have we seen this before, and how did it end?"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from whyred.errors import BadInput
from whyred.model.base import Model
from whyred.model.incident import Ending, IncidentKind, IncidentRef
from whyred.model.result import Cause
from whyred.oncall.facts import IncidentFacts
from whyred.oncall.questions.flakes import known_flakes
from whyred.oncall.questions.incidents import episodes_of, incidents_of_rows, index_rows, with_handlings
from whyred.oncall.questions.matching import SearchText
from whyred.oncall.questions.names import MAX_NAME, matching
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.runs import incidents_of_commit, incidents_of_pull, recent_summaries
from whyred.runners.service.report import machine_names

MOST_HITS = 200
MOST_PASTED = 20 * MAX_NAME
_MOST_EXCERPTS = 200  # an excerpt is in the incident's whole item, and not in the index
_MOST_COMMITS = 3
_MOST_MACHINES = 10
_SHORTEST_NAME = 3
_ID_OR_SHA = re.compile("[0-9a-f]{6,64}")


class SearchHit(Model):
    kind: Literal["incident", "flake", "run"]
    id: str  # an incident's id, a flake's key, or the newest run's id
    cause: Cause
    at: datetime  # when an incident began; when the others were last seen
    branch: str | None = None
    pull: int | None = None
    times: int = 1
    ending: Ending | None = None
    ended_at: datetime | None = None
    fixed_sha: str | None = None
    facts: IncidentFacts | None = None  # of an incident


class NamedThing(Model):
    """Something that the text names, as opposed to a failure that it describes."""

    kind: Literal["commit", "runner"]
    name: str  # a commit's SHA
    title: str = ""


class SearchAnswer(Answer):
    text: str
    exact: bool  # False: nothing has all the words, and these have most
    named: tuple[NamedThing, ...] = ()
    hits: tuple[SearchHit, ...]  # incidents, then flakes, then other failures; newest first
    total: int


def search(reader: Reader, text: str, *, limit: int = 20) -> SearchAnswer:
    """Look at the newest incidents and failed runs, and at all flakes."""
    if not 1 <= limit <= MOST_HITS:
        raise BadInput(f"A search gives 1 to {MOST_HITS} results, not {limit}")
    if len(text) > MOST_PASTED:
        raise BadInput(f"The text to search for is longer than {MOST_PASTED} characters")
    wanted, rows = SearchText(text), index_rows(reader)
    commits, machines = _commits_named(reader, wanted.text.lower()), _machines_named(reader, wanted.text)
    incident_ids = _incidents_found(reader, wanted, rows, commits) or _found_in_excerpts(reader, wanted, rows)
    incidents, others = list(map(_incident_hit, rows)), _flakes_and_failures(reader, rows)
    exact = [hit for hit in incidents if hit.id in incident_ids]
    exact += [hit for hit in others if wanted.finds(hit.cause)]
    hits = exact or _similar(wanted, [*incidents, *others])
    return SearchAnswer(
        repository=reader.repository,
        freshness=reader.freshness,
        text=wanted.text[:MAX_NAME],
        exact=bool(exact),
        named=(*commits, *machines),
        hits=tuple(_with_facts(reader, hits[:limit])),
        total=len(hits),
    )


def _incidents_found(
    reader: Reader, wanted: SearchText, rows: Sequence[IncidentRef], commits: Sequence[NamedThing]
) -> set[str]:
    """Find incidents by their cause or id, or by a commit, pull request or runner that they are about."""
    found = {row.id for row in rows if _begins(row.id, wanted.text) or wanted.finds(row.cause)}
    found |= {each.id for commit in commits for each in incidents_of_commit(reader, commit.name)}
    if re.fullmatch("#[0-9]{1,15}", wanted.text):
        found |= {each.id for each in incidents_of_pull(reader, int(wanted.text[1:]))}
    of_runners = [row.id for row in rows if row.kind in (IncidentKind.RUNNER, IncidentKind.WAIT)]
    stored = reader.store.incidents().get_many(of_runners[:_MOST_EXCERPTS])
    return found | {each.id for each in stored.values() if wanted.is_in([each.subject])}


def _begins(name: str, text: str) -> bool:
    return bool(_ID_OR_SHA.fullmatch(text.lower())) and name.startswith(text.lower())


def _commits_named(reader: Reader, text: str) -> list[NamedThing]:
    if not _ID_OR_SHA.fullmatch(text):
        return []
    titles = {commit.sha: commit.title for commit in reader.store.commits().query(text, limit=_MOST_COMMITS)}
    # A pull request's commit is in no branch's history.
    titles = titles or {
        each.run.sha: "" for each in recent_summaries(reader) if each.run.sha.startswith(text)
    }
    return [NamedThing(kind="commit", name=sha, title=title) for sha, title in titles.items()]


def _machines_named(reader: Reader, text: str) -> list[NamedThing]:
    # Finding the machines means reading a week's jobs, which a pasted error is not worth.
    could_be_a_name = len(text) >= _SHORTEST_NAME and len(text.split()) <= 2
    names = matching(text, machine_names(reader.store)) if could_be_a_name else []
    return [NamedThing(kind="runner", name=name) for name in names[:_MOST_MACHINES]]


def _found_in_excerpts(reader: Reader, wanted: SearchText, rows: Sequence[IncidentRef]) -> set[str]:
    incidents = incidents_of_rows(reader, rows[:_MOST_EXCERPTS])
    return {each.id for each in incidents if wanted.is_in((*each.excerpt, *each.tests))}


def _similar(wanted: SearchText, candidates: Sequence[SearchHit]) -> list[SearchHit]:
    scored = [(score, hit) for hit in candidates if (score := wanted.closeness(hit.cause))]
    return [hit for _, hit in sorted(scored, key=lambda pair: -pair[0])]


def _with_facts(reader: Reader, hits: Sequence[SearchHit]) -> Iterator[SearchHit]:
    stored = reader.store.incidents().get_many([hit.id for hit in hits if hit.kind == "incident"])
    shown = {each.id: each for each in with_handlings(reader, list(stored.values()))}
    for hit in hits:
        incident = shown.get(hit.id) if hit.kind == "incident" else None
        yield hit.model_copy(update={"facts": incident.facts, "cause": incident.cause}) if incident else hit


def _incident_hit(row: IncidentRef) -> SearchHit:
    return SearchHit(
        kind="incident",
        id=row.id,
        cause=row.cause,
        at=episodes_of(row)[0].began_at,
        branch=row.branch,
        ending=row.ending,
        ended_at=row.ended_at,
        fixed_sha=row.fixed_sha,
    )


def _flakes_and_failures(reader: Reader, incidents: Sequence[IncidentRef]) -> list[SearchHit]:
    flakes = [
        SearchHit(kind="flake", id=flake.key, cause=flake.cause, at=flake.last_seen_at, times=flake.pieces)
        for flake in sorted(known_flakes(reader), key=lambda flake: flake.last_seen_at, reverse=True)
    ]
    listed = {row.cause.signature for row in incidents} | {hit.cause.signature for hit in flakes}
    return flakes + [hit for hit in _run_failures(reader) if hit.cause.signature not in listed]


def _run_failures(reader: Reader) -> Iterator[SearchHit]:
    """Yield one hit for each cause of the recently failed runs."""
    newest: dict[str, SearchHit] = {}
    runs: dict[str, set[int]] = {}
    for summary in recent_summaries(reader):
        run = summary.run
        for found in summary.causes:
            if (signature := found.cause.signature) is None:
                continue
            runs.setdefault(signature, set()).add(run.id)
            if signature not in newest:
                newest[signature] = SearchHit(
                    kind="run",
                    id=str(run.id),
                    cause=found.cause,
                    at=run.created_at,
                    branch=run.branch,
                    pull=run.pull.number if run.pull else None,
                )
    return (hit.model_copy(update={"times": len(runs[signature])}) for signature, hit in newest.items())
