"""A course's lectures, students and settings."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.enrollment.status import class_members
from rollmark.errors import InputError
from rollmark.reports.actions import show_register
from rollmark.teaching import courses
from rollmark.teaching.courses import course_groups
from rollmark.teaching.lectures import room_warning
from rollmark.web.access import Me, OwnCourse
from rollmark.web.forms import SeenFields, sent_text
from rollmark.web.listing import listing
from rollmark.web.periods import PagePeriod, period_values
from rollmark.web.rendering import page as render
from rollmark.web.rendering import redirect, url
from rollmark.web.roster import phase

router = APIRouter()


@router.get("/course")
def lectures(request: Request, me: Me, course: OwnCourse, asked: PagePeriod) -> Response:
    register, now = show_register(me, course.id, replace(asked, onward=True)), me.records.now()
    rows = [
        (lecture, phase(lecture, course.early_minutes, now), totals)
        for lecture, totals in zip(register.lectures, register.totals, strict=True)
    ]
    return render(
        request,
        "course_lectures.html",
        course=course,
        groups=course_groups(me, course.id),
        warning=room_warning(me, [course.id]),
        coming=[row for row in rows if row[0].ends_at > now],
        past=[row for row in reversed(rows) if row[0].ends_at <= now],
        period=register.period,
        **period_values(me, asked),
    )


@router.get("/course/students")
def students(
    request: Request, me: Me, course: OwnCourse, search: str = "", page: int = 1
) -> Response:
    members = class_members(me, course.id)
    return render(
        request,
        "course_students.html",
        course=course,
        groups=course_groups(me, course.id),
        members=listing(members, lambda member: member.student, search, page),
        total=len(members),
        ready=sum(bool(member.ready.way) for member in members),
    )


@router.post("/course/students")
def add_student(
    request: Request,
    me: Me,
    course: OwnCourse,
    student: Annotated[str, Form(max_length=100)],
    name: Annotated[str, Form(max_length=200)],
    email: Annotated[str, Form(max_length=200)] = "",
    group: Annotated[str, Form(max_length=100)] = "",
) -> Response:
    from rollmark.importing import rosters

    listed = rosters.ListedStudent(
        student.strip(), " ".join(name.split()), email.strip() or None, (group,) * bool(group)
    )
    if not (listed.id and listed.name):
        raise InputError("A student needs a number and a name.")
    rosters.add_student(me, course.id, listed)
    return redirect(
        request, url("/course/students", course=course.id), f"{listed.name} is in the course."
    )


@router.post("/course/students/remove")
def remove_student(request: Request, me: Me, course: OwnCourse, student: str) -> Response:
    note = f"{courses.remove_student(me, course.id, student).name} has left the course."
    return redirect(request, url("/course/students", course=course.id), note)


@router.get("/course/settings")
def course_settings(request: Request, me: Me, course: OwnCourse) -> Response:
    return render(
        request,
        "course_settings.html",
        course=course,
        groups=course_groups(me, course.id),
        seen=courses.course_fields(course),
        is_empty=courses.may_delete_course(me, course.id),
    )


@router.post("/course/settings")
def save_settings(
    request: Request,
    me: Me,
    course: OwnCourse,
    seen: SeenFields,
    title: Annotated[str | None, sent_text("title", 200)],
    early_minutes: Annotated[int | None, Form()] = None,
    late_minutes: Annotated[int | None, Form()] = None,
    required_percent: Annotated[float | None, Form()] = None,
) -> Response:
    courses.change_course(
        me,
        course.id,
        title=title,
        early_minutes=early_minutes,
        late_minutes=late_minutes,
        required_share=None if required_percent is None else required_percent / 100,
        seen=seen,
    )
    return redirect(request, url("/course/settings", course=course.id), "Saved.")


@router.post("/course/rename")
def rename(request: Request, me: Me, course: OwnCourse, code: Annotated[str, Form()]) -> Response:
    code = courses.rename_course(me, course.id, code).id
    return redirect(request, url("/course/settings", course=code), f"{course.id} is now {code}.")


@router.post("/course/delete")
def delete(request: Request, me: Me, course: OwnCourse) -> Response:
    return redirect(request, "/", f"{courses.delete_course(me, course.id).id} is deleted.")
