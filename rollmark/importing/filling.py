"""Filling in a copy of the lecturer's own workbook, which keeps its order, formulas and look."""

import io
import re
from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from rollmark.accounts.actor import Actor
from rollmark.errors import InputError
from rollmark.importing.questions import NO_ANSWERS, Answers, Question
from rollmark.importing.rosters.columns import find_columns
from rollmark.importing.rosters.reading import student_sheets
from rollmark.importing.rosters.rows import numbered_entries
from rollmark.importing.tables import Layout, read_file
from rollmark.importing.tables.dates import ORDERS, read_date
from rollmark.records.database import Records
from rollmark.records.times import local
from rollmark.reports.actions import show_register
from rollmark.reports.register import Register, RegisterRow
from rollmark.reports.workbook import ONE_OR_ZERO

_NUMBERED = re.compile(
    r"(?i)(?:(?P<week>week|wk|w|woche|semaine|semana)|lecture|lect?|l|session|class|day)?"
    r"[ .#-]*(?P<number>\d{1,3})"
)


@dataclass(frozen=True, slots=True)
class Filled:
    content: bytes
    cells: int
    notes: list[str]


def fill_workbook(
    actor: Actor,
    course: str,
    source: Path | bytes,
    name: str | None = None,
    *,
    answers: Answers = NO_ANSWERS,
) -> Filled:
    """The filled-in copy, to hand over. It is audited as an export."""
    filled = preview_filling(actor, course, source, name, answers=answers)
    actor.audit("exported the register", course, detail="into their own workbook")
    return filled


def preview_filling(
    actor: Actor,
    course: str,
    source: Path | bytes,
    name: str | None = None,
    *,
    answers: Answers = NO_ANSWERS,
) -> Filled:
    """Writes 1 or 0 for each student under each lecture's date or number, adding any it lacks.

    A cell that already holds something is never changed.
    """
    from openpyxl.cell.cell import MergedCell

    records, register = actor.records, show_register(actor, course)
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
    for line, entry in numbered_entries(layout, find_columns(layout, answers, names=False), []):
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
    """For each lecture that has a column, that column from 1. One that was taken is given one."""
    days = {
        index: local(records, lecture.starts_at).date()
        for index, lecture in enumerate(register.lectures)
        if not lecture.cancelled
    }
    columns = _dated(layout, days, answers) or _numbered(layout, days)
    last = max(cell.column for row in sheet.iter_rows() for cell in row if cell.value is not None)
    last = max([last, *(merged.max_col for merged in sheet.merged_cells.ranges)])
    for index, day in days.items():
        if index not in columns and any(register.totals[index]):
            columns[index] = last = last + 1
            _add_heading(sheet, layout, last, day)
    return dict(sorted(columns.items()))


def _dated(layout: Layout, days: dict[int, date], answers: Answers) -> dict[int, int]:
    """A day's lectures go left to right. The lectures settle a missing year, and 05/10."""
    years = sorted({day.year for day in days.values()})

    def reading(day_first: bool) -> dict[int, int]:
        headed: defaultdict[date | None, list[int]] = defaultdict(list)
        for column, heading in enumerate(layout.headings, 1):
            for day in {read_date(each, day_first) for each in _with_year(heading, years)}:
                headed[day].append(column)
        return {index: headed[day].pop(0) for index, day in days.items() if headed[day]}

    readings = {order: reading(order == "day-first") for order in ORDERS}
    if answers.get("dates") in ORDERS:
        return readings[answers["dates"]]
    first, second = readings.values()
    if len(first) == len(second) and first != second:
        question = f"{layout.table.place}: do its dates have the day or the month first?"
        raise Question("dates", question, {order: order for order in ORDERS})
    return max(first, second, key=len)


def _with_year(heading: str, years: list[int]) -> list[str]:
    if short := re.fullmatch(r"(\d\d?([-/.])\d\d?)\.?", heading):
        return [f"{short[1]}{short[2]}{year}" for year in years]
    if len(re.findall(r"\d+", heading)) == 1 and not _NUMBERED.fullmatch(heading):
        return [f"{heading} {year}" for year in years]
    return [heading]


def _numbered(layout: Layout, days: dict[int, date]) -> dict[int, int]:
    """Columns such as "L3" count the lectures held; "Week 3", the weeks from the first one's."""
    found = {
        int(match["number"]): (column, bool(match["week"]))
        for column, heading in enumerate(layout.headings, 1)
        if (match := _NUMBERED.fullmatch(heading))
    }
    numbers = {index: number for number, index in enumerate(days, 1)}
    if days and any(is_week for _, is_week in found.values()):
        first = min(days.values())
        numbers = {
            index: ((day - first).days + first.weekday()) // 7 + 1 for index, day in days.items()
        }
        if len(set(numbers.values())) < len(numbers):
            raise InputError(
                f"{layout.table.place} has a column a week, but some weeks have several "
                "lectures. Head its columns with dates or lecture numbers."
            )
    return {index: found[number][0] for index, number in numbers.items() if number in found}


def _add_heading(sheet: Any, layout: Layout, column: int, day: date) -> None:
    if not layout.first_row:
        raise InputError(f"{layout.table.place} has no row of headings to put dates in.")
    model = sheet.cell(layout.first_row, layout.named(max(layout.headings, key=bool)) + 1)
    cell = sheet.cell(layout.first_row, column, day)
    for part in ("font", "fill", "border", "alignment"):
        setattr(cell, part, copy(getattr(model, part)))
    sheet.column_dimensions[cell.column_letter].width = 12
