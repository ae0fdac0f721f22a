"""The live roster, corrections and the review queue."""

import base64
from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import date, time
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import (
    course_member,
    may_see_lecture,
    may_see_student,
    own_course,
)
from rollmark.records.marks import MAX_REASON, Status
from rollmark.reports.actions import show_roster
from rollmark.searching import latin_spellings
from rollmark.teaching import lectures, marks, reviews
from rollmark.web.access import Me, OwnCourse, OwnLecture, request_galleries
from rollmark.web.events import event_stream
from rollmark.web.forms import SeenFields, sent_text
from rollmark.web.guard import current_login
from rollmark.web.rendering import page, redirect, url
from rollmark.web.roster import Board, describe, lecture_board, site_parts

MAX_TITLE, MAX_ROOMS = 300, 3000

router = APIRouter()


@router.get("/lecture")
def lecture_page(request: Request, me: Me, lecture: OwnLecture) -> Response:
    board = lecture_board(request.app.state, lecture.id)
    return page(
        request,
        "lecture.html",
        lecture=lecture,
        course=own_course(me, lecture.course),
        seen=lectures.lecture_fields(me, lecture),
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
                if not (login and may_see_lecture(Actor.of(me.records, login.account), lecture.id)):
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
def end(me: Me, lecture: OwnLecture, seen: SeenFields) -> None:
    lectures.end(me, lecture.id, seen)


@router.post("/lecture/cancel", status_code=204)
def cancel(me: Me, lecture: OwnLecture, seen: SeenFields, cancelled: bool = True) -> None:
    lectures.cancel(me, lecture.id, cancelled, seen)


@router.post("/lecture/taken", status_code=204)
def say_taken(me: Me, lecture: OwnLecture, seen: SeenFields, taken: bool) -> None:
    lectures.say_taken(me, lecture.id, taken, seen)


@router.post("/lecture/move")
def edit(
    request: Request,
    me: Me,
    lecture: OwnLecture,
    seen: SeenFields,
    title: Annotated[str | None, sent_text("title", MAX_TITLE)],
    room: Annotated[str | None, sent_text("room", MAX_ROOMS)],
    day: Annotated[date | None, Form()] = None,
    start: Annotated[time | None, Form()] = None,
    end: Annotated[time | None, Form()] = None,
) -> Response:
    saved, joined = lectures.edit(
        me, lecture.id, day=day, starts=start, ends=end, title=title, room=room, seen=seen
    )
    note = f"Saved. {lectures.JOINED}" if joined else "Saved."
    return redirect(request, url("/lecture", lecture=saved.id), note)


@router.post("/lecture/mark")
def set_status(
    me: Me,
    lecture: OwnLecture,
    student: str,
    seen: SeenFields,
    status: Annotated[Status | Literal["clear"], Form()],
    reason: Annotated[str | None, sent_text("reason", MAX_REASON)],
) -> Response:
    wanted = None if status == "clear" else status
    version = marks.set_status(me, lecture.id, student, wanted, reason, seen).version
    return Response(status_code=204, headers={"X-Mark": version})


@router.get("/lecture/history")
def mark_history(request: Request, me: Me, lecture: OwnLecture, student: str) -> Response:
    # The version first: should a mark come between the two, the form is refused.
    seen = {"mark": marks.mark_versions(me, lecture.id).get(student, "")}
    history = marks.mark_history(me, lecture.id, student)
    rows = (row for row in show_roster(me, lecture.id) if row.student.id == student)
    return page(
        request,
        "lecture_history.html",
        lecture=lecture,
        student=course_member(me, lecture.course, student),
        has_page=may_see_student(me, student),
        row=next(rows, None),
        seen=seen,
        disputed=marks.mark_conflicts(me, lecture.id).get(student, []),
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
