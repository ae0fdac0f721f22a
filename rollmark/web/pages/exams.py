"""Enrolling handwriting and checking exam scripts.

The browser sends one student's files at a time, so no scan is kept and a stopped run resumes.
"""

import threading
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from rollmark.errors import InputError, NotFoundError
from rollmark.exams.store import Exam, list_exams, remove_exam
from rollmark.records.audit import audit
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.templates import enrolled_kinds
from rollmark.web.access import Me, OwnCourse, SiteRecords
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
def overview(request: Request, records: SiteRecords, course: OwnCourse) -> Response:
    kinds = enrolled_kinds(records, _students(records, course.id))
    return page(
        request,
        "exams.html",
        course=course,
        exams=list_exams(records, course.id),
        students=len(kinds),
        enrolled=sum("handwriting" in theirs for theirs in kinds.values()),
        megabytes=MEGABYTES,
    )


@router.post("/plan")
@accepts_upload(megabytes=8)
def plan(
    records: SiteRecords,
    course: OwnCourse,
    kind: Literal["references", "scripts"],
    files: list[Listed],
    exam: str = "",
) -> dict[str, object]:
    """Which files the browser should send together, and which it need not send again."""
    from rollmark.exams.checking import Checker
    from rollmark.exams.files import File, by_student

    listed = [File(file.name, file.size, file.modified_ms) for file in files]
    theirs, strays = by_student(listed, _students(records, course.id))
    waiting = list(theirs)
    if kind == "scripts":
        waiting = Checker(records, Exam(course.id, exam)).unchecked(theirs)
    return {
        "waiting": [[file.name for file in theirs[student]] for student in waiting],
        "done": len(theirs) - len(waiting),
        "strays": strays,
    }


@router.post("/references")
@accepts_upload(megabytes=MEGABYTES)
def enrol(
    records: SiteRecords,
    me: Me,
    course: OwnCourse,
    files: list[UploadFile],
    modified_ms: Times,
    consent: Annotated[bool, Form()] = False,
    with_signature: Annotated[bool, Form()] = False,
) -> dict[str, list[str]]:
    from rollmark.exams.references import enrol_handwriting, handwriting_consent
    from rollmark.models.handwriting.engine import HandwritingEngine

    if not consent:
        raise InputError("Nobody is enrolled without consent.")
    agreed = handwriting_consent(me.name, with_signature)
    with _reading:
        student, theirs = _one_student(records, course.id, files, modified_ms)
        enrolled = enrol_handwriting(records, HandwritingEngine(), student, theirs, agreed)
    return {"notes": enrolled.notes}


@router.post("/scripts")
@accepts_upload(megabytes=MEGABYTES)
def check(
    records: SiteRecords, me: Me, exam: OwnExam, files: list[UploadFile], modified_ms: Times
) -> dict[str, list[str]]:
    from rollmark.exams.checking import Checker

    with _reading:
        student, theirs = _one_student(records, exam.course, files, modified_ms)
        Checker(records, exam).check(student, theirs)
    audit(records, me.name, f"checked a script of {exam.name}", student)
    return {"notes": []}


@router.get("/results")
def results(request: Request, records: SiteRecords, exam: OwnExam) -> Response:
    from rollmark.exams.results import script_results
    from rollmark.exams.sentences import odds

    found = script_results(records, exam)
    return page(request, "exam_results.html", exam=exam, results=found, odds=odds)


@router.get("/report")
def show_report(
    records: SiteRecords, me: Me, exam: OwnExam, student: str, save: bool = False
) -> Response:
    from rollmark.exams.report import CONTENT_POLICY, report
    from rollmark.exams.results import script_results

    result = next(
        (each for each in script_results(records, exam) if each.student.id == student), None
    )
    if result is None:
        raise NotFoundError(f"{exam.name} has no script of student {student}.")
    html = report(exam, result)
    audit(records, me.name, f"read the report of {exam.name}", student)
    if save:
        return download(html.encode(), f"{exam.name} {student}.html", "text/html")
    policy = f"{CONTENT_POLICY}; frame-ancestors 'self'"
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


@router.post("/remove")
def remove(request: Request, records: SiteRecords, me: Me, exam: OwnExam) -> Response:
    remove_exam(records, exam, me.name)
    return redirect(request, url("/exams", course=exam.course), f"Removed {exam.name}.")


def _students(records: Records, course: str) -> list[str]:
    return [student.id for student in list_students(records, course)]


def _one_student(
    records: Records, course: str, uploads: list[UploadFile], modified_ms: list[int]
) -> "tuple[str, list[File]]":
    from rollmark.exams.files import File, by_student

    if len(uploads) != len(modified_ms):
        raise InputError("Each file needs the time at which it was modified.")
    files = [
        File(upload.filename or "", upload.size or 0, modified, upload.file.read())
        for upload, modified in zip(uploads, modified_ms, strict=True)
    ]
    theirs, strays = by_student(files, _students(records, course))
    if strays or len(theirs) > 1:
        raise InputError("Send the files of one student of this course at a time.")
    return theirs.popitem()
