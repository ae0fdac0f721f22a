"""The forms on a student's page for their leave, their dates in a course, and their tags."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.permissions import may_see_student
from rollmark.teaching import leave, members, watching
from rollmark.web.access import Me, open_to_office
from rollmark.web.forms import SeenFields
from rollmark.web.rendering import redirect, url

Day = Annotated[date, Form()]
Text = Annotated[str, Form()]

router = APIRouter(prefix="/student")


def _back(request: Request, me: Me, student: str, note: str) -> Response:
    """A lecturer no longer reaches a student who has left."""
    to = url("/student", student=student) if may_see_student(me, student) else "/students"
    return redirect(request, to, note)


@router.post("/excuse")
@open_to_office
def excuse(
    request: Request, me: Me, student: str, first: Day, last: Day, reason: Text, course: Text = ""
) -> Response:
    entered = leave.excuse(me, student, first, last, reason, course)
    return _back(request, me, student, f"Excused from {leave.describe_leave(entered)}.")


@router.post("/excuse/remove")
@open_to_office
def take_back_leave(request: Request, me: Me, student: str, entry: str) -> Response:
    leave.take_back_leave(me, student, entry)
    return _back(request, me, student, "That leave is taken back.")


@router.post("/joined")
@open_to_office
def joined(
    request: Request, me: Me, student: str, seen: SeenFields, course: Text, day: Day
) -> Response:
    code = members.join_course(me, student, course, day, seen)
    return _back(request, me, student, f"They joined {code} on {day}.")


@router.post("/left")
@open_to_office
def left(
    request: Request, me: Me, student: str, seen: SeenFields, day: Day, course: Text = ""
) -> Response:
    codes = members.leave_courses(me, student, course, day, seen)
    return _back(request, me, student, f"They left {', '.join(codes)} on {day}.")


@router.post("/tag")
@open_to_office
def tag(
    request: Request, me: Me, student: str, seen: SeenFields, name: Text, value: Text = ""
) -> Response:
    watching.tag_student(me, student, {name: value}, seen)
    return _back(request, me, student, "The tag is saved." if value else "The tag is taken off.")
