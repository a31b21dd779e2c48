"""A branch's newest commits by its job families."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from enum import StrEnum
from functools import cache

from whyred.category import Category
from whyred.errors import BadInput
from whyred.incidents.families import family_key, family_name, shard_of
from whyred.model.base import Model
from whyred.model.incident import Ending, Incident
from whyred.model.repository import PlacedCommit
from whyred.model.result import Cause, Outcome
from whyred.oncall.questions.incidents import MOST_LIVE, HandledIncident, index_rows, with_handling
from whyred.oncall.questions.jobs import families_of, under_present_name
from whyred.oncall.questions.names import matching, typed
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.results import BriefResult, results_of, standing
from whyred.store.partitions import padded

MOST_COMMITS = 100
_MOST_ENDED_INCIDENTS = 100
# An incident that opened longer than this before the grid's first commit, and is long over, is not named.
_INCIDENT_REACH = timedelta(days=7)

RowKey = Callable[[int, str], str]


class Shade(StrEnum):
    FAILED = "failed"
    RETRIED = "retried"  # failed, then passed when run again
    PASSED = "passed"
    PARTIAL = "partial"  # some shards passed; the others have no result
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


class Cell(Model):
    """All but `outcome` is of a failure, and set only where there was one."""

    outcome: Shade
    run_id: int = 0
    job_id: int = 0  # of the first shard that failed
    cause: Cause | None = None
    incident_id: str | None = None


class Row(Model):
    family: str
    workflow: str
    failures: int  # cells that failed or were retried
    cells: tuple[Cell | None, ...]  # one for each commit; None: it did not run


class GridFilter(Model):
    job: str | None = None  # part of a name
    workflow: str | None = None
    failing: bool = False  # only families with a failure
    category: Category | None = None  # only families with a failure of this kind
    incident_id: str | None = None  # only families that it hit


class Grid(Answer):
    branch: str
    commits: tuple[PlacedCommit, ...]  # newest first
    rows: tuple[Row, ...]  # the most recently failing first, then by name
    families: int  # before filtering
    workflows: tuple[str, ...]  # before filtering
    incidents: tuple[HandledIncident, ...]  # those that the cells name
    older: int | None  # `before` for the next page


def grid(
    reader: Reader,
    branch: str | None = None,
    wanted: GridFilter | None = None,
    *,
    commits: int = 50,
    before: int | None = None,
) -> Grid:
    if not 1 <= commits <= MOST_COMMITS:
        raise BadInput(f"A grid holds 1 to {MOST_COMMITS} commits, not {commits}")
    name = reader.branch_name(branch)
    last = None if before is None else padded(before - 1)
    placed = reader.store.history(name).query(last=last, descending=True, limit=commits + 1)
    shown = placed[:commits]
    columns = [results_of(reader, commit.sha, name) for commit in shown]
    incidents = _incidents(reader, name, columns)
    rows = _rows(shown, columns, incidents, _row_keys(reader, name))
    kept = sorted(_filtered(rows, wanted or GridFilter()), key=_order)
    named = {cell.incident_id for row in kept if row.failures for cell in row.cells if cell}
    return Grid(
        repository=reader.repository,
        freshness=reader.freshness,
        branch=name,
        commits=tuple(shown),
        rows=tuple(kept),
        families=len(rows),
        workflows=tuple(sorted({row.workflow for row in rows})),
        incidents=tuple(with_handling(reader, incident) for incident in incidents if incident.id in named),
        older=shown[-1].seq if len(placed) > commits else None,
    )


def _row_keys(reader: Reader, branch: str) -> RowKey:
    """Shards share a row, and so do the names that a renamed job has had."""
    families = {family.key: family for family in families_of(reader, branch)}

    @cache
    def row_key(workflow_id: int, job: str) -> str:
        key = family_key(workflow_id, job)
        return under_present_name(families[key], families).key if key in families else key

    return row_key


def _rows(
    commits: Sequence[PlacedCommit],
    columns: Sequence[list[BriefResult]],
    incidents: Sequence[Incident],
    row_key: RowKey,
) -> list[Row]:
    cells: dict[str, list[Cell | None]] = {}
    newest: dict[str, BriefResult] = {}
    for index, (commit, results) in enumerate(zip(commits, columns, strict=True)):
        families: dict[str, list[BriefResult]] = {}
        for result in results:
            families.setdefault(row_key(result.workflow_id, result.name), []).append(result)
        present = [each for each in incidents if each.began.seq <= (commit.seq or 0) <= each.last_seen.seq]
        for family, shards in families.items():
            if family not in cells:
                cells[family], newest[family] = [None] * len(commits), shards[-1]
            cells[family][index] = _cell(shards, present)
    return [
        Row(
            family=family_name(result.workflow, result.name),
            workflow=result.workflow,
            failures=sum(1 for cell in cells[family] if cell and cell.cause),
            cells=tuple(cells[family]),
        )
        for family, result in newest.items()
    ]


def _cell(results: list[BriefResult], incidents: Sequence[Incident]) -> Cell:
    current = standing(results) if len(results) > 1 else results
    failed = [result for result in results if result.outcome is Outcome.FAILED]
    if not failed:
        return _plain_cell(_shade_without_failure(current))
    still = [result for result in current if result.outcome is Outcome.FAILED]
    shown = still or failed
    result, cause, incident = next(
        (
            (result, cause, incident.id)
            for result in shown
            for cause in result.causes
            for incident in incidents
            if _explains(incident, result, cause)
        ),
        (shown[0], next(iter(shown[0].causes), Cause()), None),
    )
    shade = Shade.FAILED if still else Shade.RETRIED
    return Cell(outcome=shade, run_id=result.run_id, job_id=result.job_id, cause=cause, incident_id=incident)


@cache
def _plain_cell(shade: Shade) -> Cell:
    """Shared, since nearly all of a grid's thousands of cells are alike."""
    return Cell(outcome=shade)


def _shade_without_failure(shards: list[BriefResult]) -> Shade:
    passed = [shard for shard in shards if shard.outcome is Outcome.PASSED]
    if not passed:
        return Shade.CANCELLED if any(each.outcome is Outcome.CANCELLED for each in shards) else Shade.SKIPPED
    shard = shard_of(passed[0].name)
    expected = shard.total if shard.total and not shard.doubtful else 0
    cancelled = len(passed) < len(shards) and any(each.outcome is Outcome.CANCELLED for each in shards)
    return Shade.PARTIAL if cancelled or len(shards) < expected else Shade.PASSED


def _explains(incident: Incident, result: BriefResult, cause: Cause) -> bool:
    if result.job not in incident.jobs:
        return False
    return cause.signature in incident.keys or cause.signature == incident.cause.signature


def _incidents(reader: Reader, branch: str, columns: Sequence[list[BriefResult]]) -> list[Incident]:
    start = min((results[0].finished_at for results in columns if results), default=None)
    if start is None:
        return []
    end = max(results[-1].finished_at for results in columns if results) + _INCIDENT_REACH
    live = reader.store.live_incidents(branch).items(limit=MOST_LIVE)
    ended = [
        row.id
        for row in index_rows(reader, start - _INCIDENT_REACH)
        if row.branch == branch
        and row.id not in live
        and row.began_at <= end
        and (row.ended_at or end) >= start
    ]
    older = filter(None, map(reader.store.incidents().get, ended[-_MOST_ENDED_INCIDENTS:]))
    return [incident for incident in (*live.values(), *older) if incident.ending is not Ending.WITHDRAWN]


def _filtered(rows: list[Row], wanted: GridFilter) -> Iterable[Row]:
    if wanted.workflow:
        workflows = matching(typed(wanted.workflow, "workflow"), {row.workflow for row in rows})
        rows = [row for row in rows if row.workflow in workflows]
    if wanted.job:
        words = typed(wanted.job, "job").casefold().split()
        rows = [row for row in rows if all(word in row.family.casefold() for word in words)]
    if wanted.failing or wanted.category or wanted.incident_id:
        rows = [row for row in rows if row.failures and any(_fits(cell, wanted) for cell in row.cells)]
    return rows


def _fits(cell: Cell | None, wanted: GridFilter) -> bool:
    if cell is None or cell.cause is None:
        return False
    return wanted.category in (None, cell.cause.category) and wanted.incident_id in (None, cell.incident_id)


def _order(row: Row) -> tuple[int, str]:
    failing = (
        (index for index, cell in enumerate(row.cells) if cell and cell.cause) if row.failures else iter(())
    )
    return next(failing, len(row.cells)), row.family.casefold()
