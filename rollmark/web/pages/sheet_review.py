"""Reviewing an uploaded sheet. The page saves each change as it is made."""

import re
import threading
from typing import TYPE_CHECKING, Annotated, Any
from weakref import WeakValueDictionary

from fastapi import APIRouter, Body, Form, Request, Response

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture
from rollmark.errors import InputError
from rollmark.teaching.held import why_not_held
from rollmark.teaching.lectures import course_lectures
from rollmark.web.access import Me, request_galleries
from rollmark.web.rendering import page, redirect, url

if TYPE_CHECKING:
    from rollmark.paper.review.confirming import Confirmed
    from rollmark.paper.review.editing import Editor
    from rollmark.paper.review.view import ReviewView

# A control's name: what it changes, then its page, and its column, row or cell.
FIELD = re.compile(r"(\w+)(?:-([0-9]{1,3}))?(?:-(.+))?", re.DOTALL)

router = APIRouter(prefix="/sheets")

# A review's requests take turns, so that a reload shows the change that was still being saved.
_turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
_TURNS = threading.Lock()


def _turn(review: str) -> threading.Lock:
    with _TURNS:
        return _turns.setdefault(review, threading.Lock())


@router.get("/review")
def show(request: Request, me: Me, review: str, changed: bool = False) -> Response:
    from rollmark.paper.review.view import view_review

    with _turn(review):
        view = view_review(me, review)
    return page(request, "sheets_review.html", changed=changed, **_whole(request, me, view))


@router.get("/picture")
def picture(me: Me, review: str, number: int) -> Response:
    from rollmark.paper.review.saved import page_picture

    return Response(page_picture(me, review, number), media_type="image/jpeg")


@router.post("/edit")
def edit(
    request: Request,
    me: Me,
    review: str,
    revision: int,
    fields: Annotated[dict[str, str], Body()],
) -> Response:
    """Answers with the parts to replace. A decision changes only the tally of a current page."""
    from rollmark.paper.review.editing import editing
    from rollmark.paper.review.view import view_review

    with _turn(review):
        with editing(me, request_galleries(request), review) as editor:
            for name, value in fields.items():
                _apply(editor, name, value)
        view = view_review(me, review)
    if view.saved.revision == revision + 1 and all(name.startswith("cell-") for name in fields):
        return page(request, "sheets_tally.html", view=view)
    return page(request, "sheets_edited.html", **_whole(request, me, view))


@router.post("/confirm")
def confirm(
    request: Request,
    me: Me,
    review: str,
    revision: Annotated[int, Form()],
    shown: Annotated[str, Form()] = "",
) -> Response:
    from rollmark.paper.review.confirming import OutOfDateError, confirm_review

    try:
        with _turn(review):
            done = confirm_review(me, request_galleries(request), review, revision, shown)
    except OutOfDateError:
        return redirect(request, url("/sheets/review", review=review, changed=1))
    to = url("/course", course=done.course)
    if len(done.lectures) == 1:
        to = url("/lecture", lecture=done.lectures[0].id)
    return redirect(request, to, _summary(done))


def _whole(request: Request, me: Actor, view: "ReviewView") -> dict[str, Any]:
    from rollmark.paper.review.view import reference_pictures, students_to_choose

    course, origin = view.state.course, view.state.lecture
    return {
        "view": view,
        "origin": own_lecture(me, origin) if origin else None,
        "held": [each for each in course_lectures(me, course) if not why_not_held(me, each)],
        "rosters": [students_to_choose(me, each, course) for each in view.pages],
        "references": reference_pictures(me, request_galleries(request), view),
    }


def _apply(editor: "Editor", name: str, value: str) -> None:
    found = FIELD.fullmatch(name)
    kind, number, part = found.groups("") if found else ("", "", "")
    place = int(part) if part.isdecimal() and len(part) < 6 else -1
    match kind, int(number or -1), value:
        case "order", _, "" | "name" | "imported" | "number":
            editor.choose_order(value or None)
        case "page", at, "use" | "leave":
            editor.leave_out(at, value == "leave")
        case "lecture", at, _:
            editor.choose_lecture(at, place, value or None)
        case "row", at, _:
            editor.give_row(at, place, value or None)
        case "cell", at, "present" | "later" | "none":
            editor.decide(at, part, value)
        case _:
            raise InputError("A review has no such choice.")


def _summary(done: "Confirmed") -> str:
    tally = done.tally
    parts = [
        (tally.present, "marked present"),
        (tally.later, "left to review"),
        (tally.already, "had a mark already"),
        (tally.without_student, "without a student"),
        (tally.enrolling, "enrolled"),
    ]
    said = ", ".join(f"{count} {words}" for count, words in parts if count) or "nothing new"
    refused = (f"{student} was not enrolled: {why}" for student, why in done.refusals.items())
    return " ".join([f"From the sheet: {said}.", *refused])
