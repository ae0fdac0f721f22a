"""Makes sense of a table that Rollmark did not print: its body, and where people sign."""

import numpy as np

from rollmark.errors import SampleError
from rollmark.paper.cells.columns import Columns
from rollmark.paper.cells.contents import Content
from rollmark.paper.cells.grid import Grid
from rollmark.paper.cells.leftovers import list_goes_on, written_elsewhere
from rollmark.paper.cells.letter_boxes import boxed_rows, cramped, filled_in, letter_boxes
from rollmark.paper.cells.lists import lists_in
from rollmark.paper.cells.sheet import Sheet, SignatureColumn
from rollmark.paper.table.finding import Table

NOT_UNDERSTOOD = (
    "This sheet's layout was not understood: {}. "
    "Mark its students yourself, or use a sheet that Rollmark prints."
)
NO_COLUMN = NOT_UNDERSTOOD.format("it is not clear which column people sign in")
UNEVEN = NOT_UNDERSTOOD.format("its lists have rows at different heights")
WRITTEN_ELSEWHERE = NOT_UNDERSTOOD.format("it has handwriting, but none where people should sign")
CUT_SHORT = NOT_UNDERSTOOD.format("its list goes on where no ruled rows could be made out")
TWO_ROWS = 1.8  # a row of boxes that is so many times the usual height has lost a rule
LEAST_SHARED = 0.55  # of the level rules of two signature columns


def lay_out(table: Table) -> Sheet:
    """Reads an upright table. Raises `SampleError` sooner than guess that nobody signed."""
    sheet = _as_it_stands(table)
    return _as_it_stands(table.turned().turned()) if _filled_from_below(sheet) else sheet


def _filled_from_below(sheet: Sheet) -> bool:
    """Lone capitals hardly show which way is up, but people fill a blank form from the top."""
    column, walls = sheet.columns[0], sheet.table.xs
    all_boxes = walls[column.place + column.span] - walls[column.place] > 0.8 * np.ptp(walls)
    filled = column.held[:, Content.SIGNATURE] > 0
    return bool(column.span > 1 and all_boxes and filled.argmax() > filled[::-1].argmax() + 1)


def _as_it_stands(table: Table) -> Sheet:
    grid = Grid(table)
    header, body = grid.header_and_body()
    boxes = letter_boxes(grid)
    columns = Columns(grid, header, body, [grid.columns] if boxes else lists_in(grid, header, body))
    signed = columns.evident(besides=cramped(grid, boxes))
    if boxes and not columns.beyond_doubt(signed):
        return _spelt_out(grid, boxes)
    written = [] if signed else columns.written_in()
    places = signed or written or columns.unsigned()
    if not places:
        raise SampleError(NO_COLUMN)
    found = []
    for place in places:
        rows, names = grid.rows_of(place, body), columns.names_for(place, places)
        floors = table.floors[rows][:, [places[0], place]]
        if not rows or floors.any(axis=1).sum() * LEAST_SHARED > floors.all(axis=1).sum():
            raise SampleError(UNEVEN)
        held = grid.held[rows, place]
        if written:
            held[:, Content.SIGNATURE] += held[:, Content.WRITING]
            held[:, Content.WRITING] = 0
            names = tuple(sorted([place, *names]))
        found.append(SignatureColumn(place, held, names, filled_in=bool(written)))
    if list_goes_on(grid, body, places):
        raise SampleError(CUT_SHORT)
    signed_in = any({"signed", "unsure"} & set(column.states) for column in found)
    if not signed_in and written_elsewhere(grid, body, places):
        raise SampleError(WRITTEN_ELSEWHERE)
    return Sheet(table, body, found)


def _spelt_out(grid: Grid, boxes: list[int]) -> Sheet:
    rows = boxed_rows(grid, boxes)
    held = filled_in(grid.held[rows][:, boxes])
    if not held[:, Content.SIGNATURE].any():
        raise SampleError(NO_COLUMN)
    if grid.heights[rows].max() > TWO_ROWS * grid.row_height:
        raise SampleError(CUT_SHORT)
    span = boxes[-1] + 1 - boxes[0]
    column = SignatureColumn(boxes[0], held, tuple(grid.columns), span, filled_in=True)
    return Sheet(grid.table, rows, [column])
