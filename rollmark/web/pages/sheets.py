"""Printing paper sheets, and uploading photographed ones."""

import threading
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.errors import InputError
from rollmark.paper.review.listing import MOST_PAGES, discard_review, unfinished_reviews
from rollmark.records.courses import Course
from rollmark.records.lectures import Lecture
from rollmark.teaching.courses import course_groups
from rollmark.teaching.lectures import course_lectures, upcoming_lectures
from rollmark.web.access import Me, OwnCourse, OwnLecture, request_galleries
from rollmark.web.guard import accepts_upload
from rollmark.web.rendering import Link, download, page, redirect, url

UPLOAD_MEGABYTES = 35
_READING = threading.Lock()  # one upload at a time leaves the door a processor

router = APIRouter()
links = [
    Link("lecture", "Paper sheet", "/lecture/sheets", "file"),
    Link("course", "Paper sheets", "/course/sheets", "file"),
]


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
        unfinished=unfinished_reviews(me, course.id),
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
    from rollmark.paper.review.starting import start_review
    from rollmark.paper.rows.head_count import count_heads

    if len(files) > MOST_PAGES:
        raise InputError(
            f"Upload at most {MOST_PAGES} pages at once. `rollmark sheet read` takes more."
        )
    galleries = request_galleries(request)
    with _READING:
        if heads is None and photo and photo.size:
            heads = count_heads(galleries.matchers, photo.file.read(), photo.filename or "")
        review = start_review(
            me,
            galleries,
            course.id,
            ((file.filename or "The file", file.file.read()) for file in files),
            lecture=lecture,
            heads=heads,
            consent_given=consent_given,
        )
    return redirect(request, url("/sheets/review", review=review))


@router.post("/sheets/discard")
def discard(request: Request, me: Me, course: OwnCourse, review: str) -> Response:
    discard_review(me, course.id, review)
    note = "The review is erased, and nothing of it was recorded."
    return redirect(request, url("/course/sheets", course=course.id), note)
