"""What a page says, as plain data: its rows, their print and the state of each cell."""

from dataclasses import dataclass, replace

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.errors import NotFoundError
from rollmark.paper.cells.contents import Content, State
from rollmark.paper.cells.extraction import cell_box
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.paper.rows.ocr import read_rows
from rollmark.records.sheets import PrintedPage, get_page
from rollmark.samples import Box

STRUCK_CHANCE = 0.5


@dataclass(frozen=True, slots=True)
class Row:
    box: Box  # of the cells that say whose it is
    words: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Cell:
    place: Place
    row: int  # among the transcript's
    column: int  # among its row's signature cells, each of which is for one lecture
    box: Box
    state: State
    struck: bool  # it may well be struck out
    comparable: bool  # its column is for signatures


@dataclass(frozen=True, slots=True)
class Transcript:
    rows: list[Row]  # down one list, and then down the next
    cells: list[Cell]  # column by column
    printed: PrintedPage | None  # if Rollmark printed it
    unlisted: int  # signatures in its spare rows

    @property
    def columns(self) -> int:
        """Lists side by side share theirs."""
        return 1 + max((cell.column for cell in self.cells), default=-1)


def transcribe(actor: Actor, sheet: Sheet, course: str | None) -> Transcript:
    """Without its print. Rollmark's own pages are refused unless they are of that course."""
    printed = get_page(actor.records, sheet.code.page) if sheet.code else None
    if printed:
        if course not in (None, printed.course):
            raise NotFoundError(f"This page is not one of {course}.")
        own_course(actor, printed.course)
    rows: list[Row] = []
    cells = []
    for names, (count, columns) in _lists(sheet).items():
        for n, c in enumerate(columns):
            column, comparable = sheet.columns[c], sheet.holds_signatures(c)
            for r, state in enumerate(column.states):
                struck = bool(column.held[r, Content.STRUCK] > STRUCK_CHANCE)
                box = box_of(sheet, (c, r))
                cells.append(Cell((c, r), len(rows) + r, n, box, state, struck, comparable))
        rows += (Row(box_of(sheet, (columns[0], r), names)) for r in range(count))
    return Transcript(rows, sorted(cells, key=lambda cell: cell.place), printed, sheet.unlisted)


def with_print(transcript: Transcript, sheet: Sheet) -> Transcript:
    lists = _lists(sheet).items()
    read = (words for names, (count, _) in lists for words in read_rows(sheet, names)[:count])
    rows = [Row(row.box, tuple(words)) for row, words in zip(transcript.rows, read, strict=True)]
    return replace(transcript, rows=rows)


def box_of(sheet: Sheet, place: Place, columns: tuple[int, ...] = ()) -> Box:
    """Of that cell, or of these columns of the table in its row."""
    x, y, width, height = cell_box(sheet, place)
    if columns:
        x = sheet.table.xs[min(columns)]
        width = sheet.table.xs[max(columns) + 1] - x
    return int(x), int(y), int(width), int(height)


def _lists(sheet: Sheet) -> dict[tuple[int, ...], tuple[int, list[int]]]:
    """By the columns that name them: each list's number of rows, and its signature columns."""
    lists: dict[tuple[int, ...], tuple[int, list[int]]] = {}
    for n, column in enumerate(sheet.columns):
        count, columns = lists.get(column.names, (0, []))
        lists[column.names] = max(count, len(column.states)), [*columns, n]
    return lists
