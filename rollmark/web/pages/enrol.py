"""Guided enrolment, under a lecturer's eye."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response

from rollmark.enrollment.consent import Consent
from rollmark.enrollment.status import next_to_enrol, student_status
from rollmark.messages import Message
from rollmark.records.consents import Purpose
from rollmark.records.courses import Student
from rollmark.web.access import Me, OwnStudent, running_kiosk
from rollmark.web.events import event, event_stream
from rollmark.web.rendering import page, redirect, url
from rollmark.web.stage import StageInput, in_site_language, pass_on, plain, preview, screens

if TYPE_CHECKING:
    from rollmark.enrollment.guided import GuidedEnrolment

router = APIRouter(prefix="/enrol")


def _their_sitting(request: Request, student: Student) -> "GuidedEnrolment | None":
    enrolment = running_kiosk(request).enrolment
    return enrolment if enrolment and enrolment.student.id == student.id else None


def _enrolment(request: Request, student: Student) -> "GuidedEnrolment":
    if (enrolment := _their_sitting(request, student)) is None:
        raise HTTPException(409, "This student is not being enrolled just now.")
    return enrolment


@router.get("")
def consent_page(request: Request, me: Me, student: OwnStudent, course: str = "") -> Response:
    from rollmark.enrollment.notice import notice

    enrolled = student_status(me, student.id).ready.usable & {"face", "signature"}
    values: dict[str, Any] = {"student": student, "course": course, "enrolled": enrolled}
    values |= in_site_language(me.records.settings)
    return page(request, "enrol_consent.html", notice=notice(me.records.settings), **values)


@router.post("")
def begin(
    request: Request,
    me: Me,
    student: OwnStudent,
    purposes: Annotated[list[Purpose] | None, Form()] = None,
    guardian: Annotated[str, Form(max_length=200)] = "",
    course: str = "",
) -> Response:
    consent = Consent(purposes or (), guardian.strip())
    running_kiosk(request).begin_enrolment(me, student.id, consent).expect_page()
    return redirect(request, url("/enrol/sitting", student=student.id, course=course))


@router.get("/sitting")
def enrolment_page(request: Request, me: Me, student: OwnStudent, course: str = "") -> Response:
    if _their_sitting(request, student) is None:
        return redirect(request, url("/enrol", student=student.id, course=course))
    following = course and next_to_enrol(me, course, student.id)
    values: dict[str, Any] = {"student": student, "course": course, "following": following}
    return page(request, "enrol_guided.html", **values, **in_site_language(me.records.settings))


@router.get("/events")
def enrolment_events(request: Request, student: OwnStudent) -> Response:
    from rollmark.kiosk.screen import Screen, enrolment_screen

    kiosk, enrolment = running_kiosk(request), _their_sitting(request, student)
    language = kiosk.records.settings.site.language

    async def lost() -> AsyncIterator[str]:
        screen = Screen("enrolling", Message("enrolment-stopped"), Message("enrolment-lost"))
        yield event("lost", plain(screen, language) | {"step": "stopped"})

    if enrolment is None:  # Rollmark has restarted, or another sitting has begun
        return event_stream(lost())

    def state() -> dict[str, Any] | None:
        if kiosk.enrolment is not enrolment:
            return None
        added: dict[str, Any] = {"step": enrolment.step, "lookalikes": enrolment.lookalikes}
        if enrolment.over:  # the kiosk's own screen goes back to other students' check-ins
            added |= plain(enrolment_screen(enrolment), language) | {"problem": enrolment.problem}
        return added

    return screens(kiosk, state, during=enrolment.page_open)


@router.get("/preview")
def enrolment_preview(request: Request, student: OwnStudent) -> Response:
    kiosk, enrolment = running_kiosk(request), _enrolment(request, student)
    return preview(kiosk, lambda: kiosk.enrolment is enrolment and not enrolment.over)


@router.post("/input", status_code=204)
def enrolment_input(request: Request, student: OwnStudent, given: StageInput) -> None:
    if not _enrolment(request, student).over:
        pass_on(running_kiosk(request), given)


@router.post("/answer", status_code=204)
def answer(request: Request, student: OwnStudent, say: Literal["twins", "stop"]) -> None:
    _enrolment(request, student)
    kiosk = running_kiosk(request)
    {"twins": kiosk.confirm_twins, "stop": kiosk.stop_enrolment}[say]()
