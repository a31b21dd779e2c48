"""One page of the grid's rows."""

from whyred.oncall.questions.grid import Grid, Row, Shade

# Keeps a page that is all red under Lambda's limit on an answer.
MOST_CELLS = 15_000
MOST_ROWS = 500


class GridPage(Grid):
    matching: int  # jobs that pass the filters
    next_offset: int | None  # `offset` for more of them


def rows_on_a_page(commits: int) -> int:
    return min(MOST_ROWS, MOST_CELLS // max(1, commits))


def grid_page(grid: Grid, offset: int) -> GridPage:
    end = offset + rows_on_a_page(len(grid.commits))
    fields = dict(grid) | {"rows": grid.rows[offset:end]}
    return GridPage(**fields, matching=len(grid.rows), next_offset=end if end < len(grid.rows) else None)


def ever_ran(row: Row) -> bool:
    """A job that was only ever skipped or cancelled has no history to link to."""
    return any(cell and cell.outcome not in (Shade.SKIPPED, Shade.CANCELLED) for cell in row.cells)
