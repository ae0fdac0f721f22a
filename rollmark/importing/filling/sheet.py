"""A lecturer's own register: its rows of students, and its columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import date

from rollmark.errors import InputError
from rollmark.importing.filling.headings import Heading, is_month, read_heading
from rollmark.importing.filling.worksheet import Workbook, Worksheet
from rollmark.importing.questions import Answers, quoted
from rollmark.importing.rosters.columns import find_columns, is_id
from rollmark.importing.rosters.ids import bare_id
from rollmark.importing.rosters.rows import plain_id
from rollmark.importing.tables import Layout, fold
from rollmark.importing.tables.headings import MAX_HEADING
from rollmark.importing.tables.parts import cell_position
from rollmark.reports.register import Register, RegisterRow

HEADING_ROWS = 3  # on either side of the row that heads the ids
_ABOUT_STUDENTS = ("id", "key", "login", "name", "given", "family", "student", "email")


class OwnSheet:
    """Rows and columns count from 0."""

    def __init__(
        self, book: Workbook, layout: Layout, register: Register, answers: Answers, notes: list[str]
    ) -> None:
        self.place = layout.table.place
        self._rows = layout.table.rows
        self._width = len(layout.headings)
        columns = find_columns(layout, answers, names=False)
        ids = ([] if columns.id is None else [columns.id]) + columns.spare_ids
        self.students = _students(register, layout, ids, notes)
        self._id = ids[0]
        self._own = {*ids, *layout.find(*_ABOUT_STUDENTS)}
        self._heading_rows = self._find_heading_rows(layout.first_row - 1)
        self.is_headed = bool(self._heading_rows)
        self.cells = Worksheet(book, layout.table.sheet, {*self.students, *self._heading_rows})
        self._stacks = self._stack_headings()
        self.last_column = max(self.cells.last_column, self._width - 1)

    def text(self, row: int, column: int) -> str:
        return self._rows[row][column] if column < self._width else ""

    def label(self, column: int) -> str:
        """All of its heading, from the top."""
        stack = self._stacks.get(column, [])
        cells = [cell for _, cell in sorted(zip(self._heading_rows, stack, strict=False)) if cell]
        return " ".join(dict.fromkeys(cells))[:MAX_HEADING]

    def open_columns(self) -> list[int]:
        """Those that attendance could go in: all but the students' own, and those of formulas."""
        return [
            column
            for column in range(self._width)
            if column not in self._own
            and not all(self.cells.has_formula(row, column) for row in self.students)
        ]

    def headings(self, names: Collection[str]) -> dict[int, Heading]:
        """Of the columns that are for lectures. One that holds scores is not."""
        found = {}
        for column in self.open_columns() if self.is_headed else ():
            if heading := read_heading(self._stacks[column], names):
                values = [cell for row in self.students if (cell := self._rows[row][column])]
                scores = sum(bool(re.fullmatch(r"([2-9]|\d\d+)(\.\d+)?", cell)) for cell in values)
                if scores <= len(values) / 2:
                    found[column] = heading
        return found

    def column_named(self, label: str) -> int:
        """By its letters, or else its heading."""
        headed = [
            column
            for column, stack in self._stacks.items()
            if fold(label) and fold(label) in map(fold, (*stack, self.label(column)))
        ]
        lettered = (
            [cell_position(f"{label.upper()}1")[1]] if re.fullmatch("[A-Za-z]{1,2}", label) else []
        )
        found = (lettered if label.isupper() else headed) or headed or lettered
        if len(found) != 1:
            problem = "several columns" if found else "no column"
            raise InputError(f"{self.place} has {problem} {quoted(label)}. Give its letter.")
        if found[0] in self._own:
            raise InputError(f"{self.place}: column {label} says who the students are.")
        return found[0]

    def add_heading(self, column: int, day: date | None, text: str, model: int | None) -> str:
        """In the style of the `model` column's: `day` if that is a real date, and else `text`."""
        if not self.is_headed:
            raise InputError(f"{self.place} has no row of headings to put dates in.")
        if day and model is not None and (rows := self._date_cells(model)):
            self.cells.write(rows[0], column, day, like=model)
            self.cells.widen(column, 12)
            return str(day)
        self.cells.write(self._heading_rows[0], column, text, self._id if model is None else model)
        self.cells.widen(column, len(text) + 2)
        return text

    def _date_cells(self, column: int) -> list[int]:
        return [
            row
            for row in self._heading_rows
            if self.cells.has_number(row, column)
            and re.fullmatch(r"\d{4}-\d\d-\d\d", self.text(row, column))
        ]

    def _find_heading_rows(self, main: int) -> list[int]:
        """That row, then those that touch it: dates and weeks often stand above or below."""
        if main < 0:
            return []
        rows = [main]
        for step in (1, -1):
            for row in range(main + step, main + step * (HEADING_ROWS + 1), step):
                if (
                    not (0 <= row < len(self._rows) and any(self._rows[row]))
                    or row in self.students
                ):
                    break
                if step == 1 and self._rows[row][self._id] not in ("", self._rows[main][self._id]):
                    break
                rows.append(row)
        return rows

    def _stack_headings(self) -> dict[int, list[str]]:
        """Each column's cell in each row of headings. A merged cell is in all that it covers."""
        lines = {row: list(self._rows[row]) for row in self._heading_rows}
        for (top, left), (_, right) in self.cells.merged:
            if top in lines and left < self._width:
                title = left <= max(self._own) and self._own.intersection(range(left, right + 1))
                text = "" if title else lines[top][left]
                for column in range(left, min(right + 1, self._width)):
                    lines[top][column] = text
        for row in self._heading_rows[1:]:  # a month is named over its first day alone
            month = ""
            for column, cell in enumerate(lines[row]):
                over_a_day = lines[self._heading_rows[0]][column].isdecimal()
                month = (cell if is_month(cell) else "") if cell and over_a_day else month
                lines[row][column] = cell or month * over_a_day
        return {at: [line[at] for line in lines.values()] for at in range(self._width)}


def _students(
    register: Register, layout: Layout, ids: list[int], notes: list[str]
) -> dict[int, RegisterRow]:
    """By their row in the sheet. An id that was typed as a number has lost its zeros."""
    bare = defaultdict(list)
    for each in register.rows:
        bare[bare_id(each.student.id)].append(each)
    known = {each.student.email.lower(): each for each in register.rows if each.student.email}
    known |= {each.student.id: each for each in register.rows}

    def find(cell: str) -> RegisterRow | None:
        alike = bare.get(bare_id(cell), [])
        return known.get(cell) or known.get(cell.lower()) or (alike[0] if len(alike) == 1 else None)

    students = {}
    for at, row in enumerate(layout.table.rows[layout.first_row :], layout.first_row):
        cells = [cell for column in ids if (cell := plain_id(row[column]))]
        # The other columns' keys are an exporting system's own, so only an email stands in.
        if found := next(filter(None, (find(c) for c in cells if c == cells[0] or "@" in c)), None):
            students[at] = found
        elif cells and (is_id(cells[0]) or "@" in cells[0] or "E+" in cells[0]):
            notes.append(f"Row {at + 1}: {cells[0][:MAX_HEADING]} is not in {register.course.id}.")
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
