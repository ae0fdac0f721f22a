"""The read-only JSON API. It takes tokens only, never a browser's login."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from rollmark.records.accounts import Account, courses_of
from rollmark.records.courses import Student, list_students
from rollmark.records.lectures import Lecture, list_lectures
from rollmark.records.marks import Mark
from rollmark.records.times import iso_utc
from rollmark.records.tokens import token_account
from rollmark.reports.register import lecture_roster, term_register
from rollmark.web.access import SiteRecords, own_course, own_lecture

MAX_MARKS = 5000

public_router = APIRouter(prefix="/api/v1")


def _holder(
    records: SiteRecords,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Account:
    account = token_account(records, bearer.credentials) if bearer else None
    if account is None:
        message = "Send a valid token, as the header Authorization: Bearer TOKEN."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    return account


Holder = Annotated[Account, Depends(_holder)]


@public_router.get("/courses")
def courses(records: SiteRecords, holder: Holder) -> JSONResponse:
    return JSONResponse([asdict(course) for course in courses_of(records, holder)])


@public_router.get("/students")
def students(records: SiteRecords, holder: Holder, course: str) -> JSONResponse:
    found = list_students(records, own_course(records, holder, course).id)
    return JSONResponse([_student(student) for student in found])


@public_router.get("/lectures")
def lectures(records: SiteRecords, holder: Holder, course: str) -> JSONResponse:
    found = list_lectures(records, own_course(records, holder, course).id)
    return JSONResponse([_lecture(lecture) for lecture in found])


@public_router.get("/roster")
def roster(records: SiteRecords, holder: Holder, lecture: str) -> JSONResponse:
    rows = lecture_roster(records, own_lecture(records, holder, lecture).id)
    return JSONResponse(
        [
            _student(student) | {"status": status, "mark": _mark(mark) if mark else None}
            for student, status, mark in rows
        ]
    )


@public_router.get("/register")
def register(records: SiteRecords, holder: Holder, course: str) -> JSONResponse:
    term = term_register(records, own_course(records, holder, course).id)
    rows = [
        _student(row.student)
        | row.tally._asdict()
        | {"groups": row.groups, "statuses": row.statuses, "rate": row.tally.rate}
        | {"below": row.below, "left": row.left}
        for row in term.rows
    ]
    return JSONResponse({"lectures": [_lecture(one) for one in term.lectures], "students": rows})


@public_router.get("/marks")
def marks(
    records: SiteRecords,
    holder: Holder,
    course: str,
    after: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_MARKS)] = 1000,
) -> JSONResponse:
    rows = records.rows(
        f"""SELECT m.n, l.counts_as, {", ".join(f"m.{name}" for name in Mark._fields)}
        FROM lectures l JOIN marks m ON m.lecture = l.id
        WHERE l.course = ? AND m.n > ? ORDER BY m.n LIMIT ?""",
        [own_course(records, holder, course).id, after, limit],
    )
    found = [_mark(Mark(*row[2:])._replace(lecture=row[1])) for row in rows]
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
