"""Choosing what the door checks for a course, or for one lecture."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.actor import Actor
from rollmark.enrollment.status import without_a_way
from rollmark.records.lectures import Lecture
from rollmark.teaching.checks import DESCRIPTIONS, USUAL, choose_check, show_check
from rollmark.web.access import Me, OwnCourse, OwnLecture
from rollmark.web.forms import SeenFields
from rollmark.web.rendering import Link, page, redirect, url

router = APIRouter()
links = [
    Link("course", "Door check", "/course/check", "shield"),
    Link("lecture", "Door check", "/lecture/check", "shield"),
]

CheckField = Annotated[str, Form(max_length=20)]


@router.get("/course/check")
def course_check(request: Request, me: Me, course: OwnCourse) -> Response:
    return _check_page(request, me, course.id, None)


@router.get("/lecture/check")
def lecture_check(request: Request, me: Me, lecture: OwnLecture) -> Response:
    return _check_page(request, me, lecture.course, lecture)


@router.post("/course/check")
def choose_for_course(
    request: Request, me: Me, course: OwnCourse, seen: SeenFields, check: CheckField
) -> Response:
    choose_check(me, course.id, check, seen=seen)
    return redirect(request, url("/course/check", course=course.id), "Saved.")


@router.post("/lecture/check")
def choose_for_lecture(
    request: Request, me: Me, lecture: OwnLecture, seen: SeenFields, check: CheckField
) -> Response:
    mode = choose_check(me, lecture.course, check, lecture.id, seen).in_force.mode
    note = f"The door's check is now: {DESCRIPTIONS[mode][0].lower()}."
    return redirect(request, url("/lecture", lecture=lecture.id), note)


def _check_page(request: Request, me: Actor, course: str, lecture: Lecture | None) -> Response:
    lecture_id = lecture.id if lecture else None
    allowed = me.records.settings.door.allowed_modes
    return page(
        request,
        "check.html",
        course=course,
        lecture=lecture,
        choice=show_check(me, course, lecture_id),
        usual=USUAL,
        descriptions=DESCRIPTIONS,
        unready={mode: without_a_way(me, course, mode, lecture_id) for mode in allowed},
    )
