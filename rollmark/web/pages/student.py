"""Finding a student, and their page: attendance, consent, ways in, and their rights."""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from rollmark.accounts.permissions import own_course, own_courses, own_students
from rollmark.enrollment import rights, ways_in
from rollmark.enrollment.status import student_status
from rollmark.records.consents import PURPOSES, Purpose
from rollmark.reports.actions import show_timeline
from rollmark.teaching.leave import show_leave
from rollmark.teaching.members import course_spells, spells_seen
from rollmark.teaching.watching import student_tags, tags_seen
from rollmark.web.access import Me, OwnStudent
from rollmark.web.forms import SeenFields
from rollmark.web.listing import listing
from rollmark.web.periods import PagePeriod, period_values
from rollmark.web.rendering import Link, download, redirect, url
from rollmark.web.rendering import page as render

router = APIRouter()
links = [Link("navigation", "Students", "/students", "people")]


def _their_page(student: OwnStudent, course: str = "") -> str:
    return url("/student", student=student.id, course=course)


TheirPage = Annotated[str, Depends(_their_page)]


@router.get("/students")
def find_students(request: Request, me: Me, search: str = "", page: int = 1) -> Response:
    everyone = own_students(me)
    students = listing(everyone, lambda student: student, search, page)
    return render(request, "students.html", students=students, total=len(everyone))


@router.get("/student")
def student_page(
    request: Request, me: Me, asked: PagePeriod, student: str, course: str = ""
) -> Response:
    status, spells = student_status(me, student), course_spells(me, student)
    others = [each.id for each in own_courses(me) if me.is_office and each.id not in spells]
    tags = student_tags(me, student) if me.is_office else {}
    return render(
        request,
        "student.html",
        held=status,
        course=own_course(me, course) if course else next(iter(status.courses), None),
        timeline=show_timeline(me, student, asked),
        spells=spells,
        spells_seen=spells_seen(me, student),
        joinable=[*spells, *others],
        leave=show_leave(me, student) if me.is_office else [],
        tags=tags,
        tags_seen=tags_seen(tags),
        **period_values(me, asked),
    )


@router.get("/student/export")
def export_student(me: Me, student: str) -> Response:
    text = json.dumps(rights.export_student(me, student), ensure_ascii=False, indent=2)
    return download(text.encode(), f"student {student}.json", "application/json")


@router.post("/student/consent")
def give_consent(
    request: Request,
    me: Me,
    student: str,
    back: TheirPage,
    seen: SeenFields,
    purposes: Annotated[tuple[Purpose, ...], Form()] = (),
    guardian: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    rights.give_consent(me, student, purposes, guardian.strip(), seen)
    return redirect(request, back, "Consent is recorded.")


@router.post("/student/forget")
def withdraw_consent(
    request: Request, me: Me, student: str, back: TheirPage, purpose: Purpose | None = None
) -> Response:
    erased = rights.forget(me, student, [purpose] if purpose else PURPOSES)
    note = f"Consent is withdrawn. Templates erased: {erased}. Attendance stays on the register."
    return redirect(request, back, note)


@router.post("/student/card")
def change_card(
    request: Request,
    me: Me,
    student: str,
    back: TheirPage,
    seen: SeenFields,
    card: Annotated[str | None, Form()] = None,
    alone: Annotated[bool, Form()] = False,
) -> Response:
    ways_in.set_card(me, student, card, alone=alone, seen=seen)
    return redirect(request, back, "The card is saved." if card else "The card no longer works.")


@router.post("/student/pin")
def new_pin(
    request: Request, me: Me, student: OwnStudent, back: TheirPage, seen: SeenFields
) -> Response:
    pin = ways_in.choose_no_biometrics(me, student.id, seen)
    note = f"The PIN for {student.name} is {pin}. Pass it on now: it is shown only this once."
    return redirect(request, back, note)


@router.post("/student/pin/withdraw")
def take_back_pin(
    request: Request, me: Me, student: str, back: TheirPage, seen: SeenFields
) -> Response:
    ways_in.take_back_pin(me, student, seen)
    return redirect(request, back, "The PIN no longer works.")


@router.post("/student/cue")
def change_cue(request: Request, me: Me, student: str, back: TheirPage, exempt: bool) -> Response:
    ways_in.set_cue_exempt(me, student, exempt)
    return redirect(request, back, "Saved.")
