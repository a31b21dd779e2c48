"""Which jobs failed on which of a branch's commits, and with what causes?"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from string import ascii_uppercase

from whyred.category import Category
from whyred.errors import BadInput
from whyred.incidents.families import family_key, family_name
from whyred.model.base import Model
from whyred.model.family import Family
from whyred.model.incident import Ending, Incident
from whyred.model.repository import PlacedCommit
from whyred.model.result import Cause, Outcome
from whyred.oncall.questions.grid_cells import Cell, CellCause, CellEvidence, Shade, cell_of
from whyred.oncall.questions.incidents import (
    MOST_LIVE,
    HandledIncident,
    episodes_of,
    index_rows,
    with_handlings,
)
from whyred.oncall.questions.jobs import families_of, under_present_name
from whyred.oncall.questions.names import matching, typed
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.results import BriefResult, results_of
from whyred.store.partitions import padded

__all__ = ["MOST_COMMITS", "Cell", "Grid", "GridCause", "GridFilter", "Row", "Shade", "grid"]

MOST_COMMITS = 100
_MOST_ENDED_INCIDENTS = 100
_MOST_TROUBLED_JOBS = 2000
# An incident that opened longer than this before the grid's first commit, and is long over, is not named.
_INCIDENT_REACH = timedelta(days=7)
_LETTERS = ascii_uppercase.replace("X", "")  # too like the cross of a failure that has no letter

Column = list[BriefResult]


class Row(Model):
    family: str
    workflow: str
    failures: int  # cells with a failure, even one that was allowed or passed on a re-run
    cells: tuple[Cell | None, ...]  # one for each commit; None: it did not run
    other_names: tuple[str, ...] = ()  # of its shards, and those that it had before a rename


class GridCause(Model):
    """An entry of the legend: an incident, or another cause that is flaky or shows more than once."""

    key: str  # the incident's id, or the cause's signature
    letter: str
    cause: Cause
    cells: int
    job_id: int  # of one job that failed with it
    incident_id: str | None = None
    is_flaky: bool = False


class GridFilter(Model):
    job: str | None = None  # part of a name
    workflow: str | None = None
    failing: bool = False  # only jobs with a failure
    category: Category | None = None  # only jobs with a failure of this kind
    incident_id: str | None = None  # only jobs that it hit
    signature: str | None = None  # only jobs that failed with this cause


class Grid(Answer):
    branch: str
    commits: tuple[PlacedCommit, ...]  # newest first
    rows: tuple[Row, ...]  # the most recently failing first, then by name
    families: int  # before filtering
    workflows: tuple[str, ...]  # before filtering
    causes: tuple[GridCause, ...] = ()  # those in `rows`; letters are given out before filtering
    incidents: tuple[HandledIncident, ...]  # those that the cells name
    older: int | None  # `before` for the next page
    newest: int | None = None  # `before` for the newest commits; None if these are the newest


def grid(
    reader: Reader,
    branch: str | None = None,
    wanted: GridFilter | None = None,
    *,
    commits: int = 50,
    before: int | None = None,
) -> Grid:
    """Without `before`, show the newest commits, or those of the incident that is asked for."""
    if not 1 <= commits <= MOST_COMMITS:
        raise BadInput(f"A grid holds 1 to {MOST_COMMITS} commits, not {commits}")
    wanted = wanted or GridFilter()
    asked_for = reader.store.incidents().get(wanted.incident_id[:100]) if wanted.incident_id else None
    name = reader.branch_name(branch or (asked_for.branch if asked_for else None))
    head = reader.branches[name].head_seq if name in reader.branches else 0
    if before is None and asked_for:
        before = _page_showing(asked_for, head, commits)
    last = None if before is None else padded(before - 1)
    placed = reader.store.history(name).query(last=last, descending=True, limit=commits + 1)
    shown = placed[:commits]
    columns = [results_of(reader, commit.sha, name) for commit in shown]
    incidents = _incidents(reader, name, columns, asked_for)
    rows = sorted(_rows(reader, name, shown, columns, incidents), key=_order)
    kept = _filtered(rows, wanted)
    visible = {each.key for each in _cell_causes(kept)}
    return Grid(
        repository=reader.repository,
        freshness=reader.freshness,
        branch=name,
        commits=tuple(shown),
        rows=tuple(kept),
        families=len(rows),
        workflows=tuple(sorted({row.workflow for row in rows})),
        causes=tuple(each for each in _legend(reader, rows, incidents) if each.key in visible),
        incidents=tuple(with_handlings(reader, [each for each in incidents if each.id in visible])),
        older=shown[-1].seq if len(placed) > commits else None,
        newest=head + 1 if before is not None and before <= head else None,
    )


def _page_showing(incident: Incident, head: int, commits: int) -> int | None:
    """Return `before` for a page with the incident's last failure, or None if the newest page has it."""
    last_failure = incident.last_seen.seq
    return None if head - last_failure < commits else last_failure + 1 + commits // 5


def _rows(
    reader: Reader,
    branch: str,
    commits: Sequence[PlacedCommit],
    columns: Sequence[Column],
    incidents: Sequence[Incident],
) -> list[Row]:
    families = {family.key: family for family in families_of(reader, branch)}
    by_job = _results_by_job(columns, families)
    failed = [each for column in columns for each in column if each.outcome is Outcome.FAILED]
    summaries = reader.store.summaries().get_many({padded(each.run_id, each.attempt) for each in failed})
    tolerated = {(each.run.id, each.attempt) for each in summaries.values() if each.tolerated}
    troubled = reader.store.troubles(branch).items(limit=_MOST_TROUBLED_JOBS).keys() & by_job.keys()
    states = reader.store.family_states(branch).get_many(
        troubled | _results_by_job([failed], families).keys()
    )
    present = [
        [each for each in incidents if each.began.seq <= (commit.seq or 0) <= each.last_seen.seq]
        for commit in commits
    ]
    rows = []
    for key, by_column in by_job.items():
        evidence = CellEvidence(tolerated, states[key].spans if key in states else ())
        cells = tuple(
            cell_of(by_column[index], commit.seq or 0, present[index], evidence)
            if index in by_column
            else None
            for index, commit in enumerate(commits)
        )
        newest = by_column[min(by_column)][-1]
        family = families.get(key)
        name = family.name if family and family.shards else family_name(newest.workflow, newest.name)
        names = {each.job for results in by_column.values() for each in results}
        names |= {families[each].name for each in (family.lineage if family else ()) if each in families}
        rows.append(
            Row(
                family=name,
                workflow=newest.workflow,
                failures=sum(1 for cell in cells if cell and cell.causes),
                cells=cells,
                other_names=tuple(sorted(names - {name})),
            )
        )
    return rows


def _results_by_job(
    columns: Sequence[Column], families: Mapping[str, Family]
) -> dict[str, dict[int, Column]]:
    """Group results by row and column. Shards share a row, and so do the names that a job has had."""
    row_keys: dict[tuple[int, str], str] = {}
    by_job: dict[str, dict[int, Column]] = {}
    for index, results in enumerate(columns):
        for result in results:
            if (job := (result.workflow_id, result.name)) not in row_keys:
                key = family_key(*job)
                row_keys[job] = under_present_name(families[key], families).key if key in families else key
            by_job.setdefault(row_keys[job], {}).setdefault(index, []).append(result)
    return by_job


def _incidents(
    reader: Reader, branch: str, columns: Sequence[Column], asked_for: Incident | None
) -> list[Incident]:
    start = min((results[0].finished_at for results in columns if results), default=None)
    if start is None:
        return []
    end = max(results[-1].finished_at for results in columns if results) + _INCIDENT_REACH
    found = reader.store.live_incidents(branch).items(limit=MOST_LIVE)
    ended = [
        row.id
        for row in index_rows(reader, start - _INCIDENT_REACH)
        if row.branch == branch
        and row.id not in found
        and episodes_of(row)[0].began_at <= end
        and (row.ended_at or end) >= start
    ]
    found |= reader.store.incidents().get_many(ended[-_MOST_ENDED_INCIDENTS:])
    found |= {asked_for.id: asked_for} if asked_for else {}
    return [incident for incident in found.values() if incident.ending is not Ending.WITHDRAWN]


def _cell_causes(rows: Iterable[Row]) -> list[CellCause]:
    return [each for row in rows if row.failures for cell in row.cells if cell for each in cell.causes]


def _legend(reader: Reader, rows: Sequence[Row], incidents: Sequence[Incident]) -> list[GridCause]:
    """Give letters to open incidents, then to ended ones, then to the other causes, commonest first."""
    keyed = [(each.key, each) for each in _cell_causes(rows) if each.key]
    counts, samples = Counter(key for key, _ in keyed), dict(reversed(keyed))
    by_id = {incident.id: incident for incident in incidents}
    flakes = reader.store.flakes().get_many(samples.keys() - by_id.keys())
    flaky = {key for key, flake in flakes.items() if flake.is_flaky}

    def rank(key: str) -> tuple[int, int, str]:
        incident = by_id.get(key)
        return (bool(incident.ending), -incident.began.seq, key) if incident else (2, -counts[key], key)

    lettered = sorted((key for key in samples if key in by_id or key in flaky or counts[key] > 1), key=rank)
    return [
        GridCause(
            key=key,
            letter=letter,
            cause=samples[key].cause,
            cells=counts[key],
            job_id=samples[key].job_id,
            incident_id=samples[key].incident_id,
            is_flaky=key in flaky,
        )
        for key, letter in zip(lettered, _LETTERS, strict=False)
    ]


def _filtered(rows: list[Row], wanted: GridFilter) -> list[Row]:
    if wanted.workflow:
        workflows = matching(typed(wanted.workflow, "workflow"), {row.workflow for row in rows})
        rows = [row for row in rows if row.workflow in workflows]
    if wanted.job:
        words = typed(wanted.job, "job").casefold().split()
        rows = [row for row in rows if _is_named(row, words)]
    if wanted.failing or wanted.category or wanted.incident_id or wanted.signature:
        rows = [row for row in rows if any(_fits(each, wanted) for each in _cell_causes([row]))]
    return rows


def _is_named(row: Row, words: Sequence[str]) -> bool:
    return any(all(word in name.casefold() for word in words) for name in (row.family, *row.other_names))


def _fits(found: CellCause, wanted: GridFilter) -> bool:
    return (
        wanted.category in (None, found.cause.category)
        and wanted.incident_id in (None, found.incident_id)
        and wanted.signature in (None, found.cause.signature)
    )


def _order(row: Row) -> tuple[int, str]:
    failing = (index for index, cell in enumerate(row.cells if row.failures else ()) if cell and cell.causes)
    return next(failing, len(row.cells)), row.family.casefold()
