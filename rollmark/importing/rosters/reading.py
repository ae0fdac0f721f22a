"""Reading class lists from a file, and choosing among its sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import chain
from pathlib import Path

from rollmark.errors import InputError
from rollmark.importing.courses import Catalogue
from rollmark.importing.courses.sheets import EVERY_SHEET, names_no_course, sheets_by_course
from rollmark.importing.questions import NO_ANSWERS, Answers, Question
from rollmark.importing.rosters.extras import Extras
from rollmark.importing.rosters.meanings import meaning_of
from rollmark.importing.rosters.oneroster import bundle_files, read_bundle
from rollmark.importing.rosters.roster import ClassList, Roster, merged
from rollmark.importing.rosters.rows import read_sheet
from rollmark.importing.tables import Layout, find_layout, fold, read_file, read_tables


def read_roster(
    source: Path | bytes,
    name: str | None = None,
    *,
    course: str | Catalogue = "",
    answers: Answers = NO_ANSWERS,
    today: date | None = None,
    tags: Sequence[str] = (),
) -> Roster:
    """Where a file holds several courses, `course` says which are wanted. `tags` are headings.

    Enrolments that have ended by `today`, by default this machine's, are left out.
    """
    content, name = read_file(source, name)
    catalogue = Catalogue.of(course)
    if files := bundle_files(content, name):
        today = today or datetime.now().astimezone().date()
        roster = read_bundle(files, name, catalogue, answers, today, tags)
    else:
        roster = _read_sheets(content, name, catalogue, answers, tags)
    if not roster.classes:
        raise InputError(" ".join([f"{name} lists no students.", *roster.notes[-1:]]))
    return replace(roster, exact_ids=False, which_ids=answers.get("ids", ""))


def _read_sheets(
    content: bytes, name: str, catalogue: Catalogue, answers: Answers, tags: Sequence[str]
) -> Roster:
    layouts = student_sheets(content, name, catalogue.only, answers)
    sheets = sheets_by_course(layouts, catalogue, answers)
    if not sheets[0].names_a_course:
        raise names_no_course(name)
    extras = Extras()
    rosters = {each.layout.table.sheet: read_sheet(each, answers, extras, tags) for each in sheets}
    if catalogue.only and len(rosters) > 1:
        rosters = _of_one_course(name, rosters, answers)
    first, *others = rosters.values()
    return replace(_together(name, rosters) if others else first, extras=extras)


def _of_one_course(name: str, sheets: dict[str, Roster], answers: Answers) -> dict[str, Roster]:
    """One sheet, or several of which each is a group."""
    sheets = {sheet: roster for sheet, roster in sheets.items() if roster.entries} or sheets
    if len({frozenset(entry.id for entry in each.entries) for each in sheets.values()}) == 1:
        return dict(list(sheets.items())[:1])
    if answers.get("sheet") != EVERY_SHEET:
        options = {
            sheet: f"{sheet}: {len(each.entries)} students" for sheet, each in sheets.items()
        }
        options[EVERY_SHEET] = "all of them, each as a group"
        raise Question("sheet", f"{name}: which sheet lists this course?", options)
    grouped = {}
    for sheet, roster in sheets.items():
        entries = [entry._replace(groups=entry.groups or (sheet,)) for entry in roster.entries]
        classes = {code: replace(each, entries=entries) for code, each in roster.classes.items()}
        grouped[sheet] = replace(roster, entries=entries, classes=classes)
    return grouped


def _together(name: str, sheets: Mapping[str, Roster]) -> Roster:
    place = f"{name}, all sheets together"
    classes: dict[str, ClassList] = {}
    for course, each in (pair for roster in sheets.values() for pair in roster.classes.items()):
        known = classes.get(course, ClassList([]))
        entries = merged(place, enumerate([*known.entries, *each.entries], 1))
        classes[course] = ClassList(entries, about=known.about | each.about)
    everyone = merged(place, enumerate(chain(*(each.entries for each in sheets.values())), 1))
    notes = [f"{sheet}: {note}" for sheet, roster in sheets.items() for note in roster.notes]
    return replace(next(iter(sheets.values())), entries=everyone, notes=notes, classes=classes)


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
