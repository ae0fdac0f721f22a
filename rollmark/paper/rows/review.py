"""What the review page shows of one page of a sheet."""

import base64
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.enrollment.gallery import Galleries
from rollmark.paper.cells.extraction import cell_box
from rollmark.paper.cells.pictures import cell_picture, names_picture
from rollmark.paper.cells.sheet import Place
from rollmark.paper.rows.reading import Reading, Row
from rollmark.paper.rows.recent_signatures import recent_signatures
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.courses import Student, get_student
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.marks import Mark, current_marks
from rollmark.reports.register import lecture_roster
from rollmark.samples import Box, Image

REFERENCES_SHOWN = 3


@dataclass(frozen=True, slots=True)
class CellView:
    read: SignatureCell
    box: Box
    student: Student | None
    lecture: Lecture
    mark: Mark | None  # one that stands already, and that the sheet will not change
    picture: str  # this and the references are there only for a doubtful cell
    references: list[str]


@dataclass(frozen=True, slots=True)
class PageView:
    picture: str
    size: tuple[int, int]
    foreign: bool
    cells: list[CellView]
    unmatched: list[
        tuple[Row, str]
    ]  # signed rows with no student, and a picture of each one's name
    free: list[Student]  # those who have no row
    applicants: list[tuple[Student, str, list[Box]]]  # with the obstacle to enrolling, if any


def page_view(actor: Actor, galleries: Galleries, reading: Reading) -> PageView:
    own_course(actor, reading.course)
    records, sheet = actor.records, reading.sheet
    lectures = {id_: get_lecture(records, id_) for id_ in {cell.lecture for cell in reading.cells}}
    marks = {id_: current_marks(records, id_) for id_ in lectures}
    views = []
    for cell in reading.cells:
        student = get_student(records, cell.student) if cell.student else None
        mark = marks[cell.lecture].get(cell.student or "")
        shown = student if cell.doubt and not mark else None
        views.append(
            CellView(
                cell,
                cell_box(sheet, cell.place),
                student,
                lectures[cell.lecture],
                mark,
                _data_url(cell_picture(sheet, cell.place)) if shown else "",
                _references(galleries, shown.id) if shown else [],
            )
        )
    inked = {_row_of(reading, e.place) for e in reading.cells if e.student is None and e.doubt}
    matched = {row.student for row in reading.rows}
    roster = {row.student: None for id_ in lectures for row in lecture_roster(records, id_)}
    return PageView(
        _data_url(sheet.table.picture),
        (sheet.table.picture.shape[1], sheet.table.picture.shape[0]),
        sheet.code is None,
        views,
        [
            (row, _data_url(names_picture(sheet, row.names, row.row)))
            for row in reading.rows
            if (row.names, row.row) in inked
        ],
        [student for student in roster if student.id not in matched],
        [
            (
                get_student(records, a.student),
                a.obstacle,
                [cell_box(sheet, place) for place in a.inks],
            )
            for a in reading.applicants
        ],
    )


def summary(outcomes: Sequence[str], refusals: Mapping[str, str]) -> str:
    """`refusals` has, for each student who asked to enrol, why that failed or nothing."""
    counts = Counter(outcomes)
    parts = [
        (counts["marked"], "marked present"),
        (counts["to review"], "left to review"),
        (counts["no student"], "without a student"),
        (sum(not why for why in refusals.values()), "enrolled"),
    ]
    said = ", ".join(f"{count} {words}" for count, words in parts if count) or "nothing new"
    refused = (f"{student} was not enrolled: {why}" for student, why in refusals.items() if why)
    return " ".join([f"From the sheet: {said}.", *refused])


def _row_of(reading: Reading, place: Place) -> tuple[tuple[int, ...], int]:
    return reading.sheet.columns[place[0]].names, place[1]


def _references(galleries: Galleries, student: str) -> list[str]:
    template, engine = galleries.signature(student), galleries.matchers.signature
    samples = (
        template.references
        if template
        else [*recent_signatures(galleries.records, student, engine).values()]
    )
    return [_data_url(sample.picture()) for sample in samples[:REFERENCES_SHOWN]]


def _data_url(picture: Image) -> str:
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
