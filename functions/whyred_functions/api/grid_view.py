"""One page of the grid, and the letter and colour that stand for each cause on it."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

from whyred import wording
from whyred.model.result import Cause
from whyred.oncall.questions.grid import Cell, Grid, Row, Shade
from whyred.oncall.questions.incidents import HandledIncident

# Keeps a page that is all red under Lambda's limit on an answer.
MOST_CELLS = 15_000
MOST_ROWS = 500
COLOURS = 8
_LETTERS = ascii_uppercase.replace("X", "")  # too like the cross of a failure that has no letter


class GridPage(Grid):
    matching: int  # families that pass the filters
    next_offset: int | None  # `offset` for more of them


@dataclass(frozen=True)
class GridMark:
    letter: str
    colour: int
    cause: Cause
    title: str
    cells: int
    incident: HandledIncident | None
    job_id: int  # of one job that failed with it


def rows_on_a_page(commits: int) -> int:
    return min(MOST_ROWS, MOST_CELLS // max(1, commits))


def grid_page(grid: Grid, offset: int) -> GridPage:
    end = offset + rows_on_a_page(len(grid.commits))
    fields = dict(grid) | {"rows": grid.rows[offset:end]}
    return GridPage(**fields, matching=len(grid.rows), next_offset=end if end < len(grid.rows) else None)


def ever_ran(row: Row) -> bool:
    """A job that was only ever skipped or cancelled has no history to link to."""
    return any(cell and cell.outcome not in (Shade.SKIPPED, Shade.CANCELLED) for cell in row.cells)


def cause_key(cell: Cell) -> str | None:
    """Failures with no signature never match each other."""
    return cell.incident_id or (cell.cause.signature if cell.cause and not cell.cause.generic else None)


def marks(grid: Grid) -> dict[str, GridMark]:
    """By `cause_key`: open incidents, then ended ones, then other causes that show more than once."""
    keyed = [(cause_key(cell), cell) for row in grid.rows if row.failures for cell in row.cells if cell]
    counts = Counter(key for key, _ in keyed if key)
    samples = {key: (cell.cause, cell.job_id) for key, cell in reversed(keyed) if key and cell.cause}
    incidents = {incident.id: incident for incident in grid.incidents}

    def rank(key: str) -> tuple[int, int]:
        incident = incidents.get(key)
        return (bool(incident.ending), -incident.began.seq) if incident else (2, -counts[key])

    def mark(index: int, key: str) -> GridMark:
        incident, (cause, job_id) = incidents.get(key), samples[key]
        title = wording.one_line(incident.facts.title, 120) if incident else cause_title(cause)
        return GridMark(_LETTERS[index], index % COLOURS, cause, title, counts[key], incident, job_id)

    marked = sorted((key for key in samples if key in incidents or counts[key] > 1), key=rank)
    return {key: mark(index, key) for index, key in enumerate(marked[: len(_LETTERS)])}


@lru_cache(maxsize=1024)
def cause_title(cause: Cause, limit: int = 120) -> str:
    if cause.test:
        text = ": ".join(filter(None, (wording.short_test_name(cause.test), cause.message)))
    else:
        text = wording.without_workspace(cause.line or "No cause is visible")
    return wording.one_line(text, limit)
