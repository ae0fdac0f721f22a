"""The live roster, corrections and the review queue."""

import base64
from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import date, time
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import course_member, may_see_course, may_see_student, own_course
from rollmark.records.marks import Status
from rollmark.searching import latin_spellings
from rollmark.teaching import lectures, marks, reviews
from rollmark.web.access import Me, OwnCourse, OwnLecture, request_galleries
from rollmark.web.events import event_stream
from rollmark.web.guard import current_login
from rollmark.web.rendering import page, redirect, url
from rollmark.web.roster import Board, describe, lecture_board, site_parts

router = APIRouter()


@router.get("/lecture")
def lecture_page(request: Request, me: Me, lecture: OwnLecture) -> Response:
    board = lecture_board(request.app.state, lecture.id)
    return page(
        request,
        "lecture.html",
        lecture=lecture,
        course=own_course(me, lecture.course),
        roster=Board(board.rows, {}).whole(),
        spellings=latin_spellings(),
        live=board.parts | site_parts(request.app.state),
    )


@router.get("/lecture/events")
async def lecture_events(request: Request, me: Me, lecture: OwnLecture) -> Response:
    async def while_allowed() -> AsyncIterator[str]:
        async with aclosing(request.app.state.watcher.events(lecture.id)) as events:
            async for text in events:
                login = current_login(request)
                if not (
                    login and may_see_course(Actor.of(me.records, login.account), lecture.course)
                ):
                    return
                yield text

    return event_stream(while_allowed())


@router.post("/lecture/start")
def start(
    request: Request,
    me: Me,
    course: OwnCourse,
    minutes: Annotated[int, Form()] = 60,
    group: Annotated[str, Form()] = "",
    title: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    lecture = lectures.start(me, course.id, minutes=minutes, group=group, title=title.strip())
    return redirect(request, url("/lecture", lecture=lecture.id))


@router.post("/lecture/end", status_code=204)
def end(me: Me, lecture: OwnLecture) -> None:
    lectures.end(me, lecture.id)


@router.post("/lecture/cancel", status_code=204)
def cancel(me: Me, lecture: OwnLecture, cancelled: bool = True) -> None:
    lectures.cancel(me, lecture.id, cancelled)


@router.post("/lecture/move")
def move(
    request: Request,
    me: Me,
    lecture: OwnLecture,
    day: Annotated[date, Form()],
    start: Annotated[time, Form()],
    end: Annotated[time, Form()],
    title: Annotated[str, Form(max_length=300)] = "",
    room: Annotated[str, Form(max_length=300)] = "",
) -> Response:
    lectures.move(me, lecture.id, day, start, end, title=title.strip(), room=room.strip())
    return redirect(request, url("/lecture", lecture=lecture.id), "Saved.")


@router.post("/lecture/mark", status_code=204)
def set_status(
    me: Me,
    lecture: OwnLecture,
    student: str,
    status: Annotated[Status, Form()],
    reason: Annotated[str, Form()] = "",
) -> None:
    marks.set_status(me, lecture.id, student, status, reason)


@router.get("/lecture/history")
def mark_history(request: Request, me: Me, lecture: OwnLecture, student: str) -> Response:
    history = marks.mark_history(me, lecture.id, student)
    return page(
        request,
        "lecture_history.html",
        lecture=lecture,
        student=course_member(me, lecture.course, student),
        has_page=may_see_student(me, student),
        marks=[(mark, describe(me.records, mark)) for mark in reversed(history)],
    )


@router.post("/review", status_code=204)
def settle_review(me: Me, review: str, accept: bool) -> None:
    reviews.settle(me, review, accept=accept)


@router.get("/review/picture")
def attempt_picture(me: Me, review: str, kind: Literal["face", "signature"]) -> Response:
    picture = reviews.attempt_picture(me, review, kind)
    return Response(picture, media_type="image/jpeg" if kind == "face" else "image/png")


@router.get("/review/references")
def references(request: Request, me: Me, review: str) -> list[str]:
    """As data URLs."""
    from rollmark.enrollment.references import reference_pictures

    pictures = reference_pictures(me, request_galleries(request), review)
    return [f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in pictures]
