"""Enrolling handwriting and checking exam scripts.

The browser sends one student's files at a time, so no scan is kept and a stopped run resumes.
"""

import threading
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from rollmark.accounts.actor import Actor
from rollmark.enrollment.status import class_members
from rollmark.errors import InputError, NotFoundError
from rollmark.exams.listing import list_exams, remove_exam
from rollmark.records.exams import Exam
from rollmark.teaching.courses import course_students
from rollmark.web.access import Me, OwnCourse
from rollmark.web.guard import accepts_upload
from rollmark.web.rendering import Link, download, page, redirect, url

if TYPE_CHECKING:
    from rollmark.exams.files import File

MEGABYTES = 200  # for one student
_reading = threading.Semaphore(2)  # more at once would only starve the door

router = APIRouter(prefix="/exams")
links = [Link("course", "Exams", "/exams", "file")]


class Listed(BaseModel):
    name: str = Field(max_length=1000)
    size: int
    modified_ms: int


def _exam(course: OwnCourse, exam: str) -> Exam:
    return Exam(course.id, exam)


OwnExam = Annotated[Exam, Depends(_exam)]
Times = Annotated[list[int], Form()]


@router.get("")
def overview(request: Request, me: Me, course: OwnCourse) -> Response:
    members = class_members(me, course.id)
    return page(
        request,
        "exams.html",
        course=course,
        exams=list_exams(me, course.id),
        students=len(members),
        enrolled=sum("handwriting" in member.ready.usable for member in members),
        megabytes=MEGABYTES,
    )


@router.post("/plan")
@accepts_upload(megabytes=8)
def plan(
    me: Me,
    course: OwnCourse,
    kind: Literal["references", "scripts"],
    files: list[Listed],
    exam: str = "",
) -> dict[str, object]:
    """Which files the browser should send together, and which it need not send again."""
    from rollmark.exams.checking import Checker
    from rollmark.exams.files import File, by_student

    listed = [File(file.name, file.size, file.modified_ms) for file in files]
    theirs, strays = by_student(listed, _students(me, course.id))
    waiting = list(theirs)
    if kind == "scripts":
        waiting = Checker(me, Exam(course.id, exam)).unchecked(theirs)
    return {
        "waiting": [[file.name for file in theirs[student]] for student in waiting],
        "done": len(theirs) - len(waiting),
        "strays": strays,
    }


@router.post("/references")
@accepts_upload(megabytes=MEGABYTES)
def enrol(
    me: Me,
    course: OwnCourse,
    files: list[UploadFile],
    modified_ms: Times,
    consent: Annotated[bool, Form()] = False,
    with_signature: Annotated[bool, Form()] = False,
) -> dict[str, list[str]]:
    from rollmark.enrollment.consent import DeclinedError
    from rollmark.exams.references import enrol_handwriting, handwriting_consent
    from rollmark.models.handwriting.engine import HandwritingEngine

    if not consent:
        raise InputError("Nobody is enrolled without consent.")
    agreed = handwriting_consent(with_signature, bulk=True)
    with _reading:
        student, theirs = _one_student(me, course.id, files, modified_ms)
        try:
            enrolled = enrol_handwriting(me, HandwritingEngine(), student, theirs, agreed)
        except DeclinedError as why:  # no failure, so that the rest of the folder goes on
            return {"notes": [f"Skipped {student}: {why}"], "skipped": [student]}
    return {"notes": enrolled.notes}


@router.post("/scripts")
@accepts_upload(megabytes=MEGABYTES)
def check(
    me: Me, exam: OwnExam, files: list[UploadFile], modified_ms: Times
) -> dict[str, list[str]]:
    from rollmark.exams.checking import Checker

    with _reading:
        student, theirs = _one_student(me, exam.course, files, modified_ms)
        Checker(me, exam).check(student, theirs)
    return {"notes": []}


@router.get("/results")
def results(request: Request, me: Me, exam: OwnExam) -> Response:
    from rollmark.exams.results import script_results
    from rollmark.exams.sentences import odds

    found = script_results(me, exam)
    return page(request, "exam_results.html", exam=exam, results=found, odds=odds)


@router.get("/report")
def show_report(me: Me, exam: OwnExam, student: str, save: bool = False) -> Response:
    from rollmark.exams.report import CONTENT_POLICY, report
    from rollmark.exams.results import script_results

    result = next((each for each in script_results(me, exam) if each.student.id == student), None)
    if result is None:
        raise NotFoundError(f"{exam.name} has no script of student {student}.")
    html = report(me, exam, result)
    if save:
        return download(html.encode(), f"{exam.name} {student}.html", "text/html")
    policy = f"{CONTENT_POLICY}; frame-ancestors 'self'"
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


@router.post("/remove")
def remove(request: Request, me: Me, exam: OwnExam) -> Response:
    remove_exam(me, exam)
    return redirect(request, url("/exams", course=exam.course), f"Removed {exam.name}.")


def _students(me: Actor, course: str) -> list[str]:
    return [student.id for student in course_students(me, course)]


def _one_student(
    me: Actor, course: str, uploads: list[UploadFile], modified_ms: list[int]
) -> "tuple[str, list[File]]":
    from rollmark.exams.files import File, by_student

    if len(uploads) != len(modified_ms):
        raise InputError("Each file needs the time at which it was modified.")
    files = [
        File(upload.filename or "", upload.size or 0, modified, upload.file.read())
        for upload, modified in zip(uploads, modified_ms, strict=True)
    ]
    theirs, strays = by_student(files, _students(me, course))
    if strays or len(theirs) > 1:
        raise InputError("Send the files of one student of this course at a time.")
    return theirs.popitem()
