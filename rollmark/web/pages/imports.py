"""Bringing in a roster, a timetable or one's own workbook: upload, any questions, preview, confirm.

The answers so far travel in the query, as `answer-<key>`, so that Back takes one back.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, time
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question
from rollmark.records.accounts import Account, courses_of, may_see_course, set_courses
from rollmark.records.audit import audit
from rollmark.records.courses import get_course, list_courses, list_groups, save_course
from rollmark.records.database import Records
from rollmark.web.access import Me, OwnCourse, SiteRecords, own_course
from rollmark.web.guard import accepts_upload
from rollmark.web.rendering import XLSX, download, page, redirect, url
from rollmark.web.uploads import Upload

if TYPE_CHECKING:
    from rollmark.importing.rosters import Roster

Kind = Literal["roster", "timetable", "workbook"]
PREFIX = "answer-"

router = APIRouter()


def _waiting(request: Request, records: SiteRecords, me: Me, kind: Kind, upload: str) -> Upload:
    found: Upload = request.app.state.uploads.find(upload, me.name)
    _check_course(records, me, kind, found.course)
    return found


def _answers(request: Request) -> Answers:
    query = request.query_params
    given = (name for name in query if name.startswith(PREFIX) and query[name].strip())
    return {name.removeprefix(PREFIX): query[name].strip() for name in given}


Waiting = Annotated[Upload, Depends(_waiting)]
Answered = Annotated[Answers, Depends(_answers)]


def _check_course(records: Records, me: Account, kind: Kind, course: str) -> None:
    """A roster may create a course; everything else needs one's own."""
    if kind != "roster" or _exists(records, course):
        own_course(records, me, course)


def _exists(records: Records, course: str) -> bool:
    return any(known.id == course for known in list_courses(records))


def _roster(upload: Upload, answers: Answers) -> "Roster":
    """Read once for the preview and its confirmation."""
    from rollmark.importing.rosters import read_roster

    key = tuple(answers.items())
    if (roster := upload.readings.get(key)) is None:
        roster = read_roster(upload.content, upload.name, course=upload.course, answers=answers)
        upload.readings.clear()
        upload.readings[key] = roster
    return roster


@router.get("/import")
def choose_file(
    request: Request, records: SiteRecords, me: Me, kind: Kind = "roster", course: str = ""
) -> Response:
    found = own_course(records, me, course) if course or kind != "roster" else None
    groups = list_groups(records, course) if found else []
    return page(request, f"import_{kind}.html", kind=kind, course=found, groups=groups)


@router.post("/import")
@accepts_upload(megabytes=20)
def take_file(
    request: Request,
    records: SiteRecords,
    me: Me,
    kind: Kind,
    file: UploadFile,
    course: Annotated[str, Form()],
    add: Annotated[bool, Form()] = False,
    title: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    name = file.filename or "The file"
    upload = Upload(me.name, course.strip(), name, file.file.read(), add, title.strip())
    if not upload.course:
        raise InputError("Give the course a code, such as CS101.")
    _check_course(records, me, kind, upload.course)
    request.app.state.uploads.keep(upload)
    return redirect(request, url("/import/preview", kind=kind, upload=upload.id))


@router.get("/import/preview")
def preview(
    request: Request, records: SiteRecords, kind: Kind, upload: Waiting, answers: Answered
) -> Response:
    known = _exists(records, upload.course)
    shared: dict[str, Any] = {
        "kind": kind,
        "upload": upload,
        "query": dict(request.query_params),
        "answers": answers,
        "again": url("/import", kind=kind, course=upload.course if known else None),
    }
    try:
        found = _PREVIEWS[kind](records, upload, answers)
    except Question as question:
        return page(request, "import_question.html", question=question, **shared)
    except InputError as error:
        return page(request, "import_refused.html", 400, message=str(error), **shared)
    return page(request, f"import_{kind}_preview.html", **shared, **found)


def _roster_preview(records: Records, upload: Upload, answers: Answers) -> dict[str, object]:
    from rollmark.importing.rosters import preview_roster

    roster = _roster(upload, answers)
    changes = preview_roster(records, upload.course, roster, add=upload.add)
    return {"roster": roster, "changes": changes}


def _timetable_preview(records: Records, upload: Upload, answers: Answers) -> dict[str, object]:
    from rollmark.importing.timetables import preview_timetable, read_timetable

    slots = read_timetable(upload.content, records.settings.site.zone, upload.name, answers=answers)
    changes = preview_timetable(records, upload.course, slots, add=upload.add)
    return {"changes": changes, "groups": list_groups(records, upload.course)}


def _workbook_preview(records: Records, upload: Upload, answers: Answers) -> dict[str, object]:
    from rollmark.importing.filling import fill_workbook

    filled = fill_workbook(records, upload.course, upload.content, upload.name, answers=answers)
    return {"filled": filled}


_PREVIEWS: dict[Kind, Callable[[Records, Upload, Answers], dict[str, Any]]] = {
    "roster": _roster_preview,
    "timetable": _timetable_preview,
    "workbook": _workbook_preview,
}


@router.post("/import/confirm")
def confirm(
    request: Request,
    records: SiteRecords,
    me: Me,
    kind: Kind,
    upload: Waiting,
    answers: Answered,
    renamed: Annotated[str, Form()] = "",
) -> Response:
    from rollmark.importing.filling import fill_workbook
    from rollmark.importing.rosters import import_roster
    from rollmark.importing.timetables import import_timetable, read_timetable

    course, content, name = upload.course, upload.content, upload.name
    if kind == "workbook":
        filled = fill_workbook(records, course, content, name, answers=answers)
        audit(records, me.name, "filled in a workbook", course)
        return download(filled.content, f"{PurePath(name).stem} filled.xlsx", XLSX)
    if kind == "timetable":
        slots = read_timetable(content, records.settings.site.zone, name, answers=answers)
        summary = import_timetable(records, course, slots, who=me.name, add=upload.add).summary
    else:
        roster = _roster(upload, answers)
        agreed = {"renamed": renamed} if renamed else {}
        with records.writing():
            _check_course(records, me, kind, course)  # somebody else may just have created it
            summary = import_roster(
                records, course, roster, who=me.name, add=upload.add, answers=agreed
            ).summary
            if upload.title:
                save_course(records, replace(get_course(records, course), title=upload.title))
            if not may_see_course(records, me, course):
                own = [known.id for known in courses_of(records, me)]
                set_courses(records, me.name, [*own, course], who=me.name)
    request.app.state.uploads.drop(upload)
    to = url("/course/students" if kind == "roster" else "/course", course=course)
    return redirect(request, to, f"Imported: {summary}.")


@router.post("/import/weekly")
def add_weekly(
    request: Request,
    records: SiteRecords,
    me: Me,
    course: OwnCourse,
    start: Annotated[time, Form()],
    end: Annotated[time, Form()],
    first: Annotated[date, Form()],
    last: Annotated[date, Form()],
    days: Annotated[tuple[int, ...], Form()] = (),
    every: Annotated[int, Form(ge=1, le=4)] = 1,
    title: Annotated[str, Form(max_length=200)] = "",
    room: Annotated[str, Form(max_length=100)] = "",
    group: Annotated[str, Form(max_length=100)] = "",
) -> Response:
    from rollmark.importing.timetables import import_timetable, weekly

    if not days or not set(days) <= set(range(7)):
        raise InputError("Tick at least one day of the week.")
    zone = records.settings.site.zone
    slots = weekly(
        days, start, end, first, last, zone, title=title, room=room, group=group, every=every
    )
    changes = import_timetable(records, course.id, slots, who=me.name, add=True)
    return redirect(request, url("/course", course=course.id), f"Lectures: {changes.summary}.")
