"""Reads pages in turn and says who signed each. It records nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.enrollment.choices import declined
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError, NotFoundError
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.paper.form import SIGN_IN_ROWS
from rollmark.paper.rows.applicants import Applicant, applicants
from rollmark.paper.rows.checking import check
from rollmark.paper.rows.ocr import read_rows
from rollmark.paper.rows.roster_matching import match_rows
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.consents import consenting
from rollmark.records.courses import Student, get_course, list_students
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.sheets import PrintedPage, get_page
from rollmark.records.times import local
from rollmark.reports.register import lecture_roster


class WhichLecturesError(InputError):
    """A sheet that Rollmark did not print does not say which lectures it is for."""

    def __init__(self, columns: int) -> None:
        asked = (
            "which lecture it is for"
            if columns == 1
            else f"the lectures of its {columns} signature columns"
        )
        super().__init__(f"Rollmark did not print this page. Say {asked}.")
        self.columns = columns


@dataclass(frozen=True, slots=True)
class Directions:
    """What the lecturer says about the pages. Rollmark's own pages need none of it."""

    course: str | None = None  # pages of any other are refused
    lectures: Sequence[str] = ()  # of the signature columns, from the left
    columns: Sequence[int] = ()  # the columns, from 0, that those lectures are in; by default all
    roster_order: bool = False  # the rows follow the roster, from one page on to the next
    students: Mapping[int, str] = field(default_factory=dict)  # whose some rows are, by number
    consent_given: bool = False  # the class agreed to checks, apart from those who withdrew


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # from 0, down one list and then down the next, and on from page to page
    names: tuple[int, ...]  # the table's columns that say whose it is
    row: int  # among the body's
    student: str | None


@dataclass(frozen=True, slots=True)
class Reading:
    sheet: Sheet
    course: str
    cells: list[SignatureCell] = field(default_factory=list)
    applicants: list[Applicant] = field(default_factory=list)  # on an enrolment page
    warnings: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)  # of a page that Rollmark did not print


class Reader:
    def __init__(self, actor: Actor, galleries: Galleries, directions: Directions) -> None:
        self._actor = actor
        self._galleries, self._records, self._directions = galleries, galleries.records, directions
        self._rows_read = 0
        self._signers: dict[str, set[object]] = {}

    def read(self, sheet: Sheet) -> Reading:
        if not sheet.code:
            return self._foreign(sheet)
        page = get_page(self._records, sheet.code.page)
        if self._directions.course not in (None, page.course):
            raise NotFoundError(f"This page is not one of {self._directions.course}.")
        own_course(self._actor, page.course)
        if page.lecture is None:
            return Reading(sheet, page.course, applicants=applicants(self._galleries, sheet, page))
        return self._checked(sheet, self._own_rows(page, page.lecture))

    def head_count_warnings(self, heads: int) -> list[str]:
        """For the pages read so far."""
        return [
            f"{len(signers)} people signed for {self._day(get_lecture(self._records, lecture))}, "
            f"but the head count is {heads}."
            for lecture, signers in self._signers.items()
            if len(signers) > heads
        ]

    def _own_rows(self, page: PrintedPage, lecture: str) -> dict[Place, tuple[Lecture, str | None]]:
        found = get_lecture(self._records, lecture)
        return {
            divmod(n, SIGN_IN_ROWS): (found, student) for n, student in enumerate(page.students)
        }

    def _foreign(self, sheet: Sheet) -> Reading:
        lists: dict[tuple[int, ...], list[int]] = {}
        for n, column in enumerate(sheet.columns):
            lists.setdefault(column.names, []).append(n)
        lectures = self._lectures_by_column(max(map(len, lists.values())))
        roster = {
            row.student: None
            for lecture in lectures.values()
            for row in lecture_roster(self._records, lecture.id)
        }
        rows = self._matched(sheet, list(lists), list(roster))
        owners = {
            (column, row.row): (lectures[n], row.student)
            for row in rows
            for n, column in enumerate(lists[row.names])
            if n in lectures and row.row < len(sheet.columns[column].held)
        }
        return replace(self._checked(sheet, owners), rows=rows)

    def _lectures_by_column(self, count: int) -> Mapping[int, Lecture]:
        lectures, columns = self._directions.lectures, self._directions.columns or range(count)
        if len(lectures) != len(columns):
            raise WhichLecturesError(count)
        if not all(0 <= column < count for column in columns):
            raise InputError(f"This page's signature columns are numbered 1 to {count}.")
        found = {
            column: own_lecture(self._actor, lecture)
            for column, lecture in zip(columns, lectures, strict=True)
        }
        if len({lecture.id for lecture in found.values()}) < len(lectures):
            raise InputError("Each column needs a lecture of its own.")
        if any(lecture.course != self._directions.course for lecture in found.values()):
            raise NotFoundError(f"{self._directions.course} has no such lecture.")
        return found

    def _matched(
        self, sheet: Sheet, lists: list[tuple[int, ...]], roster: list[Student]
    ) -> list[Row]:
        places = [(names, row) for names in lists for row in range(len(sheet.rows))]
        first, self._rows_read = self._rows_read, self._rows_read + len(places)
        matched: Sequence[str | None]
        if self._directions.roster_order:
            matched = [student.id for student in roster[first : self._rows_read]]
        else:
            matched = match_rows(
                [words for names in lists for words in read_rows(sheet, names)], roster
            )
        told = self._directions.students
        if not set(told.values()) <= {student.id for student in roster}:
            raise NotFoundError("A row was given to a student who is not on this lecture's roster.")
        return [
            Row(number, names, row, told.get(number, student))
            for number, ((names, row), student) in enumerate(zip_longest(places, matched), first)
        ]

    def _checked(self, sheet: Sheet, rows: Mapping[Place, tuple[Lecture, str | None]]) -> Reading:
        cells = [
            SignatureCell.of(sheet, place, lecture.id, student)
            for place, (lecture, student) in sorted(rows.items(), key=lambda item: item[0])
        ]
        lectures = {lecture for lecture, _ in rows.values()}
        signed = Counter(cell.lecture for cell in cells if cell.state == "signed")
        for lecture in lectures:
            if signed[lecture.id]:
                self._check_held(lecture)
        course = lectures.pop().course
        classmates = [student.id for student in list_students(self._records, course)]
        warnings = check(self._galleries, cells, classmates, self._consenting(classmates))
        if sheet.unlisted:
            warnings.append(f"Spare rows signed: {sheet.unlisted}. Mark those students yourself.")
        for cell in cells:
            if cell.state == "signed":
                self._signers.setdefault(cell.lecture, set()).add(cell.student or object())
        return Reading(sheet, course, cells, warnings=warnings)

    def _check_held(self, lecture: Lecture) -> None:
        if lecture.cancelled:
            raise InputError(f"The lecture of {self._day(lecture)} is cancelled. Restore it first.")
        opens_at = lecture.starts_at - get_course(self._records, lecture.course).early_minutes * 60
        if self._records.now() < opens_at:
            raise InputError(
                f"This page is signed for {self._day(lecture)}, which is still to come."
            )

    def _consenting(self, classmates: list[str]) -> set[str]:
        if not self._records.settings.door.uses_signature:
            return set()
        agreed = consenting(self._records, "signature")
        if not self._directions.consent_given:
            return agreed
        refused = declined(self._records, classmates)
        return agreed | {student for student in classmates if "signature" not in refused[student]}

    def _day(self, lecture: Lecture) -> str:
        return f"{local(self._records, lecture.starts_at):%Y-%m-%d %H:%M}"
