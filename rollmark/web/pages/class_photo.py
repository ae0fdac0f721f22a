"""Class photos: upload, check the matches, confirm.

The server keeps nothing in between. The pictures travel inside the page, the matches in its form.
"""

import base64
import threading
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import Field, Json

from rollmark.errors import InputError
from rollmark.teaching.held import why_not_held
from rollmark.web.access import Me, OwnLecture, request_galleries
from rollmark.web.guard import accepts_upload
from rollmark.web.rendering import Link, page, redirect, url

MAX_PHOTOS = 8
MAX_MEGABYTES = 60

Match = Json[tuple[str, Annotated[float, Field(ge=0, le=1)]]]  # a student and the confidence

router = APIRouter()
links = [Link("lecture", "Class photo", "/class-photo", "camera")]

_one_at_a_time = threading.Lock()  # the door needs the rest of the processor and the memory


@router.get("/class-photo")
def choose_photos(request: Request, me: Me, lecture: OwnLecture) -> Response:
    limits = {"max_photos": MAX_PHOTOS, "max_megabytes": MAX_MEGABYTES}
    return page(
        request, "class_photo.html", lecture=lecture, not_held=why_not_held(me, lecture), **limits
    )


@router.post("/class-photo")
@accepts_upload(megabytes=MAX_MEGABYTES)
def show_matches(
    request: Request, me: Me, lecture: OwnLecture, photos: list[UploadFile]
) -> Response:
    from rollmark.camera.photos import read_photo
    from rollmark.class_photo.pictures import annotated, thumbnails
    from rollmark.class_photo.recording import expected_students, head_count
    from rollmark.class_photo.search import find_students

    if len(photos) > MAX_PHOTOS:
        raise InputError(f"Choose at most {MAX_PHOTOS} photos at a time.")
    students = {student.id: student for student in expected_students(me, lecture.id)}
    pictures = ((f.filename or "", read_photo(f.file.read(), f.filename)) for f in photos)
    with _one_at_a_time:
        sightings = find_students(me, request_galleries(request), students, pictures)
    return page(
        request,
        "class_photo_matches.html",
        lecture=lecture,
        students=students,
        sightings=sightings,
        count=head_count(me, lecture.id, sightings),
        pictures=[_inline(jpeg) for jpeg in annotated(sightings)],
        thumbnails={student: _inline(jpeg) for student, jpeg in thumbnails(sightings).items()},
    )


@router.post("/class-photo/confirm")
def confirm(
    request: Request,
    me: Me,
    lecture: OwnLecture,
    match: Annotated[tuple[Match, ...], Form()] = (),
    named: Annotated[tuple[str, ...], Form()] = (),
) -> Response:
    from rollmark.class_photo.recording import record_confirmed

    if not (match or any(named)):
        raise InputError("Tick at least one student.")
    marked = record_confirmed(me, lecture.id, dict(match), list(filter(None, named)))
    note = f"Marked {marked} present from the class photo."
    return redirect(request, url("/lecture", lecture=lecture.id), note)


def _inline(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
