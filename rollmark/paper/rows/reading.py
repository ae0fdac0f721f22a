"""Reads pages in turn and says who signed each. It records nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError, NotFoundError
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.paper.rows.applicants import Applicant, applicants
from rollmark.paper.rows.checking import check, doubt_repeats, to_be_checked
from rollmark.paper.rows.head_count import head_count_warnings
from rollmark.paper.rows.owners import Owner, RowOwners, expected_at
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.paper.rows.transcript import Transcript, transcribe, with_print
from rollmark.records.courses import list_students
from rollmark.records.lectures import Lecture
from rollmark.records.times import local
from rollmark.samples import Image
from rollmark.teaching.held import require_held


class WhichLecturesError(InputError):
    """A sheet that Rollmark did not print does not say which lectures it is for."""

    def __init__(self, columns: int) -> None:
        asked = (
            "which lecture it is for"
            if columns == 1
            else f"the lectures of its {columns} signature columns"
        )
        super().__init__(f"Rollmark did not print this page. Say {asked}.")


@dataclass(frozen=True, slots=True)
class Directions:
    """What the lecturer says about the pages. Rollmark's own pages need none of it."""

    course: str | None = None  # pages of any other are refused
    lectures: Sequence[str] = ()  # of the signature columns, from the left
    columns: Sequence[int] = ()  # the columns, from 0, that those lectures are in; by default all
    roster_order: bool = False  # the rows follow the roster, from one page on to the next
    # Whose some rows are, if anyone's. They count from 0, on from one page to the next.
    students: Mapping[int, str | None] = field(default_factory=dict)
    consent_given: bool = False  # the class agreed to checks, apart from those who withdrew


@dataclass(frozen=True, slots=True)
class Reading:
    cells: list[SignatureCell] = field(default_factory=list)
    applicants: list[Applicant] = field(default_factory=list)  # on an enrolment page
    warnings: list[str] = field(default_factory=list)
    first_row: int = 0  # its number among those of all the pages


class Reader:
    def __init__(self, actor: Actor, galleries: Galleries, directions: Directions) -> None:
        self._actor = actor
        self._galleries, self._records, self._directions = galleries, galleries.records, directions
        self._owners = RowOwners(self._records, "imported" if directions.roster_order else None)
        self._earlier: list[SignatureCell] = []  # without their ink
        self.rows_read = 0

    def read(self, sheet: Sheet) -> Reading:
        directions = self._directions
        transcript = transcribe(self._actor, sheet, directions.course)
        if not (printed := transcript.printed):
            lectures = self._lectures_by_column(transcript.columns)
            transcript = transcript if directions.roster_order else with_print(transcript, sheet)
        elif printed.lecture:
            lectures = {0: own_lecture(self._actor, printed.lecture)}
        else:
            return Reading(applicants=applicants(self._galleries, sheet, printed))
        for column, lecture in lectures.items():
            if any(cell.column == column and cell.state == "signed" for cell in transcript.cells):
                require_held(self._actor, lecture)
        course = printed.course if printed else str(directions.course)
        ids, first = {column: lecture.id for column, lecture in lectures.items()}, self.rows_read
        cells, warnings = checked_cells(
            self._galleries,
            course,
            transcript,
            sheet.inks,
            ids,
            self._row_owners(transcript, course, list(ids.values())),
            to_be_checked(self._records, course, directions.consent_given),
        )
        if printed and directions.lectures and lectures[0].id not in directions.lectures:
            start = f"{local(self._records, lectures[0].starts_at):%Y-%m-%d %H:%M}"
            warnings.append(
                f"This page was printed for another lecture, so it is read for {start}."
            )
        doubt_repeats(self._records, cells, self._earlier)
        self._earlier += (replace(cell, ink=None, sample=None) for cell in cells)
        return Reading(cells, warnings=warnings, first_row=first)

    def head_count_warnings(self, heads: int) -> list[str]:
        """For the pages read so far."""
        return head_count_warnings(self._records, self._earlier, heads)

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

    def _row_owners(self, transcript: Transcript, course: str, lectures: list[str]) -> list[Owner]:
        roster = expected_at(self._records, course, lectures)
        owners = self._owners.of(transcript, roster, lectures)
        first, self.rows_read = self.rows_read, self.rows_read + len(owners)
        for number, student in self._directions.students.items():
            if first <= number < self.rows_read:
                if student and student not in (each.id for each in roster):
                    raise NotFoundError(f"Student {student} is not on this lecture's roster.")
                owners[number - first] = Owner(student)
        return owners


def placed_cells(
    transcript: Transcript, lectures: Mapping[int, str], owners: Sequence[Owner]
) -> list[SignatureCell]:
    """The cells of the columns that have a lecture, each with its row's student."""
    printed = transcript.printed.students if transcript.printed else []
    return [
        SignatureCell(
            cell.place,
            cell.row,
            lectures[cell.column],
            student := owners[cell.row].student,
            printed[cell.row : cell.row + 1] == [student],
            cell.state,
            cell.struck,
            cell.comparable,
        )
        for cell in transcript.cells
        if cell.column in lectures
    ]


def checked_cells(
    galleries: Galleries,
    course: str,
    transcript: Transcript,
    inks: Mapping[Place, Image],
    lectures: Mapping[int, str],
    owners: Sequence[Owner],
    consenting: Collection[str],
) -> tuple[list[SignatureCell], list[str]]:
    """Those cells with their evidence and doubts, and warnings about the page."""
    cells = placed_cells(transcript, lectures, owners)
    for cell in cells:
        cell.ink = inks.get(cell.place)
        cell.doubt = owners[cell.row].doubt if cell.may_be_signed else None
    classmates = [student.id for student in list_students(galleries.records, course)]
    warnings = check(galleries, cells, classmates, consenting)
    if transcript.unlisted:
        warnings.append(f"Spare rows signed: {transcript.unlisted}. Mark those students yourself.")
    return cells, warnings
