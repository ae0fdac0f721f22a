"""Which courses each row of a sheet is for."""

from collections.abc import Iterable
from functools import cached_property

from rollmark.errors import InputError
from rollmark.importing.courses.catalogue import Catalogue, CourseName, is_code, names_in
from rollmark.importing.courses.columns import course_columns, lecturer_columns
from rollmark.importing.courses.details import Listed, people_in
from rollmark.importing.questions import (
    NO_COLUMN,
    Answers,
    Question,
    quoted,
    some_of,
    takes_from_above,
)
from rollmark.importing.tables import Layout

EVERY_ROW = "*"
MAX_CELL = 1000
_BLANK = {"", "-", "--", "–", "—", "n/a", "#n/a", "null", "none"}


class CourseRows:
    """One sheet's rows by course. `listed` gathers what they say of each course that is wanted."""

    def __init__(self, layout: Layout, catalogue: Catalogue, answers: Answers) -> None:
        self.layout, self._catalogue, self._answers = layout, catalogue, answers
        self._columns = course_columns(layout, catalogue, answers)
        self._lecturers = lecturer_columns(layout, answers)
        self.takes_lecturers = answers.get("lecturer-column") != NO_COLUMN
        self._names: dict[str, list[CourseName]] = {}
        self._named: dict[int, list[tuple[int, CourseName]]] = {}  # by row, each with its column
        self._left_out: dict[str, None] = {}
        self._blank_rows = 0
        self._whole = CourseName(catalogue.only)  # of a sheet that is taken whole
        self._notes: list[str] = []
        self.listed: dict[str, Listed] = {}
        for number, row in enumerate(layout.table.rows[layout.first_row :], layout.first_row + 1):
            # A cell that stands alone is a title or a footer.
            if self._columns.courses and sum(map(bool, row)) > 1 and row != layout.headings:
                self._named[number] = self._names_of(number, row)
        self.in_file = list({n.code: 0 for names in self._named.values() for _, n in names})
        self._above: list[tuple[int, CourseName]] = []

    def is_all_for(self, name: str) -> None:
        """For a sheet with no column of courses."""
        self._whole = next(iter(self._catalogue.courses_in(name)), CourseName(name))

    @property
    def is_for_several(self) -> bool:
        return not self._catalogue.only

    @property
    def names_a_course(self) -> bool:
        return bool(self.in_file or self._whole.code)

    @property
    def columns(self) -> dict[str, str]:
        """The heading that each meaning came from."""
        subject = [] if self._columns.subject is None else [self._columns.subject]
        used = {"course": subject + self._columns.courses, "lecturer": self._lecturers}
        return {key: "+".join(map(self.layout.label, at)) for key, at in used.items() if at}

    @property
    def notes(self) -> list[str]:
        notes = self._notes + left_out_notes(self._catalogue, self._left_out)
        return notes + [f"Rows with no course, left out: {self._blank_rows:,}."] * bool(
            self._blank_rows
        )

    def is_another_courses(self, number: int) -> bool:
        """Whether the row names only courses that are not wanted, so that nothing in it matters."""
        names = (
            self._named.get(number) if self.in_file else [(-1, self._whole)] * self.names_a_course
        )
        if not names or any(self._wanted(name.code) for _, name in names):
            return False
        self._above = names
        self._left_out.update({name.code: None for _, name in names})
        return True

    def courses(self, number: int) -> dict[str, int]:
        """A student's or a lecture's wanted courses, with their columns. Rows come in order."""
        only = self._catalogue.only
        if not self.names_a_course:
            return {"": -1}
        if not self.in_file or (only and self._as_only is None):
            names = self._named.get(number, [])[:1] or [(-1, self._whole)]
        elif names := self._named.get(number, []):
            self._above = names
        elif not takes_from_above(self.layout.table.place, number, "course", self._answers):
            self._blank_rows += 1
        elif not (names := self._above):
            raise InputError(f"{self.layout.table.place}, row {number} has no course.")
        found = {}
        for column, name in names:
            if course := self._wanted(name.code):
                found[course] = column
                self._describe(course, name.title, number, alone=len(names) == 1)
        return found

    def _describe(self, course: str, title: str, number: int, *, alone: bool) -> None:
        """Takes the course's title and lecturers from a row, unless that is several courses'."""
        if (listed := self.listed.get(course)) is None:
            listed = self.listed[course] = Listed()
        row = self.layout.table.rows[number - 1]
        if alone and self._columns.title is not None:
            title = row[self._columns.title] or title
        if title:
            listed.titles.add(title)
        if alone and self._lecturers:
            listed.lecturers |= people_in(tuple([row[at] for at in self._lecturers]))

    def _wanted(self, code: str) -> str | None:
        if only := self._catalogue.only:
            return only if self._as_only is None or code in self._as_only else None
        return code if self._catalogue.is_wanted(code) else None

    def _names_of(self, number: int, row: list[str]) -> list[tuple[int, CourseName]]:
        subject = "" if self._columns.subject is None else row[self._columns.subject]
        found = []
        for at in self._columns.courses:
            if len(cell := row[at]) > MAX_CELL:
                problem = f"a cell is longer than {MAX_CELL:,} characters."
                raise InputError(f"{self.layout.table.place}, row {number}: {problem}")
            if cell.lower() not in _BLANK:
                if (cell := subject + cell) not in self._names:
                    self._names[cell] = self._catalogue.courses_in(cell)
                found += [(at, name) for name in self._names[cell]]
        return found

    @cached_property
    def _as_only(self) -> set[str] | None:
        """The sheet's names for the one course that is wanted; None if every row is that course's.

        A sheet of one course is taken whole, unless it plainly names another.
        """
        only, answer = self._catalogue.only, self._answers.get("listed-as")
        if answer == EVERY_ROW or not self.in_file:
            return None
        named = {name.code for name in self._catalogue.courses_in(answer)} if answer else {only}
        if named <= set(self.in_file):
            return named if self.in_file[1:] else None
        if not (answer or self.in_file[1:] or self._is_plainly_a_course(self.in_file[0])):
            self._notes.append(
                f"The file's course, {quoted(self.in_file[0])}, is taken for {only}."
            )
            return None
        options = {code: code for code in sorted(self.in_file)[:50] if self.in_file[1:]}
        options[EVERY_ROW] = "Every row"
        question = (
            f"{self.layout.table.place} has no row for {answer or only}, only for "
            f"{some_of(sorted(self.in_file))}. Nothing was imported. Which rows are {only}'s?"
        )
        raise Question("listed-as", question, options)

    def _is_plainly_a_course(self, code: str) -> bool:
        cells = (cell for at in self._columns.courses for cell in set(self.layout.values(at)))
        coded = any(is_code(name.code) for cell in cells for name in names_in(cell[:MAX_CELL]))
        return coded or self._catalogue.is_known(code)


def left_out_notes(catalogue: Catalogue, courses: Iterable[str]) -> list[str]:
    """For the courses of the rows or events that were not wanted."""
    codes = list(dict.fromkeys(courses))
    why = f"are not {catalogue.only}" if catalogue.only else "are not among your courses"
    return [f"Left out, as they {why}: {some_of(codes)}."] * bool(codes)
