"""Reading a class list from a file, and choosing among its sheets."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

from rollmark.errors import InputError
from rollmark.importing.questions import NO_ANSWERS, Answers, Question
from rollmark.importing.rosters.meanings import meaning_of
from rollmark.importing.rosters.oneroster import bundle_files, read_bundle
from rollmark.importing.rosters.roster import Roster, merged
from rollmark.importing.rosters.rows import read_sheet
from rollmark.importing.tables import Layout, find_layout, fold, read_file, read_tables

EVERY_SHEET = "*"


def read_roster(
    source: Path | bytes,
    name: str | None = None,
    *,
    course: str = "",
    answers: Answers = NO_ANSWERS,
    today: date | None = None,
) -> Roster:
    """Where a file holds several lists, `course` picks the one of that name, if there is one.

    Enrolments that have ended by `today`, by default this machine's, are left out.
    """
    content, name = read_file(source, name)
    if files := bundle_files(content, name):
        today = today or datetime.now().astimezone().date()
        roster = read_bundle(files, name, course, answers, today)
    else:
        roster = _read_sheets(content, name, course, answers)
    return replace(roster, exact_ids=False, which_ids=answers.get("ids", ""))


def _read_sheets(content: bytes, name: str, course: str, answers: Answers) -> Roster:
    layouts = student_sheets(content, name, course, answers)
    if len(layouts) == 1:
        return _not_empty(read_sheet(layouts[0], answers), name)
    rosters = {layout.table.sheet: read_sheet(layout, answers) for layout in layouts}
    rosters = {sheet: roster for sheet, roster in rosters.items() if roster.entries}
    if len({frozenset(entry.id for entry in each.entries) for each in rosters.values()}) <= 1:
        return _not_empty(next(iter(rosters.values()), Roster([])), name)
    if answers.get("sheet") != EVERY_SHEET:
        options = {
            sheet: f"{sheet}: {len(each.entries)} students" for sheet, each in rosters.items()
        }
        options[EVERY_SHEET] = "all of them, each as a group"
        raise Question("sheet", f"{name}: which sheet lists this course?", options)
    entries = [
        entry._replace(groups=entry.groups or (sheet,))
        for sheet, roster in rosters.items()
        for entry in roster.entries
    ]
    notes = [f"{sheet}: {note}" for sheet, roster in rosters.items() for note in roster.notes]
    return Roster(merged(f"{name}, all sheets together", enumerate(entries, 1)), notes)


def student_sheets(content: bytes, name: str, course: str, answers: Answers) -> list[Layout]:
    """The sheets that may list the course's students; at least one."""
    tables = read_tables(content, name, answers.get("encoding"), meaning_of)
    tables = [table for table in tables if table.rows]
    if (sheet := answers.get("sheet", EVERY_SHEET)) != EVERY_SHEET:
        tables = [table for table in tables if table.sheet.casefold() == sheet.casefold()]
        if not tables:
            raise InputError(f'{name} has no sheet "{sheet}" with anything on it.')
    layouts = [find_layout(table, meaning_of) for table in tables]
    layouts = [each for each in layouts if any(map(any, each.table.rows[each.first_row :]))]
    if not layouts:
        raise InputError(f"{name} lists no students.")
    lists = [
        layout
        for layout in layouts
        if layout.find("name", "given", "family", "student")
        and layout.find("id", "key", "login", "email")
    ]
    named = [layout for layout in lists if course and fold(layout.table.sheet) == fold(course)]
    if named and "sheet" not in answers:
        return named[:1]
    numbered = [layout for layout in layouts if layout.find("id", "email")]
    return lists or numbered or [max(layouts, key=lambda layout: len(layout.table.rows))]


def _not_empty(roster: Roster, name: str) -> Roster:
    if not roster.entries:
        raise InputError(f"{name} lists no students.")
    return roster
