"""The live roster, corrections and the review queue."""

import base64
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from datetime import date, time
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from rollmark.records import lecturing
from rollmark.records.accounts import Account, may_see_course
from rollmark.records.courses import get_course
from rollmark.records.database import Records
from rollmark.records.marks import Status, history
from rollmark.records.reviews import Review, get_review, review_picture, settle
from rollmark.web.access import Me, OwnCourse, OwnLecture, SiteRecords, own_lecture
from rollmark.web.events import event_stream
from rollmark.web.guard import current_login
from rollmark.web.rendering import page, redirect, url
from rollmark.web.roster import Board, describe, lecture_board, site_parts

REFERENCES_SHOWN = 5

router = APIRouter()


@router.get("/lecture")
def lecture_page(request: Request, records: SiteRecords, lecture: OwnLecture) -> Response:
    board = lecture_board(request.app.state, lecture.id)
    return page(
        request,
        "lecture.html",
        lecture=lecture,
        course=get_course(records, lecture.course),
        roster=Board(board.rows, {}).whole(),
        live=board.parts | site_parts(request.app.state),
    )


@router.get("/lecture/events")
async def lecture_events(request: Request, records: SiteRecords, lecture: OwnLecture) -> Response:
    async def while_allowed() -> AsyncIterator[str]:
        async with aclosing(request.app.state.watcher.events(lecture.id)) as events:
            async for text in events:
                login = current_login(request)
                if not (login and may_see_course(records, login.account, lecture.course)):
                    return
                yield text

    return event_stream(while_allowed())


@router.post("/lecture/start")
def start(
    request: Request,
    records: SiteRecords,
    me: Me,
    course: OwnCourse,
    minutes: Annotated[int, Form()] = 60,
    group: Annotated[str, Form()] = "",
    title: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    lecture = lecturing.start(
        records, course.id, minutes=minutes, group=group, title=title.strip(), who=me.name
    )
    return redirect(request, url("/lecture", lecture=lecture.id))


@router.post("/lecture/end", status_code=204)
def end(records: SiteRecords, me: Me, lecture: OwnLecture) -> None:
    lecturing.end(records, lecture, who=me.name)


@router.post("/lecture/cancel", status_code=204)
def cancel(records: SiteRecords, me: Me, lecture: OwnLecture, cancelled: bool = True) -> None:
    lecturing.cancel(records, lecture, cancelled, who=me.name)


@router.post("/lecture/move")
def move(
    request: Request,
    records: SiteRecords,
    me: Me,
    lecture: OwnLecture,
    day: Annotated[date, Form()],
    start: Annotated[time, Form()],
    end: Annotated[time, Form()],
    title: Annotated[str, Form(max_length=300)] = "",
    room: Annotated[str, Form(max_length=300)] = "",
) -> Response:
    changed = replace(lecture, title=title.strip(), room=room.strip())
    lecturing.move(records, changed, day, start, end, who=me.name)
    return redirect(request, url("/lecture", lecture=lecture.id), "Saved.")


@router.post("/lecture/mark", status_code=204)
def set_status(
    records: SiteRecords,
    me: Me,
    lecture: OwnLecture,
    student: str,
    status: Annotated[Status, Form()],
    reason: Annotated[str, Form()] = "",
) -> None:
    lecturing.set_status(records, lecture, student, status, reason=reason, who=me.name)


@router.get("/lecture/history")
def mark_history(
    request: Request, records: SiteRecords, lecture: OwnLecture, student: str
) -> Response:
    marks = history(records, lecture.id, student)
    return page(
        request,
        "lecture_history.html",
        lecture=lecture,
        student=lecturing.member(records, lecture.course, student),
        marks=[(mark, describe(records, mark)) for mark in reversed(marks)],
    )


@router.post("/review", status_code=204)
def settle_review(records: SiteRecords, me: Me, review: str, accept: bool) -> None:
    settle(records, _own_review(records, me, review).id, accept=accept, who=me.name)


@router.get("/review/picture")
def kept_picture(
    records: SiteRecords, me: Me, review: str, kind: Literal["face", "signature"]
) -> Response:
    picture = review_picture(records, _own_review(records, me, review).id, kind)
    return Response(picture, media_type="image/jpeg" if kind == "face" else "image/png")


@router.get("/review/references")
def references(request: Request, records: SiteRecords, me: Me, review: str) -> list[str]:
    """As data URLs. They would teach a forger, so they are shown only beside a waiting attempt."""
    import cv2

    student = _own_review(records, me, review).student
    kiosk = request.app.state.kiosk
    template = kiosk and kiosk.galleries.signature(student)
    samples = template.references[:REFERENCES_SHOWN] if template else []
    pictures = (cv2.imencode(".png", sample.picture())[1].tobytes() for sample in samples)
    return [f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in pictures]


def _own_review(records: Records, me: Account, review: str) -> Review:
    found = get_review(records, review)
    own_lecture(records, me, found.lecture)
    return found
