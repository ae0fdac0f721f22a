"""Makes sense of a table that Rollmark did not print: its body, and where people sign."""

from rollmark.errors import SampleError
from rollmark.paper.cells.columns import Columns
from rollmark.paper.cells.contents import Content
from rollmark.paper.cells.grid import Grid
from rollmark.paper.cells.letter_boxes import boxed_rows, filled_in, letter_boxes
from rollmark.paper.cells.lists import lists_in
from rollmark.paper.cells.sheet import Sheet, SignatureColumn
from rollmark.paper.table.finding import Table

NOT_UNDERSTOOD = (
    "This sheet's layout was not understood: {}. "
    "Mark its students yourself, or use a sheet that Rollmark prints."
)
NO_COLUMN = NOT_UNDERSTOOD.format("it is not clear which column people sign in")
UNEVEN = NOT_UNDERSTOOD.format("its lists have rows at different heights")
LEAST_SHARED = 0.55  # of the level rules of two signature columns


def lay_out(table: Table) -> Sheet:
    """Reads an upright table. Raises `SampleError` sooner than guess that nobody signed."""
    grid = Grid(table)
    header, body = grid.header_and_body()
    boxes = letter_boxes(grid)
    columns = Columns(grid, header, body, [grid.columns] if boxes else lists_in(grid, header, body))
    signed = columns.evident(besides=boxes)
    if boxes and not signed:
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
    return Sheet(table, body, found)


def _spelt_out(grid: Grid, boxes: list[int]) -> Sheet:
    rows = boxed_rows(grid, boxes)
    held = filled_in(grid.held[rows][:, boxes])
    if not held[:, Content.SIGNATURE].any():
        raise SampleError(NO_COLUMN)
    span = boxes[-1] + 1 - boxes[0]
    column = SignatureColumn(boxes[0], held, tuple(grid.columns), span, filled_in=True)
    return Sheet(grid.table, rows, [column])
