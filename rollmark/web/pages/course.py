"""A course's lectures, students and settings."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.enrollment.status import class_members
from rollmark.errors import InputError
from rollmark.reports.actions import show_register
from rollmark.teaching.courses import change_course, course_groups
from rollmark.web.access import Me, OwnCourse
from rollmark.web.listing import listing
from rollmark.web.rendering import page as render
from rollmark.web.rendering import redirect, url
from rollmark.web.roster import phase

router = APIRouter()


@router.get("/course")
def lectures(request: Request, me: Me, course: OwnCourse) -> Response:
    register, now = show_register(me, course.id), me.records.now()
    rows = [
        (lecture, phase(lecture, course.early_minutes, now), totals)
        for lecture, totals in zip(register.lectures, register.totals, strict=True)
    ]
    return render(
        request,
        "course_lectures.html",
        course=course,
        groups=course_groups(me, course.id),
        coming=[row for row in rows if row[0].ends_at > now],
        past=[row for row in reversed(rows) if row[0].ends_at <= now],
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


@router.get("/course/settings")
def course_settings(request: Request, me: Me, course: OwnCourse) -> Response:
    groups = course_groups(me, course.id)
    return render(request, "course_settings.html", course=course, groups=groups)


@router.post("/course/settings")
def save_settings(
    request: Request,
    me: Me,
    course: OwnCourse,
    early_minutes: Annotated[int, Form()],
    late_minutes: Annotated[int, Form()],
    required_percent: Annotated[float, Form()],
    title: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    change_course(
        me,
        course.id,
        title=title.strip(),
        early_minutes=early_minutes,
        late_minutes=late_minutes,
        required_share=required_percent / 100,
    )
    return redirect(request, url("/course/settings", course=course.id), "Saved.")
