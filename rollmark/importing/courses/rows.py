"""Which courses each row of a sheet is for."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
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

Names = tuple[tuple[int, CourseName], ...]  # a row's courses, each with its column


class CourseRows:
    """One sheet's rows by course. `listed` gathers what they say of each course that is wanted."""

    def __init__(self, layout: Layout, catalogue: Catalogue, answers: Answers) -> None:
        self.layout, self._catalogue, self._answers = layout, catalogue, answers
        self._columns = course_columns(layout, catalogue, answers)
        self._lecturers = lecturer_columns(layout, answers)
        self.takes_lecturers = answers.get("lecturer-column") != NO_COLUMN
        self._details = bool(self._lecturers) or self._columns.title is not None
        self._names: dict[tuple[str, ...], Names] = {}  # by the cells that give them
        self._wanted_of: dict[Names, dict[str, int]] = {}
        self._named: dict[int, Names] = {}  # by row
        self._left_out: dict[str, None] = {}
        self._blank_rows = 0
        self._whole: Names = ((-1, CourseName(catalogue.only)),)  # of a sheet that is taken whole
        self._notes: list[str] = []
        self.listed: dict[str, Listed] = {}
        body = layout.table.rows[layout.first_row :] if self._columns.courses else []
        for number, row in enumerate(body, layout.first_row + 1):
            if self._may_name_courses(row) and (names := self._names_of(number, row)):
                self._named[number] = names
        self._numbers = list(self._named)
        self.in_file = list({n.code: 0 for names in self._names.values() for _, n in names})

    def is_all_for(self, name: str) -> None:
        """For a sheet with no column of courses."""
        named = next(iter(self._catalogue.courses_in(name)), CourseName(name))
        self._whole = ((-1, named),)
        self._left_out |= {} if self._catalogue.is_wanted(named.code) else {named.code: None}

    @property
    def is_for_several(self) -> bool:
        return not self._catalogue.only

    @property
    def names_a_course(self) -> bool:
        return bool(self.in_file or self._whole[0][1].code)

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
        names = self._named.get(number)
        if not names or self._courses_of(names):
            return False
        self._left_out.update({name.code: None for _, name in names})
        return True

    def courses(self, number: int) -> Mapping[str, int]:
        """The wanted courses of a student's or a lecture's row, each with its column."""
        names = self._named.get(number) or self._for_a_blank(number)
        found = self._courses_of(names)
        if self._details and len(names) == 1:  # else they could be any of its courses'
            row = self.layout.table.rows[number - 1]
            for course in found:
                self._describe(self.listed[course], row)
        return found

    def _may_name_courses(self, row: list[str]) -> bool:
        """A cell that stands alone is a title or a footer, unless it heads a course's rows."""
        if len(row) - row.count("") > 1:
            return row != self.layout.headings
        names = names_in(row[self._columns.courses[0]][:MAX_CELL])
        return any(is_code(code) or self._catalogue.find(code) for code, _ in names)

    def _for_a_blank(self, number: int) -> Names:
        place = self.layout.table.place
        if not self.in_file or (self._catalogue.only and self._as_only is None):
            return self._whole
        if not takes_from_above(place, number, "course", self._answers):
            self._blank_rows += 1
            return ()
        if not (above := bisect_left(self._numbers, number)):
            raise InputError(f"{place}, row {number} has no course.")
        return self._named[self._numbers[above - 1]]

    def _courses_of(self, names: Names) -> Mapping[str, int]:
        if (found := self._wanted_of.get(names)) is None:
            found = self._wanted_of[names] = {}
            for column, name in names:
                if (course := self._wanted(name.code)) is not None:
                    found[course] = column
                    self.listed.setdefault(course, Listed()).titles.update(
                        filter(None, [name.title])
                    )
        return found

    def _describe(self, listed: Listed, row: list[str]) -> None:
        if self._columns.title is not None and (title := row[self._columns.title]):
            listed.titles.add(title)
        if self._lecturers:
            listed.lecturers |= people_in(tuple([row[at] for at in self._lecturers]))

    def _wanted(self, code: str) -> str | None:
        if only := self._catalogue.only:
            return only if self._as_only is None or code in self._as_only else None
        # A sheet that names no course leaves it to the reader to find one for each row.
        return code if not code or self._catalogue.is_wanted(code) else None

    def _names_of(self, number: int, row: list[str]) -> Names:
        subject = "" if self._columns.subject is None else row[self._columns.subject]
        cells = (subject, *[row[at] for at in self._columns.courses])
        if (names := self._names.get(cells)) is None:
            if max(map(len, cells)) > MAX_CELL:
                problem = f"a cell is longer than {MAX_CELL:,} characters."
                raise InputError(f"{self.layout.table.place}, row {number}: {problem}")
            names = self._names[cells] = tuple(
                (at, name)
                for at in self._columns.courses
                if row[at].lower() not in _BLANK
                for name in self._catalogue.courses_in(subject + row[at])
            )
        return names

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
