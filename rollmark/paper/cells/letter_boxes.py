"""Forms with one box for each letter, where filling in a row is how a student signs."""

import numpy as np

from rollmark.paper.cells.contents import MARKS, Chances, Content
from rollmark.paper.cells.grid import Grid

FEWEST_BOXES = 5
WIDEST_BOX = 1.7  # of a row's height
ROOM = 2.5  # in boxes
FILLED_LETTERS = 3
WALLED = 0.3  # of a row's boxes: walls so short are often missed


def letter_boxes(grid: Grid) -> list[int]:
    """The columns that are such boxes. A month's roll call has them too, but few letters."""
    narrow = [c for c in grid.columns if grid.widths[c] < WIDEST_BOX * grid.row_height]
    boxes = [c for run in grid.even_runs(narrow) if len(run) >= FEWEST_BOXES for c in run]
    if not boxes or not (grid.table.walls[:, boxes].mean(axis=1) > WALLED).any():
        return []
    held = grid.held[grid.rows[1:]][:, boxes]
    counts = np.bincount(held.argmax(axis=2).ravel(), minlength=len(Content))
    named = any(
        grid.widths[c] > 3 * grid.row_height and grid.held[grid.rows, c, Content.BLANK].mean() < 0.7
        for c in grid.columns
    )
    inked = counts.sum() - counts[Content.BLANK]
    spelt = counts[Content.WRITING] > 0.4 * inked if named else counts[MARKS].sum() <= 0.75 * inked
    # Capitals can pass for initials and "A"s, but a register has room somewhere for a name.
    return boxes if spelt or cramped(grid, boxes) == grid.columns else []


def cramped(grid: Grid, boxes: list[int]) -> list[int]:
    """The boxes, and any column beside them that has no room for a name or a signature."""
    least = ROOM * np.median(grid.widths[boxes]) if boxes else 0
    return [c for c in grid.columns if grid.widths[c] < least]


def boxed_rows(grid: Grid, boxes: list[int]) -> list[int]:
    """The rows of boxes, below any that are printed in."""
    walled = np.flatnonzero(grid.table.walls[:, boxes].mean(axis=1) > WALLED)
    rows = np.arange(walled[0], walled[-1] + 1)
    rows = rows[~grid.gaps[rows] & (grid.heights[rows] > 0.8 * np.median(grid.heights[walled]))]
    held = grid.held[rows][:, boxes]
    printed = (
        held[..., Content.PRINT].sum(axis=1)
        > 0.7 * (1 - held[..., Content.BLANK]).sum(axis=1) + 0.5
    )
    return [int(row) for row in rows[np.argmin(printed) :]]


def filled_in(held: Chances) -> Chances:
    """From (rows, boxes, contents) to each row's: signed, blank, or unsure if barely begun."""
    inked = held[..., Content.BLANK] + held[..., Content.ABSENCE] < 0.5
    written = inked & (held[..., Content.PRINT] < 0.5)  # a number's printed prefix fills no row
    kinds = np.select(
        [written.sum(axis=1) >= FILLED_LETTERS, inked.sum(axis=1) > 1],
        [Content.SIGNATURE, Content.PRINT],  # many rows of WRITING would count as signed
        Content.BLANK,
    )
    return np.asarray(np.eye(len(Content))[kinds], np.float32)
