"""Finding a student, and their page: attendance, consent, ways in, and their rights."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from rollmark.enrollment.rights import choose_no_biometrics, everything_held, forget
from rollmark.errors import InputError
from rollmark.records.accounts import Account, courses_of, may_see_course
from rollmark.records.audit import audit
from rollmark.records.consents import PURPOSES, Purpose, record_consent
from rollmark.records.courses import Course, Student
from rollmark.records.database import Records
from rollmark.records.templates import enrolled_kinds
from rollmark.records.ways_in import set_card, set_cue_exempt, way_in, withdraw_pin
from rollmark.reports.register import term_register
from rollmark.web.access import Me, OwnStudent, SiteRecords, own_course
from rollmark.web.listing import listing
from rollmark.web.rendering import Link, download, redirect, url
from rollmark.web.rendering import page as render

router = APIRouter()
links = [Link("navigation", "Students", "/students", "people")]


def _their_page(student: OwnStudent, course: str = "") -> str:
    return url("/student", student=student.id, course=course)


TheirPage = Annotated[str, Depends(_their_page)]


@router.get("/students")
def find_students(
    request: Request, records: SiteRecords, me: Me, search: str = "", page: int = 1
) -> Response:
    rows = records.rows(
        """SELECT * FROM students WHERE :all OR id IN (
            SELECT student FROM memberships JOIN account_courses USING (course)
            WHERE account = :account)
        ORDER BY name COLLATE NOCASE, id""",
        {"all": me.is_administrator, "account": me.name},
    )
    students = listing([Student(*row) for row in rows], lambda student: student, search, page)
    return render(request, "students.html", students=students, total=len(rows))


@router.get("/student")
def student_page(
    request: Request, records: SiteRecords, me: Me, student: OwnStudent, course: str = ""
) -> Response:
    theirs = _courses(records, student)
    courses = [known for known in courses_of(records, me) if known.id in theirs]
    chosen = own_course(records, me, course) if course else next(iter(courses), None)
    consents = records.rows(
        "SELECT *, max(n) FROM consents WHERE student = ? GROUP BY purpose", [student.id]
    )
    return render(
        request,
        "student.html",
        student=student,
        courses=courses,
        course=chosen,
        consents={row["purpose"]: row for row in consents},
        kinds=enrolled_kinds(records, [student.id])[student.id],
        way_in=way_in(records, student.id),
        may_export=_may_export(records, me, student),
        **_attendance(records, student, chosen),
    )


def _attendance(records: Records, student: Student, course: Course | None) -> dict[str, Any]:
    if course:
        register = term_register(records, course.id)
        for row in register.rows:
            if row.student.id == student.id:
                pairs = zip(register.lectures, row.statuses, strict=True)
                hidden = ("not expected", "not yet")
                return {"row": row, "lectures": [pair for pair in pairs if pair[1] not in hidden]}
    return {"row": None, "lectures": []}


def _courses(records: Records, student: Student) -> set[str]:
    sql = "SELECT course FROM memberships WHERE student = ?"
    return {course for (course,) in records.rows(sql, [student.id])}


def _may_export(records: Records, me: Account, student: Student) -> bool:
    """The export holds their marks in every course, other lecturers' included."""
    return all(may_see_course(records, me, course) for course in _courses(records, student))


@router.get("/student/export")
def export_student(records: SiteRecords, me: Me, student: OwnStudent) -> Response:
    if not _may_export(records, me, student):
        raise HTTPException(403, "This student is also in other courses. Ask an administrator.")
    audit(records, me.name, "exported all that is held", student.id)
    text = json.dumps(everything_held(records, student.id), ensure_ascii=False, indent=2)
    return download(text.encode(), f"student {student.id}.json", "application/json")


@router.post("/student/consent")
def give_consent(
    request: Request,
    records: SiteRecords,
    me: Me,
    student: OwnStudent,
    back: TheirPage,
    purposes: Annotated[tuple[Purpose, ...], Form()] = (),
    guardian: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    if not purposes:
        raise InputError("Tick what the student agrees to.")
    record_consent(records, student.id, set(purposes), who=me.name, guardian=guardian.strip())
    return redirect(request, back, "Consent is recorded.")


@router.post("/student/forget")
def withdraw_consent(
    request: Request,
    records: SiteRecords,
    me: Me,
    student: OwnStudent,
    back: TheirPage,
    purpose: Purpose | None = None,
) -> Response:
    erased = forget(records, student.id, me.name, [purpose] if purpose else PURPOSES)
    note = f"Consent is withdrawn. Templates erased: {erased}. Attendance stays on the register."
    return redirect(request, back, note)


@router.post("/student/card")
def change_card(
    request: Request,
    records: SiteRecords,
    me: Me,
    student: OwnStudent,
    back: TheirPage,
    card: Annotated[str | None, Form()] = None,
) -> Response:
    set_card(records, student.id, card, who=me.name)
    return redirect(request, back, "The card is saved." if card else "The card no longer works.")


@router.post("/student/pin")
def new_pin(
    request: Request, records: SiteRecords, me: Me, student: OwnStudent, back: TheirPage
) -> Response:
    pin = choose_no_biometrics(records, student.id, me.name)
    note = f"The PIN for {student.name} is {pin}. Pass it on now: it is shown only this once."
    return redirect(request, back, note)


@router.post("/student/pin/withdraw")
def take_back_pin(
    request: Request, records: SiteRecords, me: Me, student: OwnStudent, back: TheirPage
) -> Response:
    with records.writing():
        withdraw_pin(records, student.id)
        audit(records, me.name, "took back a PIN", student.id)
    return redirect(request, back, "A PIN or a card alone no longer checks this student in.")


@router.post("/student/cue")
def change_cue(
    request: Request,
    records: SiteRecords,
    me: Me,
    student: OwnStudent,
    back: TheirPage,
    exempt: bool,
) -> Response:
    set_cue_exempt(records, student.id, exempt, who=me.name)
    return redirect(request, back, "Saved.")
