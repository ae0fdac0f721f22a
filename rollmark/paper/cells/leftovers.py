"""What a reading leaves unexplained. Whoever signed there would be absent, with no word said."""

from typing import Literal

from rollmark.paper.cells.contents import Content
from rollmark.paper.cells.grid import Grid

BY_HAND = [Content.SIGNATURE, Content.WRITING, Content.PRESENT]
SURELY = 0.8
# So many rows that look like the list's are more than its headings, or than its totals.
ROWS_ABOVE, ROWS_BELOW = 3, 2


def list_goes_on(grid: Grid, body: list[int], signed: list[int]) -> bool:
    """Whether the rows above or below the body have print in just the columns that it has."""
    printed = grid.held[body, :, Content.PRINT].mean(axis=0)
    listed = [c for c in grid.columns if printed[c] > SURELY]

    def entries(row: int, way: Literal[-1, 1], count: int) -> bool:
        found = grid.beyond(row, way, count)[..., Content.PRINT] > 0.5
        return bool(len(found) == count and found[:, listed].all() and not found[:, signed].any())

    return bool(listed) and (entries(body[0], -1, ROWS_ABOVE) or entries(body[-1], 1, ROWS_BELOW))


def written_elsewhere(grid: Grid, body: list[int], signed: list[int]) -> bool:
    """Whether the table has handwriting that neither a heading nor the lecturer accounts for."""
    written = grid.held[..., BY_HAND].sum(axis=2) > SURELY
    printed = grid.held[body, :, Content.PRINT].mean(axis=0)
    others = [c for c in grid.columns if c not in signed and printed[c] < 0.5]
    outside = [row for row in grid.rows if row not in body]
    # The lecturer signs in a box that has walls of its own.
    walls = grid.table.walls
    alike = (walls == (walls[body].mean(axis=0) > 0.5)).all(axis=1)
    alike[body] = False
    return bool(
        written[body][:, others].any()
        or (grid.held[alike][:, signed, Content.SIGNATURE] > SURELY).any()
        or (written[outside][:, grid.columns].mean(axis=1) > 0.5).sum() >= ROWS_ABOVE
    )
