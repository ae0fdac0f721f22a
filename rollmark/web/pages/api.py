"""The read-only JSON API. It takes tokens only, never a browser's login."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from rollmark.accounts.actor import Actor
from rollmark.accounts.logins import token_account
from rollmark.accounts.permissions import own_courses
from rollmark.records.courses import Student
from rollmark.records.lectures import Lecture
from rollmark.records.marks import Mark
from rollmark.records.times import iso_utc
from rollmark.reports.actions import show_lecture, show_register, show_timeline
from rollmark.reports.department_actions import show_department, show_not_taken
from rollmark.reports.timeline import lecture_json
from rollmark.teaching.courses import course_students
from rollmark.teaching.lectures import course_lectures
from rollmark.teaching.marks import mark_conflicts, mark_log
from rollmark.teaching.terms import show_calendar
from rollmark.web.access import SiteRecords
from rollmark.web.periods import ApiPeriod

MAX_MARKS = 5000

public_router = APIRouter(prefix="/api/v1")


def _holder(
    records: SiteRecords,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Actor:
    account = token_account(records, bearer.credentials) if bearer else None
    if account is None:
        message = "Send a valid token, as the header Authorization: Bearer TOKEN."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    return Actor.of(records, account)


Holder = Annotated[Actor, Depends(_holder)]


@public_router.get("/courses")
def courses(holder: Holder) -> JSONResponse:
    return JSONResponse([asdict(course) for course in own_courses(holder)])


@public_router.get("/students")
def students(holder: Holder, course: str) -> JSONResponse:
    found = course_students(holder, course)
    return JSONResponse([_student(student) for student in found])


@public_router.get("/lectures")
def lectures(holder: Holder, course: str) -> JSONResponse:
    found = course_lectures(holder, course)
    return JSONResponse([_lecture(lecture) for lecture in found])


@public_router.get("/roster")
def roster(holder: Holder, lecture: str) -> JSONResponse:
    (column, rows, _), conflicts = show_lecture(holder, lecture), mark_conflicts(holder, lecture)

    def shown(mark: Mark) -> dict[str, Any]:
        return _mark(mark._replace(lecture=column.lecture.id))

    return JSONResponse(
        [
            _student(student)
            | {"status": status, "mark": mark and shown(mark)}
            | {"counted_at": (other := column.counted_at.get(student.id)) and other.id}
            | {"stands_in_for": (own := column.stands_in_for.get(student.id)) and own.id}
            | {"conflicts": [shown(each) for each in conflicts.get(student.id, ()) if each != mark]}
            for student, status, mark in rows
        ]
    )


@public_router.get("/register")
def register(holder: Holder, course: str, asked: ApiPeriod) -> JSONResponse:
    term = show_register(holder, course, asked)
    rows = [
        _student(row.student)
        | row.tally._asdict()
        | {"groups": row.groups, "statuses": row.statuses, "rate": row.tally.rate}
        | {"below": row.below, "left": row.left}
        for row in term.rows
    ]
    return JSONResponse({"lectures": [_lecture(one) for one in term.lectures], "students": rows})


@public_router.get("/terms")
def terms(holder: Holder) -> JSONResponse:
    calendar = show_calendar(holder)
    found = [each.as_json() | {"current": each == calendar.current} for each in calendar.terms]
    return JSONResponse(found)


@public_router.get("/department")
def department(
    holder: Holder,
    asked: ApiPeriod,
    course: str = "",
    tag: Annotated[tuple[str, ...], Query()] = (),
) -> JSONResponse:
    return JSONResponse([row.as_json() for row in show_department(holder, asked, course, tag).rows])


@public_router.get("/not-taken")
def not_taken(holder: Holder, asked: ApiPeriod, course: str = "") -> JSONResponse:
    found, _ = show_not_taken(holder, asked, course)
    return JSONResponse([lecture_json(lecture) for lecture in found])


@public_router.get("/timeline")
def timeline(holder: Holder, asked: ApiPeriod, student: str) -> JSONResponse:
    return JSONResponse([each.as_json() for each in show_timeline(holder, student, asked).moments])


@public_router.get("/marks")
def marks(
    holder: Holder,
    course: str,
    after: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_MARKS)] = 1000,
) -> JSONResponse:
    rows = mark_log(holder, course, after, limit)
    found = [_mark(mark) for _, mark in rows]
    return JSONResponse({"marks": found, "after": rows[-1][0] if rows else after})


def _student(student: Student) -> dict[str, Any]:
    return {"id": student.id, "name": student.name, "email": student.email}


def _lecture(lecture: Lecture) -> dict[str, Any]:
    shown = ("id", "course", "group", "title", "room", "cancelled", "taken")
    times = {"start": iso_utc(lecture.starts_at), "end": iso_utc(lecture.ends_at)}
    return {name: getattr(lecture, name) for name in shown} | times


def _mark(mark: Mark) -> dict[str, Any]:
    shown = mark._asdict() | {"at": iso_utc(mark.at), "clock_trusted": bool(mark.clock_trusted)}
    return {name: value for name, value in shown.items() if name not in ("boot_id", "monotonic_s")}
