"""The kiosk's health: `/health` for monitors, and the Kiosk page, where its clock is put right."""

import time
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import JSONResponse

from rollmark.accounts.permissions import own_lecture
from rollmark.appliance import clock_repair, health
from rollmark.enrollment import conflicts, terms
from rollmark.web.access import Me
from rollmark.web.alerts import STALLED_S
from rollmark.web.rendering import Link, page, redirect

MAX_CHOICES = 40

router = APIRouter()
public_router = APIRouter()
links = [Link("navigation", "Kiosk", "/kiosk", "door")]


@public_router.get("/health")
def for_monitors(request: Request) -> Response:
    """Needs no login, so it names no student, course or file. 503 while anything is wrong."""
    faults = door_health(request) | health.site_faults(request.app.state.rollmark)
    running = faults.pop("running")
    ok = running and not any(faults.values())
    return JSONResponse({"ok": ok, "running": running} | faults, 200 if ok else 503)


def door_health(request: Request) -> dict[str, Any]:
    state = request.app.state
    door = state.kiosk and state.kiosk.health()
    running = bool(door) and time.monotonic() - door.progress_s < STALLED_S
    return {
        "running": running or state.records.settings.site.office,
        "camera": door and _without_paths(door.camera_fault),
        "pad": door and door.pad_fault,
        "storage": "Marks cannot be saved." if door and door.storage_fault else None,
    }


def _without_paths(fault: str | None) -> str | None:
    return "The camera's file cannot be read." if fault and "/" in fault else fault


@router.get("/kiosk")
def kiosk_page(request: Request, me: Me) -> Response:
    found = []
    if kiosk := request.app.state.kiosk:
        door = kiosk.health()
        found += [health.device("camera", door.camera_fault)]
        found += [health.device("pad", door.pad_fault)]
        found += [health.storage(door.storage_fault)] if door.storage_fault else []
    found += health.site_checks(me)
    batches = [
        {
            "batch": batch,
            "names": [student.name for student in clock_repair.batch_students(me, batch.id)],
            "lectures": [
                lecture
                for lecture in clock_repair.possible_lectures(me, batch.id)
                if lecture.starts_at < me.records.now() + 86400
            ][:MAX_CHOICES],
        }
        for batch in clock_repair.unplaced(me)
    ]
    return page(
        request,
        "kiosk.html",
        checks=found,
        batches=batches,
        expiring=terms.expiring(me) if me.is_administrator else [],
        conflicts=conflicts.list_conflicts(me) if me.is_administrator else [],
        time_known=me.records.clock.stamp().trusted,
        held=clock_repair.count_held(me),
    )


@router.post("/kiosk/time")
def set_time(request: Request, me: Me, now: Annotated[datetime, Form()]) -> Response:
    at = now.replace(tzinfo=now.tzinfo or me.records.settings.site.zone).timestamp()
    made = clock_repair.set_time(me, at)
    return redirect(request, "/kiosk", f"The time is set. Check-ins that became marks: {made}.")


@router.post("/kiosk/place")
def place(request: Request, me: Me, batch: int, lecture: Annotated[str, Form()]) -> Response:
    chosen = own_lecture(me, lecture)
    made = clock_repair.place(me, batch, chosen.id)
    return redirect(request, "/kiosk", f"Marks made in {chosen.course}: {made}.")


@router.post("/kiosk/discard")
def discard(request: Request, me: Me, batch: int) -> Response:
    clock_repair.discard(me, batch)
    return redirect(request, "/kiosk", "Those check-ins were discarded.")


@router.post("/kiosk/extend")
def extend(request: Request, me: Me, days: Annotated[int, Form()]) -> Response:
    count = terms.extend(me, days)
    return redirect(
        request, "/kiosk", f"Students whose templates are kept for {days} more days: {count}."
    )


@router.post("/kiosk/same-person")
def same_person(request: Request, me: Me, student: str) -> Response:
    name = conflicts.confirm_same_person(me, student).name
    return redirect(request, "/kiosk", f"{student} is {name} at every door.")


@router.post("/kiosk/renumber")
def renumber(request: Request, me: Me, student: str, new_id: Annotated[str, Form()]) -> Response:
    moved = conflicts.renumber(me, student, new_id)
    return redirect(request, "/kiosk", f"{moved.name} is student {moved.id} now.")
