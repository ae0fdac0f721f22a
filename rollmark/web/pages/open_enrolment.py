"""Opening enrolment for a class, and confirming who gave the samples."""

from fastapi import APIRouter, Request, Response

from rollmark.enrollment.status import class_members
from rollmark.errors import InputError
from rollmark.records.waiting_enrolments import KEPT_DAYS
from rollmark.web.access import Me, OwnCourse, request_galleries, running_kiosk
from rollmark.web.open_enrolments import OPEN_HOURS
from rollmark.web.rendering import Link, page, redirect, url

router = APIRouter(prefix="/enrol/class")
links = [Link("course", "Enrol the class", "/enrol/class", "people")]


@router.get("")
def class_page(request: Request, course: OwnCourse) -> Response:
    is_open = course.id in request.app.state.open_enrolments.courses()
    return page(
        request,
        "enrol_class.html",
        course=course,
        is_open=is_open,
        hours=OPEN_HOURS,
        days=KEPT_DAYS,
    )


@router.post("")
def open_or_close(request: Request, me: Me, course: OwnCourse, open: bool) -> Response:
    running_kiosk(request)
    if not open:
        request.app.state.open_enrolments.close(course.id)
    elif me.records.settings.door.mode == "none":
        raise InputError("This site has turned biometrics off.")
    else:
        request.app.state.open_enrolments.open(me, course.id)
    return redirect(request, url("/enrol/class", course=course.id))


@router.get("/list")
def waiting_list(request: Request, me: Me, course: OwnCourse) -> Response:
    from rollmark.enrollment.waiting import applicants

    members = class_members(me, course.id)
    counts = {"ready": sum(bool(each.ready.way) for each in members), "size": len(members)}
    return page(request, "enrol_class_list.html", 200, waiting=applicants(me, course.id), **counts)


@router.get("/picture")
def picture(me: Me, waiting: str) -> Response:
    from rollmark.enrollment.waiting import applicant_picture

    return Response(applicant_picture(me, waiting), media_type="image/jpeg")


@router.post("/answer", status_code=204)
def answer(request: Request, me: Me, waiting: str, accept: bool) -> None:
    from rollmark.enrollment.waiting import confirm, reject

    if accept:
        confirm(me, request_galleries(request), waiting)
    else:
        reject(me, waiting)
