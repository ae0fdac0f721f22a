"""What a route may ask for as a parameter: who is acting, and their course, lecture or student.

Course codes and student ids may hold any character, so they travel in the query, never the path.
"""

import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from rollmark.accounts.actor import Actor
from rollmark.accounts.logins import note_activity
from rollmark.accounts.permissions import own_course, own_lecture, own_student, require_teaching
from rollmark.records.courses import Course, Student
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.web.guard import SAFE_METHODS, current_login, is_at_kiosk

if TYPE_CHECKING:
    from rollmark.enrollment.gallery import Galleries
    from rollmark.kiosk.service import Kiosk


Route = TypeVar("Route", bound=Callable[..., object])

# Pages under these paths show faces, signatures or handwriting, or lead only to changes.
TEACHING_PAGES = (
    *("/class-photo", "/course/settings", "/course/sheets", "/enrol", "/exams"),
    *("/import", "/lecture/sheets", "/review", "/sheets"),
)
_OPEN_TO_OFFICE: set[Callable[..., object]] = set()


def open_to_office(route: Route) -> Route:
    """Goes under `@router.post`. An office account is refused every change that lacks it."""
    _OPEN_TO_OFFICE.add(route)
    return route


def is_teaching_page(path: str) -> bool:
    return any(f"{path}/".startswith(f"{each}/") for each in TEACHING_PAGES)


async def _records(request: Request) -> Records:
    records: Records = request.app.state.records
    return records


SiteRecords = Annotated[Records, Depends(_records)]


def running_kiosk(request: Request) -> "Kiosk":
    kiosk: Kiosk | None = request.app.state.kiosk
    if kiosk is None:
        raise HTTPException(503, "The door is not running, so there is no camera and no pad.")
    return kiosk


def request_galleries(request: Request) -> "Galleries":
    """New for each request, so that no opened template outlives it. It shares the door's models."""
    from rollmark.enrollment.gallery import Galleries

    kiosk = request.app.state.kiosk
    return Galleries(request.app.state.records, kiosk and kiosk.galleries.matchers)


async def only_at_kiosk(request: Request) -> None:
    if not is_at_kiosk(request):
        raise HTTPException(403, "This can be done only on the kiosk's own screen.")


async def logged_in(request: Request, records: SiteRecords) -> Actor:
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
    actor = Actor.of(records, login.account)
    teaching = changes or is_teaching_page(request.url.path)
    if teaching and request.scope["endpoint"] not in _OPEN_TO_OFFICE:
        require_teaching(actor)
    return actor


Me = Annotated[Actor, Depends(logged_in)]


def _course(me: Me, course: str) -> Course:
    return own_course(me, course)


def _lecture(me: Me, lecture: str) -> Lecture:
    return own_lecture(me, lecture)


def _student(me: Me, student: str) -> Student:
    return own_student(me, student)


OwnCourse = Annotated[Course, Depends(_course)]
OwnLecture = Annotated[Lecture, Depends(_lecture)]
OwnStudent = Annotated[Student, Depends(_student)]
