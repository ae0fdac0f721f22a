"""Actions that preview and fill in a lecturer's workbook."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rollmark.accounts.actor import Actor
from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.importing.filling.placing import LEAVE_OUT, NEW, Lectures, place_lectures
from rollmark.importing.filling.sheet import OwnSheet
from rollmark.importing.filling.worksheet import Workbook, Worksheet
from rollmark.importing.questions import NO_ANSWERS, Answers, Question
from rollmark.importing.rosters.reading import student_sheets
from rollmark.importing.tables import read_file
from rollmark.importing.tables.parts import column_letters
from rollmark.records.lectures import Lecture
from rollmark.reports.actions import show_register
from rollmark.reports.workbook import ONE_OR_ZERO

_STALE_RESULTS = (
    "If totals still show their old results, recalculate: Ctrl+Shift+F9 in LibreOffice, or "
    "Ctrl+Alt+F9 in Excel."
)
# What a lecturer may have typed that says the same as the register.
_AGREES = {
    1: {"1", "p", "present", "l", "late", "y", "yes", "true", "✓", "✔", "/"},
    0: {"0", "a", "ab", "abs", "absent", "n", "no", "false"},
}


class Placement(NamedTuple):
    lecture: Lecture
    column: str  # its letters; empty for a lecture that is left out
    heading: str
    is_new: bool


@dataclass(frozen=True)
class Filled:
    _sheet: Worksheet = field(repr=False)
    cells: int
    notes: list[str]
    placements: list[Placement]  # of the lectures that have attendance to write
    columns: dict[str, str]  # the heading of each that a lecture may be given, by its letters
    suffix: str  # of the kind of file that it is, such as .xlsm
    advice: str  # on bringing its formulas up to date; empty if none can be stale

    @cached_property
    def content(self) -> bytes:
        """The copy's bytes, which a preview never needs."""
        return self._sheet.saved()


def preview_filling(
    actor: Actor,
    course: str,
    source: Path | bytes,
    name: str | None = None,
    *,
    answers: Answers = NO_ANSWERS,
    columns: Mapping[str, str] = NO_ANSWERS,
) -> Filled:
    """Writes 1 or 0 for each student under each lecture's column, and adds any that it lacks.

    `columns` overrules the headings. It gives a lecture, named by its day, start or id, a column's
    letters or heading, "new" or "none". A cell that already holds something is never changed.
    """
    register = show_register(actor, course)
    content, name = read_file(source, name)
    book = Workbook(content, name)
    layout, *others = student_sheets(content, name, course, answers)
    if others:
        options = {each.table.sheet: each.table.sheet for each in (layout, *others)}
        raise Question("sheet", f"{name}: which sheet is to be filled in?", options)
    notes: list[str] = []
    sheet = OwnSheet(book, layout, register, answers, notes)
    lectures = Lectures(register, actor.records.settings.site.zone)
    found = place_lectures(lectures, sheet.headings(lectures.names), sheet.place, answers)
    rows = sheet.students.values()
    due = [at for at in lectures.held if any(row.statuses[at] in ONE_OR_ZERO for row in rows)]
    model = max(found.values(), default=None)  # a new column looks like the last lecture's
    placed, added = _settle(sheet, lectures, due, found, columns, model)
    cells = _write(sheet, placed, {at: model for at in added if model is not None}, notes)
    placements = [
        Placement(
            lectures.all[at], column_letters(to), added.get(to) or sheet.label(to), to in added
        )
        if (to := placed.get(at)) is not None
        else Placement(lectures.all[at], "", "", False)
        for at in due
    ]
    choices = {column_letters(at): sheet.label(at) for at in sheet.open_columns()}
    advice = _STALE_RESULTS if cells and book.has_formulas else ""
    return Filled(sheet.cells, cells, notes, placements, choices, book.suffix, advice)


def fill_workbook(
    actor: Actor,
    course: str,
    source: Path | bytes,
    name: str | None = None,
    *,
    answers: Answers = NO_ANSWERS,
    columns: Mapping[str, str] = NO_ANSWERS,
) -> Filled:
    """The filled-in copy, to hand over. It is audited as an export."""
    filled = preview_filling(actor, course, source, name, answers=answers, columns=columns)
    _audit(actor, course)
    return filled


def save_filled(
    actor: Actor,
    course: str,
    source: Path,
    copy: Path,
    *,
    answers: Answers = NO_ANSWERS,
    columns: Mapping[str, str] = NO_ANSWERS,
) -> Filled:
    """Never over the original, nor under a name that Excel would refuse for its kind."""
    filled = preview_filling(actor, course, source, answers=answers, columns=columns)
    fitting = copy.suffix.lower() in (filled.suffix, source.suffix.lower())
    if not fitting or (copy.exists() and copy.samefile(source)):
        raise InputError(
            f"The copy needs a name other than {source.name}, ending in {filled.suffix}."
        )
    with replacing(copy) as scratch:
        scratch.write_bytes(filled.content)
    _audit(actor, course)
    return filled


def _audit(actor: Actor, course: str) -> None:
    actor.audit("exported the register", course, detail="into their own workbook")


def _settle(
    sheet: OwnSheet,
    lectures: Lectures,
    due: list[int],
    found: Mapping[int, int],
    columns: Mapping[str, str],
    model: int | None,
) -> tuple[dict[int, int], dict[int, str]]:
    """Each due lecture's column, and the headings written over those that had none."""
    chosen = {at: to for wanted, to in columns.items() for at in lectures.called(wanted)}
    given = {
        at: sheet.column_named(to)
        for at, to in chosen.items()
        if to.lower() not in (NEW, LEAVE_OUT)
    }
    last = max([sheet.last_column, *given.values()])
    labels = defaultdict(list)
    for each in sheet.open_columns():
        labels[sheet.label(each)].append(each)
    placed: dict[int, int] = {}
    added: dict[int, str] = {}
    for at in due:
        if chosen.get(at, "").lower() == LEAVE_OUT:
            continue
        column = given.get(at) if at in chosen else found.get(at)
        rivals = (other for other, to in given.items() if to == column and at not in chosen)
        if not all(lectures.are_apart(at, other) for other in rivals):
            column = None
        start = lectures.starts[at]
        # The time and the group make sure that a second filling finds this very column.
        exact = f"{start:%Y-%m-%d %H:%M} {lectures.group_name(at)}".strip()
        if column is None and labels[exact]:
            column = labels[exact].pop(0)
        elif column is None:
            column = last = last + 1
        if not sheet.label(column) and column not in added and (at not in given or sheet.is_headed):
            plain = len(lectures.on_day[start.date()]) == 1 and at not in found and at not in chosen
            added[column] = sheet.add_heading(column, start.date() if plain else None, exact, model)
        placed[at] = column
    return placed, added


def _write(
    sheet: OwnSheet, placed: Mapping[int, int], models: Mapping[int, int], notes: list[str]
) -> int:
    """Returns how many cells were written. Where lectures share a column, coming to one counts."""
    sharing = defaultdict(list)
    for lecture, column in placed.items():
        sharing[column].append(lecture)
    cells = 0
    for column, lectures in sorted(sharing.items()):
        for line, row in sheet.students.items():
            value = max(ONE_OR_ZERO.get(row.statuses[at], -1) for at in lectures)
            if value < 0:
                continue
            held = sheet.text(line, column)
            if not (held or sheet.cells.is_locked(line, column)):
                sheet.cells.write(line, column, value, like=models.get(column, column))
                cells += 1
            elif held.lower() not in _AGREES[value]:
                left = f"{column_letters(column)}{line + 1} was left as {held[:40] or 'it is'}"
                notes.append(f"{left}; the register has {value}.")
    return cells
