"""What a route may ask for as a parameter, each with the check that goes with it.

Course codes and student ids may hold any character, so they travel in the query, never the path.
"""

import secrets
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from rollmark.errors import NotFoundError
from rollmark.records.accounts import Account, may_see_course, may_see_student
from rollmark.records.courses import Course, Student, get_course, get_student
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.logins import note_activity
from rollmark.web.guard import SAFE_METHODS, current_login, is_at_kiosk

if TYPE_CHECKING:
    from rollmark.kiosk.service import Kiosk


async def _records(request: Request) -> Records:
    records: Records = request.app.state.records
    return records


SiteRecords = Annotated[Records, Depends(_records)]


def running_kiosk(request: Request) -> "Kiosk":
    kiosk: Kiosk | None = request.app.state.kiosk
    if kiosk is None:
        raise HTTPException(503, "The door is not running, so there is no camera and no pad.")
    return kiosk


async def only_at_kiosk(request: Request) -> None:
    if not is_at_kiosk(request):
        raise HTTPException(403, "This can be done only on the kiosk's own screen.")


async def logged_in(request: Request, records: SiteRecords) -> Account:
    login = current_login(request)
    if login is None:
        raise HTTPException(401, "Log in first.")
    changes = request.method not in SAFE_METHODS
    if changes:
        token = request.headers.get("x-csrf-token") or (await request.form()).get("csrf")
        if not (
            isinstance(token, str) and secrets.compare_digest(token.encode(), login.csrf.encode())
        ):
            raise HTTPException(403, "That page was out of date. Reload it and try again.")
    # Only what a person does is activity: a page that updates itself keeps nobody logged in.
    if changes or request.headers.get("sec-fetch-mode") == "navigate":
        await run_in_threadpool(note_activity, records, login)
    request.state.login = login
    return login.account


Me = Annotated[Account, Depends(logged_in)]


async def _administrator(me: Me) -> Account:
    if not me.is_administrator:
        raise HTTPException(403, "Only an administrator can open this page.")
    return me


Administrator = Annotated[Account, Depends(_administrator)]


def own_course(records: SiteRecords, me: Me, course: str) -> Course:
    if not may_see_course(records, me, course):
        raise NotFoundError(f"You have no course {course}. An administrator can give it to you.")
    return get_course(records, course)


def own_lecture(records: SiteRecords, me: Me, lecture: str) -> Lecture:
    found = get_lecture(records, lecture)
    if not may_see_course(records, me, found.course):
        raise NotFoundError(f"There is no lecture {lecture}.")
    return found


def own_student(records: SiteRecords, me: Me, student: str) -> Student:
    if not may_see_student(records, me, student):
        raise NotFoundError(f"None of your courses has a student {student}.")
    return get_student(records, student)


OwnCourse = Annotated[Course, Depends(own_course)]
OwnLecture = Annotated[Lecture, Depends(own_lecture)]
OwnStudent = Annotated[Student, Depends(own_student)]
