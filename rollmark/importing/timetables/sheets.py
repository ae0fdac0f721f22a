"""Lectures from a spreadsheet, whose rows each give one or several."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, time, tzinfo

from rollmark.errors import InputError
from rollmark.importing.courses import Catalogue, CourseRows
from rollmark.importing.courses.sheets import sheets_by_course
from rollmark.importing.questions import Answers, Question, quoted
from rollmark.importing.tables import Layout, Table, find_layout
from rollmark.importing.tables.times import Habits, duration, habits, start_and_end, time_range
from rollmark.importing.timetables.columns import (
    CHOICES,
    find_columns,
    is_lecture_row,
    may_be_timetable,
    meaning_of,
)
from rollmark.importing.timetables.entries import Entry, most_lectures, read_entries
from rollmark.importing.timetables.recurrences import Recurrences
from rollmark.importing.timetables.slots import (
    MAX_IN_A_SHEET,
    Slot,
    Timetable,
    check_count,
    named_zone,
    slot_on,
)

_ZONE_IN_HEADING = re.compile(r"\b(UTC|GMT|[A-Z]{1,3}[SDE]T|[A-Z][a-z]+/[A-Z]\w+(?=\)))\b[-+\d:]*")


def read_sheets(
    tables: list[Table], name: str, zone: tzinfo, catalogue: Catalogue, answers: Answers
) -> Timetable:
    sheets = sheets_by_course(_likely_sheets(tables, name, answers), catalogue, answers)
    if catalogue.only and sheets[1:]:
        options = {each.layout.table.sheet: each.layout.table.sheet for each in sheets}
        raise Question("sheet", f"{name}: which sheet is this course's timetable?", options)
    first, *others = (_read_sheet(each, zone, answers) for each in sheets)
    slots, notes, about = list(first), list(first.notes), dict(first.about)
    for other in others:
        slots += other
        notes += other.notes
        about |= {code: said | about.get(code, said) for code, said in other.about.items()}
        check_count(name, len(slots), MAX_IN_A_SHEET)
    return replace(first, slots=slots, notes=notes, about=about)


def _read_sheet(sheet: CourseRows, zone: tzinfo, answers: Answers) -> Timetable:
    layout, place = sheet.layout, sheet.layout.table.place
    columns = find_columns(layout, answers)
    if "zone" not in answers:
        zone = _zone_of_headings(layout, columns) or zone
    in_minutes = "duration" in columns and "min" in layout.headings[columns["duration"]].lower()
    entries = read_entries(sheet, columns, zone, answers)
    first_dates = "date" in columns and layout.meanings[columns["date"]] == "first-date"
    recurrences = Recurrences(entries, place, answers, first_dates and "last-date" not in columns)
    notes = [
        f"Row {each.row} was left out: it {each.left_out}." for each in entries if each.left_out
    ]
    entries = [each for each in entries if not each.left_out]
    clock = habits((cell for entry in entries for cell in (entry.start, entry.end)), answers)
    slots: list[Slot] = []
    for entry in entries:
        try:
            start, end = _times(entry, clock, in_minutes)
            own_zone = named_zone(entry.zone) if entry.zone and "zone" not in answers else zone
            slots += [
                slot_on(day, start, end, own_zone, entry.title, entry.room, entry.group)._replace(
                    repeats=repeats, course=course
                )
                for day, repeats in recurrences.days(entry, overnight=end < start)
                for course in entry.courses
            ]
        except Question as asked:
            question = f"{place}, row {entry.row}: {asked.question}"
            raise Question(asked.key, question, asked.options) from None
        except InputError as error:
            raise InputError(f"{place}, row {entry.row}: {error}") from error
        check_count(place, len(slots), most_lectures(sheet))
    used = {meaning: layout.label(columns[meaning]) for meaning in CHOICES if meaning in columns}
    return Timetable(
        slots, notes + sheet.notes, used | sheet.columns, layout.labels(), about=sheet.listed
    )


def _likely_sheets(tables: list[Table], name: str, answers: Answers) -> list[Layout]:
    layouts = [find_layout(table, meaning_of, is_lecture_row) for table in tables if table.rows]
    if len(layouts) > 1 and "sheet" in answers:
        for layout in layouts:
            if layout.table.sheet.casefold() == answers["sheet"].casefold():
                return [layout]
    headed = [each for each in layouts if each.find("start", "time", "date", "first-date")]
    likely = [each for each in layouts if may_be_timetable(each)]
    sheets = [each for each in headed if each in likely] or likely or headed
    if not sheets and len(layouts) == 1 and "date-column" in answers:
        sheets = layouts
    if not sheets and any({"date", "start"} <= set(each.meanings) for each in layouts):
        raise InputError(f"{name} has no lectures under its headings.")
    if not sheets:
        raise InputError(f"{name} has no timetable: it needs columns such as Date, Start and End.")
    return sheets


def _zone_of_headings(layout: Layout, columns: dict[str, int]) -> tzinfo | None:
    """As in "Start (UTC)". An abbreviation such as IST or EST may be one of several."""
    heading = layout.headings[columns.get("start", columns.get("date", 0))]
    if not (found := _ZONE_IN_HEADING.search(heading)):
        return None
    if found[0] == "UTC":
        return UTC
    if "/" in found[0]:
        return named_zone(found[0])
    question = f"its times are in {found[0]}. Which zone is that (such as Europe/Paris)?"
    raise Question("zone", f"{layout.table.place}: {question}")


def _times(entry: Entry, clock: Habits, in_minutes: bool) -> tuple[time, time]:
    first, second = entry.start, entry.end
    if len(both := time_range(first)) == 2:
        if second not in ("", both[1]):
            raise InputError(f"it ends twice: in {quoted(first)} and in {quoted(second)}.")
        first, second = both
    if not first:
        raise InputError("the lecture has no start time.")
    start, end = start_and_end(first, second, clock)
    if second:
        return start, end
    if not entry.duration:
        raise InputError("the lecture has no end time or duration.")
    return start, (datetime.combine(date.min, start) + duration(entry.duration, in_minutes)).time()
