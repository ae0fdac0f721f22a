"""The cells of XLSX, XLS and ODS workbooks, as text."""

import io
import re
from collections.abc import Mapping
from datetime import datetime, time, timedelta
from itertools import pairwise
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from rollmark.errors import InputError
from rollmark.importing.tables.limits import MAX_CELLS, check_size
from rollmark.importing.tables.padded_numbers import padded_numbers
from rollmark.importing.tables.parts import cell_position, merged_in_ods
from rollmark.importing.tables.text import clean

# A cell with content beyond column Z or row 9,999.
_FAR_CELL = re.compile(rb'c r="([A-Z]{2,3}\d{1,7}|[A-Z]\d{5,7})"[^>/]*>')


def workbook_rows(
    content: bytes, members: Mapping[str, bytes], name: str
) -> dict[str, list[list[str]]]:
    _refuse_far_cells(members, name)
    # Finding merged cells reads each sheet again.
    merges = not members or any(b"mergeCell " in xml for xml in members.values())
    sheets, merged = {}, {}
    cells = 0
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                last_row, last_column = sheet.end or (0, 0)
                check_size(name, last_row + 1, last_column + 1)
                cells += (last_row + 1) * (last_column + 1)
                check_size(name, 1, min(cells, MAX_CELLS + 1))
                rows = sheet.to_python(skip_empty_area=False)
                sheets[about.name] = [list(map(_text, row)) for row in rows]
                merged[about.name] = (merges and sheet.merged_cell_ranges) or []
        merged |= merged_in_ods(members) if "content.xml" in members else {}
        for title, row, column, shown in padded_numbers(content, members):
            if title in sheets and sheets[title][row][column].isdecimal():
                sheets[title][row][column] = shown
    except PasswordError as error:
        raise InputError(f"{name} has a password. Save a copy without one.") from error
    except (CalamineError, ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name} is not a spreadsheet that can be read: {error}.") from error
    for title, ranges in merged.items():
        for (top, left), (bottom, right) in ranges:
            if left == right and title in sheets:
                _fill_down(sheets[title][top : bottom + 1], left)
    return sheets


def _fill_down(rows: list[list[str]], column: int) -> None:
    """A group or a date merged over several rows belongs to each of them."""
    for above, row in pairwise(rows):
        if column >= len(row) or row[column]:
            return
        row[column] = above[column]


def _refuse_far_cells(members: Mapping[str, bytes], name: str) -> None:
    """Calamine fills in the rectangle between the outermost cells, at any cost in memory."""
    for member, xml in members.items():
        if "worksheets/" in member and (far := _FAR_CELL.findall(xml)):
            rows, columns = zip(*(cell_position(cell.decode()) for cell in far), strict=True)
            check_size(name, max(rows) + 1, max(columns) + 1)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return clean(cell)
    if isinstance(cell, float):
        if abs(cell) >= 1e15:  # a spreadsheet keeps 15 digits, and reads the id 21E104 as a power
            return f"{cell:.2E}"
        return str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    if isinstance(cell, time):  # stored as a fraction of a day, so 9:00 may be 8:59:59.999
        return _text(timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second))
    if isinstance(cell, datetime):
        return f"{cell + timedelta(seconds=30):%Y-%m-%d %H:%M}"
    return str(cell)
