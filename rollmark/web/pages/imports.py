"""Bringing in rosters, timetables or one's own workbook: upload, any questions, preview, confirm.

The answers so far travel in the query, as `answer-<key>`, so that Back takes one back.
"""

from collections.abc import Callable, Mapping
from datetime import date, time
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_or_new_course
from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question
from rollmark.records.courses import Course
from rollmark.records.times import local
from rollmark.teaching.courses import course_groups
from rollmark.web.access import Me, OwnCourse
from rollmark.web.forms import SeenFields
from rollmark.web.guard import accepts_upload
from rollmark.web.rendering import XLSX, download, page, redirect, url
from rollmark.web.uploads import Upload

if TYPE_CHECKING:
    from rollmark.importing.rosters import Roster, RosterImport
    from rollmark.importing.timetables import Timetable, TimetableChanges, TimetableImport

Kind = Literal["roster", "timetable", "workbook"]
Changes = TypeVar("Changes")
PREFIX = "answer-"
LECTURE = "lecture-"  # begins the key of the answer that gives a lecture its column in a workbook
TAG = "tag-"  # and of one that keeps a roster's column as a tag
MEDIA_TYPES = {
    ".xlsx": XLSX,
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.12",
    ".xltx": "application/vnd.openxmlformats-officedocument.spreadsheetml.template",
    ".xltm": "application/vnd.ms-excel.template.macroEnabled.12",
}

router = APIRouter()


def _waiting(request: Request, me: Me, kind: Kind, upload: str) -> Upload:
    found: Upload = request.app.state.uploads.find(upload, me.name)
    _course(me, kind, found.course)
    return found


async def _answers(request: Request) -> Answers:
    """Those in a posted form take the place of those in the query."""
    fields = {**request.query_params, **await request.form()}
    return {
        name.removeprefix(PREFIX): value.strip()
        for name, value in fields.items()
        if name.startswith(PREFIX) and isinstance(value, str) and value.strip()
    }


def _columns(answers: Answers) -> Mapping[str, str]:
    return {key.removeprefix(LECTURE): to for key, to in answers.items() if key.startswith(LECTURE)}


Waiting = Annotated[Upload, Depends(_waiting)]
Answered = Annotated[Answers, Depends(_answers)]


def _course(me: Actor, kind: Kind, course: str) -> Course | None:
    """Only a roster's form offers to create a course. With no code, the file names its courses."""
    if kind == "workbook" or (course and kind == "timetable"):
        return own_course(me, course)
    return own_or_new_course(me, course) if course else None


def _roster(me: Actor, upload: Upload, answers: Answers) -> "Roster":
    """One course's is read once for the preview and its confirmation."""
    from rollmark.importing.courses import site_catalogue
    from rollmark.importing.rosters import read_roster

    key = tuple(answers.items())
    if (roster := upload.readings.get(key)) is None:
        roster = read_roster(
            upload.content,
            upload.name,
            course=site_catalogue(me, upload.course or None),
            answers=answers,
            today=local(me.records, me.records.now()).date(),
            tags=[label for key, label in answers.items() if key.startswith(TAG)],
        )
        upload.readings.clear()
        if upload.course:  # which courses a file names depends on the site, which may change
            upload.readings[key] = roster
    return roster


def _timetable(me: Actor, upload: Upload, answers: Answers) -> "Timetable":
    from rollmark.importing.courses import site_catalogue
    from rollmark.importing.timetables import read_timetable

    zone, wanted = me.records.settings.site.zone, site_catalogue(me, upload.course or None)
    return read_timetable(upload.content, zone, upload.name, course=wanted, answers=answers)


@router.get("/import")
def choose_file(request: Request, me: Me, kind: Kind = "roster", course: str = "") -> Response:
    found = own_course(me, course) if course or kind == "workbook" else None
    groups = course_groups(me, course) if found else []
    return page(request, f"import_{kind}.html", kind=kind, course=found, groups=groups)


@router.post("/import")
@accepts_upload(megabytes=20)
def take_file(
    request: Request,
    me: Me,
    kind: Kind,
    file: UploadFile,
    course: Annotated[str, Form()] = "",
    add: Annotated[bool, Form()] = False,
    title: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    name = file.filename or "The file"
    code = known.id if (known := _course(me, kind, course.strip())) else course.strip()
    upload = Upload(me.name, code, name, file.file.read(), add, title.strip() if code else "")
    request.app.state.uploads.keep(upload)
    return redirect(request, url("/import/preview", kind=kind, upload=upload.id))


@router.get("/import/preview")
def preview(request: Request, me: Me, kind: Kind, upload: Waiting, answers: Answered) -> Response:
    known = _course(me, kind, upload.course)
    shared: dict[str, Any] = {
        "kind": kind,
        "upload": upload,
        "query": dict(request.query_params),
        "answers": answers,
        "again": url("/import", kind=kind, course=upload.course if known else None),
    }
    try:
        found = _PREVIEWS[kind](me, upload, answers)
    except Question as question:
        return page(request, "import_question.html", question=question, **shared)
    except InputError as error:
        return page(request, "import_refused.html", 400, message=str(error), **shared)
    return page(request, f"import_{kind}_preview.html", **shared, **found)


def _roster_preview(me: Actor, upload: Upload, answers: Answers) -> dict[str, object]:
    from rollmark.importing.rosters import preview_rosters

    roster = _roster(me, upload, answers)
    found = preview_rosters(me, roster, add=upload.add, answers=answers)
    return {"roster": roster, "found": found, "changes": _shown(found.courses, upload, answers)}


def _timetable_preview(me: Actor, upload: Upload, answers: Answers) -> dict[str, object]:
    from rollmark.importing.timetables import preview_timetables

    timetable = _timetable(me, upload, answers)
    found = preview_timetables(me, timetable, add=upload.add)
    groups = course_groups(me, upload.course) if upload.course else []
    shown = _lecture_changes(me, _shown(found.courses, upload, answers))
    return {"timetable": timetable, "groups": groups, "found": found, **shown}


def _shown(courses: Mapping[str, Changes], upload: Upload, answers: Answers) -> Changes | None:
    """The course whose changes are listed in full. None: the page lists the courses."""
    return courses.get(upload.course or answers.get("show", ""))


def _lecture_changes(me: Actor, changes: "TimetableChanges | None") -> dict[str, Any]:
    from rollmark.importing.timetables import differences

    changed = [(new, differences(me, old, new)) for old, new in changes.moved] if changes else []
    return {"changes": changes, "changed": changed}


def _workbook_preview(me: Actor, upload: Upload, answers: Answers) -> dict[str, object]:
    from rollmark.importing.filling import preview_filling

    filled = preview_filling(
        me, upload.course, upload.content, upload.name, answers=answers, columns=_columns(answers)
    )
    return {"filled": filled}


_PREVIEWS: dict[Kind, Callable[[Actor, Upload, Answers], dict[str, Any]]] = {
    "roster": _roster_preview,
    "timetable": _timetable_preview,
    "workbook": _workbook_preview,
}


@router.post("/import/preview")
def preview_again(request: Request, kind: Kind, upload: Waiting, answers: Answered) -> Response:
    """For a form that can also confirm, and so is posted."""
    query = {f"{PREFIX}{key}": value for key, value in answers.items()}
    return redirect(request, url("/import/preview", kind=kind, upload=upload.id, **query))


@router.post("/import/confirm")
def confirm(
    request: Request,
    me: Me,
    kind: Kind,
    upload: Waiting,
    answers: Answered,
    seen: SeenFields,
    renamed: Annotated[str, Form()] = "",
) -> Response:
    from rollmark.importing.filling import fill_workbook
    from rollmark.importing.rosters import import_rosters
    from rollmark.importing.timetables import import_timetables

    course, content, name = upload.course, upload.content, upload.name
    if kind == "workbook":
        filled = fill_workbook(
            me, course, content, name, answers=answers, columns=_columns(answers)
        )
        copy = f"{PurePath(name).stem} filled{filled.suffix}"
        return download(filled.content, copy, MEDIA_TYPES[filled.suffix])
    done: RosterImport | TimetableImport
    if kind == "timetable":
        done = import_timetables(me, _timetable(me, upload, answers), add=upload.add, seen=seen)
    else:
        roster, agreed = _roster(me, upload, answers), {**answers, "renamed": renamed}
        done = import_rosters(
            me, roster, add=upload.add, title=upload.title, answers=agreed, seen=seen
        )
    request.app.state.uploads.drop(upload)
    if not course:
        count = len(done.courses)
        return redirect(
            request, "/", f"Imported the {kind} of {count:,} course{'s' * (count > 1)}."
        )
    to = url("/course/students" if kind == "roster" else "/course", course=course)
    return redirect(request, to, f"Imported: {done.courses[course].summary}.")


class Pattern(BaseModel):
    """The weekly form."""

    start: time
    end: time
    first: date
    last: date
    days: list[int] = []
    every: int = Field(1, ge=1, le=4)
    title: str = Field("", max_length=200)
    room: str = Field("", max_length=100)
    group: str = Field("", max_length=100)


def _weekly(me: Actor, course: Course, pattern: Pattern) -> "Timetable":
    from rollmark.importing.timetables import for_course, weekly

    if not pattern.days or not set(pattern.days) <= set(range(7)):
        raise InputError("Tick at least one day of the week.")
    slots = weekly(zone=me.records.settings.site.zone, **pattern.model_dump())
    return for_course(me, course.id, slots)


@router.post("/import/weekly")
def add_weekly(
    request: Request, me: Me, course: OwnCourse, pattern: Annotated[Pattern, Form()]
) -> Response:
    """Where it would do more than add lectures, that is shown first."""
    from rollmark.importing.timetables import preview_timetables

    found = preview_timetables(me, _weekly(me, course, pattern), add=True)
    changes = found.courses[course.id]
    if not (changes.moved or changes.notes or found.notes):
        return confirm_weekly(request, me, course, pattern, dict(found.seen))
    query = urlencode(pattern.model_dump(mode="json") | {"course": course.id}, doseq=True)
    return redirect(request, f"/import/weekly/preview?{query}")


def _queried(request: Request) -> Pattern:
    fields = {**request.query_params, "days": request.query_params.getlist("days")}
    try:
        return Pattern.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


@router.get("/import/weekly/preview")
def preview_weekly(
    request: Request, me: Me, course: OwnCourse, pattern: Annotated[Pattern, Depends(_queried)]
) -> Response:
    from rollmark.importing.timetables import preview_timetables

    found = preview_timetables(me, _weekly(me, course, pattern), add=True)
    return page(
        request,
        "import_weekly_preview.html",
        upload={"name": "A weekly pattern", "course": course.id},
        action=f"{request.url.path}?{request.url.query}",
        found=found,
        **_lecture_changes(me, found.courses[course.id]),
    )


@router.post("/import/weekly/preview")
def confirm_weekly(
    request: Request,
    me: Me,
    course: OwnCourse,
    pattern: Annotated[Pattern, Depends(_queried)],
    seen: SeenFields,
) -> Response:
    from rollmark.importing.timetables import import_timetables

    done = import_timetables(me, _weekly(me, course, pattern), add=True, seen=seen)
    note = f"Lectures: {done.courses[course.id].summary}."
    return redirect(request, url("/course", course=course.id), note)
