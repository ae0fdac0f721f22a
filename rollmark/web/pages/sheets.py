"""Printing paper sheets, and reviewing photographed ones."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Request, Response, UploadFile

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.errors import InputError, NotFoundError, SampleError
from rollmark.records.courses import Course
from rollmark.records.lectures import Lecture
from rollmark.teaching.courses import course_groups
from rollmark.teaching.lectures import course_lectures, upcoming_lectures
from rollmark.web.access import Me, OwnCourse, OwnLecture, request_galleries
from rollmark.web.guard import accepts_upload
from rollmark.web.rendering import Link, download, page, redirect, url
from rollmark.web.uploads import Upload

if TYPE_CHECKING:
    from rollmark.enrollment.gallery import Galleries
    from rollmark.paper.rows.reading import Reading
    from rollmark.samples import Image

MOST_PAGES = 10
UPLOAD_MEGABYTES = 35
ROW_PREFIX = "row-"
_READING = threading.Lock()  # one upload at a time leaves the door a processor

router = APIRouter()
links = [
    Link("lecture", "Paper sheet", "/lecture/sheets", "file"),
    Link("course", "Paper sheets", "/course/sheets", "file"),
]


@dataclass(frozen=True)
class _Asked:
    """The uploaded pages, and what the lecturer has said about them. All of it is in the query."""

    course: Course
    uploads: list[Upload]
    lecture: str  # whose page the upload came from
    columns: list[str]  # a lecture for each signature column, or nothing to skip it
    roster_order: bool
    students: dict[int, str]
    heads: int | None
    consent_given: bool


def _asked(
    request: Request,
    me: Me,
    course: OwnCourse,
    upload: Annotated[list[str], Query(max_length=MOST_PAGES)],
    column: Annotated[list[str] | None, Query()] = None,
    lecture: str = "",
    roster_order: bool = False,
    heads: Annotated[int | None, Query(ge=0)] = None,
    consent_given: bool = False,
) -> _Asked:
    uploads = [request.app.state.uploads.find(each, me.name) for each in upload]
    numbered = (
        (name.removeprefix(ROW_PREFIX), value) for name, value in request.query_params.items()
    )
    students = {
        int(n): student for n, student in numbered if n.isdecimal() and len(n) < 6 and student
    }
    return _Asked(
        course, uploads, lecture, column or [], roster_order, students, heads, consent_given
    )


Asked = Annotated[_Asked, Depends(_asked)]


async def _decisions(request: Request) -> dict[str, bool]:
    form = await request.form()
    return {
        name: value == "present" for name, value in form.items() if value in ("present", "absent")
    }


@router.get("/lecture/sheets")
def lecture_sheets(request: Request, me: Me, lecture: OwnLecture) -> Response:
    return _sheets(request, me, own_course(me, lecture.course), lecture)


@router.get("/course/sheets")
def course_sheets(request: Request, me: Me, course: OwnCourse) -> Response:
    return _sheets(request, me, course, None)


def _sheets(request: Request, me: Actor, course: Course, lecture: Lecture | None) -> Response:
    return page(
        request,
        "sheets.html",
        course=course,
        lecture=lecture,
        upcoming=upcoming_lectures(me, course.id),
        groups=course_groups(me, course.id),
        most_pages=MOST_PAGES,
        megabytes=UPLOAD_MEGABYTES,
    )


@router.post("/sheets/print")
def print_sign_in(
    me: Me, course: OwnCourse, lecture: Annotated[list[str] | None, Form()] = None
) -> Response:
    from rollmark.paper.printing.pdf import sign_in_sheets

    chosen = [each.id for each in course_lectures(me, course.id) if each.id in (lecture or [])]
    return download(sign_in_sheets(me, chosen).pdf, f"{course.id} sign-in.pdf", "application/pdf")


@router.post("/sheets/print/enrolment")
def print_enrolment(me: Me, course: OwnCourse, group: Annotated[str, Form()] = "") -> Response:
    from rollmark.paper.printing.pdf import enrolment_sheets

    printed = enrolment_sheets(me, course.id, group)
    return download(printed.pdf, f"{course.id} enrolment.pdf", "application/pdf")


@router.post("/sheets/upload")
@accepts_upload(megabytes=UPLOAD_MEGABYTES)
def take_pages(
    request: Request,
    me: Me,
    course: OwnCourse,
    files: list[UploadFile],
    photo: UploadFile | None = None,
    lecture: str = "",
    heads: Annotated[int | None, Form(ge=0)] = None,
    consent_given: Annotated[bool, Form()] = False,
) -> Response:
    from rollmark.paper.rows.head_count import count_heads

    _check_count(len(files))
    if heads is None and photo and photo.size:
        with _READING:
            heads = count_heads(request_galleries(request).matchers, photo.file.read())
    uploads = [
        Upload(me.name, course.id, file.filename or "The file", file.file.read()) for file in files
    ]
    for upload in uploads:
        request.app.state.uploads.keep(upload)
    review = url(
        "/sheets/review",
        course=course.id,
        lecture=lecture,
        heads=heads,
        consent_given=consent_given or None,
    )
    return redirect(request, "&".join([review, *(f"upload={upload.id}" for upload in uploads)]))


@router.get("/sheets/review")
def review(request: Request, me: Me, asked: Asked) -> Response:
    from rollmark.paper.rows.ocr import NoOcrError
    from rollmark.paper.rows.reading import WhichLecturesError
    from rollmark.paper.rows.review import page_view

    galleries = request_galleries(request)
    held = [each for each in course_lectures(me, asked.course.id) if not each.cancelled]
    shared: dict[str, Any] = {
        "asked": asked,
        "query": request.query_params.multi_items(),
        "lectures": held,
    }
    try:
        readings, warnings = _read(me, galleries, asked)
    except WhichLecturesError as error:
        return page(request, "sheets_question.html", columns=error.columns, problem="", **shared)
    except NoOcrError as error:
        return page(
            request,
            "sheets_question.html",
            columns=len(asked.columns) or 1,
            problem=str(error),
            **shared,
        )
    pages = [page_view(me, galleries, reading) for reading in readings]
    confirm = f"/sheets/confirm?{request.url.query}"
    return page(
        request, "sheets_review.html", pages=pages, warnings=warnings, confirm=confirm, **shared
    )


@router.post("/sheets/confirm")
def confirm(
    request: Request,
    me: Me,
    asked: Asked,
    decisions: Annotated[dict[str, bool], Depends(_decisions)],
) -> Response:
    """Reads the pages again, so that nothing but the upload waits in memory meanwhile."""
    from rollmark.paper.recording.enrolments import enrol_applicant
    from rollmark.paper.recording.marks import record_cells
    from rollmark.paper.rows.review import summary

    galleries = request_galleries(request)
    readings, _ = _read(me, galleries, asked)
    outcomes: list[str] = []
    refusals = {}
    for number, reading in enumerate(readings):
        names = {cell.place: "cell-{}-{}-{}".format(number, *cell.place) for cell in reading.cells}
        decided = {place: decisions[name] for place, name in names.items() if name in decisions}
        outcomes += record_cells(me, galleries, reading.cells, decided)
        for applicant in reading.applicants:
            if not applicant.obstacle:
                refusals[applicant.student] = enrol_applicant(me, galleries, applicant)
    for upload in asked.uploads:
        request.app.state.uploads.drop(upload)
    lectures = {cell.lecture for reading in readings for cell in reading.cells}
    to = (
        url("/lecture", lecture=lectures.pop())
        if len(lectures) == 1
        else url("/course", course=asked.course.id)
    )
    return redirect(request, to, summary(outcomes, refusals))


def _read(me: Actor, galleries: "Galleries", asked: _Asked) -> "tuple[list[Reading], list[str]]":
    from rollmark.paper.cells.inspection import inspect_page
    from rollmark.paper.rows.reading import Directions, Reader

    given = {n: lecture for n, lecture in enumerate(asked.columns) if lecture}
    directions = Directions(
        course=asked.course.id,
        lectures=list(given.values()) if asked.columns else [asked.lecture] * bool(asked.lecture),
        columns=list(given),
        roster_order=asked.roster_order,
        students=asked.students,
        consent_given=asked.consent_given,
    )
    reader, readings = Reader(me, galleries, directions), []
    with _READING:
        for name, photo in _photos(asked.uploads):
            try:
                readings.append(reader.read(inspect_page(photo)))
            except (SampleError, NotFoundError) as error:
                raise InputError(f"{name}: {error}") from error
    warnings = [warning for reading in readings for warning in reading.warnings]
    return readings, (
        [] if asked.heads is None else reader.head_count_warnings(asked.heads)
    ) + warnings


def _photos(uploads: list[Upload]) -> "Iterator[tuple[str, Image]]":
    from rollmark.importing.documents import read_pages

    count = 0
    for upload in uploads:
        for number, photo in enumerate(read_pages(upload.content, upload.name), 1):
            _check_count(count := count + 1)
            yield f"{upload.name}, page {number}", photo


def _check_count(pages: int) -> None:
    if pages > MOST_PAGES:
        raise InputError(
            f"Upload at most {MOST_PAGES} pages at once. `rollmark sheet read` takes more."
        )
