"""Guided enrolment at any station, under a lecturer's eye."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from rollmark.accounts.actor import Actor
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.status import next_to_enrol, student_status
from rollmark.messages import Message
from rollmark.records.consents import Purpose
from rollmark.records.courses import Student
from rollmark.web.access import Me, OwnStudent, only_at_kiosk
from rollmark.web.events import event, event_stream
from rollmark.web.rendering import page, redirect, url
from rollmark.web.stage import (
    StageInput,
    in_site_language,
    pass_on,
    plain,
    preview,
    screens,
    take_feed,
)
from rollmark.web.stations import chosen_station, station_rows

if TYPE_CHECKING:
    from rollmark.enrollment.guided import GuidedEnrolment
    from rollmark.kiosk.station import Station

router = APIRouter(prefix="/enrol")


def _their_sitting(place: "Station", student: Student) -> "GuidedEnrolment | None":
    sitting = place.enrolment
    return sitting if sitting and sitting.attended and sitting.student.id == student.id else None


def _sitting_at(
    request: Request, me: Actor, station: str, student: Student
) -> tuple["Station", "GuidedEnrolment"]:
    place = chosen_station(request, me, station)
    if (sitting := _their_sitting(place, student)) is None:
        raise HTTPException(409, "This student is not being enrolled just now.")
    return place, sitting


@router.get("")
def consent_page(
    request: Request, me: Me, student: OwnStudent, course: str = "", station: str | None = None
) -> Response:
    from rollmark.enrollment.notice import notice

    enrolled = student_status(me, student.id).ready.usable & {"face", "signature"}
    rows = station_rows(request, me)
    if station is None:
        station = next((row.id for row in rows if row.state in ("ready", "in use")), "")
    values: dict[str, Any] = {"student": student, "course": course, "enrolled": enrolled}
    values |= {"stations": rows, "station": station} | in_site_language(me.records.settings)
    return page(request, "enrol_consent.html", notice=notice(me.records.settings), **values)


@router.post("")
def begin(
    request: Request,
    me: Me,
    student: OwnStudent,
    purposes: Annotated[list[Purpose] | None, Form()] = None,
    guardian: Annotated[str, Form(max_length=200)] = "",
    station: Annotated[str, Form()] = "",
    course: str = "",
) -> Response:
    consent, place = Consent(purposes or (), guardian.strip()), chosen_station(request, me, station)
    other = place.enrolment
    if other and not other.over and not (other.attended and other.lecturer == me.name):
        raise HTTPException(
            409, "Someone else is being enrolled there. Wait, or use another station."
        )
    place.begin_enrolment(me, student.id, consent).expect_page()
    return redirect(
        request, url("/enrol/sitting", student=student.id, course=course, station=station)
    )


@router.get("/sitting")
def enrolment_page(
    request: Request, me: Me, student: OwnStudent, course: str = "", station: str = ""
) -> Response:
    if _their_sitting(chosen_station(request, me, station), student) is None:
        return redirect(request, url("/enrol", student=student.id, course=course, station=station))
    following = course and next_to_enrol(me, course, student.id)
    values: dict[str, Any] = {"student": student, "course": course, "following": following}
    values |= {"station": station} | in_site_language(me.records.settings)
    return page(request, "enrol_guided.html", **values)


@router.get("/events")
def enrolment_events(request: Request, me: Me, student: OwnStudent, station: str = "") -> Response:
    from rollmark.kiosk.screen import Screen, enrolment_screen

    place = chosen_station(request, me, station)
    enrolment, language = _their_sitting(place, student), me.records.settings.site.language

    async def lost() -> AsyncIterator[str]:
        screen = Screen("enrolling", Message("enrolment-stopped"), Message("enrolment-lost"))
        yield event("lost", plain(screen, language) | {"step": "stopped"})

    if enrolment is None:  # Rollmark has restarted, or another sitting has begun
        return event_stream(lost())

    def state() -> dict[str, Any] | None:
        if place.enrolment is not enrolment:
            return None
        added: dict[str, Any] = {"step": enrolment.step, "lookalikes": enrolment.lookalikes}
        if enrolment.over:  # the station's own screen goes back to other students' check-ins
            added |= plain(enrolment_screen(enrolment), language) | {"problem": enrolment.problem}
        return added

    return screens(place, state, during=enrolment.page_open)


@router.get("/preview")
def enrolment_preview(request: Request, me: Me, student: OwnStudent, station: str = "") -> Response:
    place, enrolment = _sitting_at(request, me, station, student)
    return preview(place, lambda: place.enrolment is enrolment and not enrolment.over)


@router.post("/input", status_code=204)
def enrolment_input(
    request: Request, me: Me, student: OwnStudent, given: StageInput, station: str = ""
) -> None:
    place, enrolment = _sitting_at(request, me, station, student)
    if not enrolment.over:
        pass_on(place, given)


@router.post("/feed", dependencies=[Depends(only_at_kiosk)])
async def enrolment_feed(request: Request, me: Me, student: OwnStudent) -> Response:
    """From a page that lends its camera to a kiosk that has none."""
    return await take_feed(_sitting_at(request, me, "", student)[0], request)


@router.post("/answer", status_code=204)
def answer(
    request: Request, me: Me, student: OwnStudent, say: Literal["twins", "stop"], station: str = ""
) -> None:
    place, _ = _sitting_at(request, me, station, student)
    {"twins": place.confirm_twins, "stop": place.stop_enrolment}[say]()
