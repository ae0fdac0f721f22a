"""Filling in a copy of the lecturer's own workbook, which keeps its order, formulas and look."""

import io
from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.records.export.workbook import ONE_OR_ZERO
from rollmark.records.questions import NO_ANSWERS, Answers, Question
from rollmark.records.register import Register, RegisterRow, term_register
from rollmark.records.rosters.columns import find_columns
from rollmark.records.rosters.reading import student_sheets
from rollmark.records.rosters.rows import numbered_entries
from rollmark.records.tables import Layout, read_file
from rollmark.records.tables.dates import is_day_first, read_date
from rollmark.records.times import local


@dataclass(frozen=True, slots=True)
class Filled:
    content: bytes
    cells: int
    notes: list[str]


def fill_workbook(
    records: Records,
    course: str,
    source: Path | bytes,
    name: str | None = None,
    *,
    answers: Answers = NO_ANSWERS,
) -> Filled:
    """Writes 1 or 0 for each student under each lecture's date, adding the dates that it lacks.

    A cell that already holds something is never changed.
    """
    from openpyxl.cell.cell import MergedCell

    register = term_register(records, course)
    content, name = read_file(source, name)
    layout, *others = student_sheets(content, name, course, answers)
    if others:
        options = {each.table.sheet: each.table.sheet for each in (layout, *others)}
        raise Question("sheet", f"{name}: which sheet is to be filled in?", options)
    book = _open(content, name)
    sheet = book[layout.table.sheet]
    notes: list[str] = []
    students = _students(register, layout, answers, notes)
    cells = 0
    for lecture, column in _columns(records, register, layout, sheet, answers).items():
        for line, row in students.items():
            value = ONE_OR_ZERO.get(row.statuses[lecture])
            cell = sheet.cell(line, column)
            if value is None or isinstance(cell, MergedCell):
                continue
            if cell.value is None:
                cell.value = value
                cells += 1
            elif str(cell.value) != str(value):
                notes.append(
                    f"{cell.coordinate} was left as {cell.value}; the register has {value}."
                )
    filled = io.BytesIO()
    book.save(filled)
    return Filled(filled.getvalue(), cells, notes)


def _open(content: bytes, name: str) -> Any:
    from zipfile import BadZipFile

    from openpyxl import load_workbook

    try:
        return load_workbook(io.BytesIO(content), rich_text=True)
    except (BadZipFile, LookupError, ValueError, TypeError, OSError) as error:
        raise InputError(f"{name} cannot be filled in. Save it as .xlsx first.") from error


def _students(
    register: Register, layout: Layout, answers: Answers, notes: list[str]
) -> dict[int, RegisterRow]:
    """By their row's number in the sheet."""
    known = {row.student.email.lower(): row for row in register.rows if row.student.email}
    bare: defaultdict[str, list[RegisterRow]] = defaultdict(list)  # typed as numbers
    for row in register.rows:
        bare[row.student.id.lstrip("0").lower()].append(row)
    known |= {key: rows[0] for key, rows in bare.items() if len(rows) == 1}
    known |= {row.student.id: row for row in register.rows}
    students = {}
    for line, entry in numbered_entries(layout, find_columns(layout, answers), []):
        if found := known.get(entry.id) or known.get(entry.id.lower()):
            students[line] = found
        else:
            notes.append(f"Row {line}: {entry.id} is not in {register.course.id}.")
    if not students:
        raise InputError(
            f"{layout.table.place} lists none of the students of {register.course.id}."
        )
    listed = {row.student.id for row in students.values()}
    notes += [
        f"{row.student.id} {row.student.name} is not in the workbook."
        for row in register.rows
        if row.student.id not in listed and not row.left
    ]
    return students


def _columns(
    records: Records, register: Register, layout: Layout, sheet: Any, answers: Answers
) -> dict[int, int]:
    """For each lecture that was taken, its column from 1; a day's lectures go left to right."""
    headings = [(heading, "") for heading in layout.headings]
    day_first = is_day_first(headings, layout.table.place, answers)
    dated: defaultdict[date | None, list[int]] = defaultdict(list)
    for column, heading in enumerate(layout.headings, 1):
        dated[read_date(heading, day_first)].append(column)
    line = max(layout.first_row, 1)
    last = max(cell.column for row in sheet.iter_rows() for cell in row if cell.value is not None)
    last = max([last, *(merged.max_col for merged in sheet.merged_cells.ranges)])
    model = sheet.cell(
        line, next(at for at, heading in enumerate([*layout.headings, "?"], 1) if heading)
    )
    columns = {}
    for index, lecture in enumerate(register.lectures):
        day = local(records, lecture.starts_at).date()
        taken = any(register.totals[index])
        if dated[day] and not lecture.cancelled:
            columns[index] = dated[day].pop(0)
        elif taken:
            if not layout.first_row:
                raise InputError(f"{layout.table.place} has no row of headings to put dates in.")
            columns[index] = last = last + 1
            cell = sheet.cell(line, last, day)
            for part in ("font", "fill", "border", "alignment"):
                setattr(cell, part, copy(getattr(model, part)))
            sheet.column_dimensions[cell.column_letter].width = 12
    return columns
