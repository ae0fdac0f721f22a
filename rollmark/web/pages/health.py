"""The kiosk's health: `/health` for monitors, and the Kiosk page, where its clock is put right."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import JSONResponse

from rollmark.appliance import health
from rollmark.errors import InputError, NotFoundError
from rollmark.records import clock_repair
from rollmark.records.accounts import Account, may_see_course
from rollmark.records.clock_repair import Batch
from rollmark.records.courses import get_student
from rollmark.records.database import Records
from rollmark.sync.status import is_failing
from rollmark.web.access import Me, SiteRecords, own_lecture
from rollmark.web.alerts import STALLED_S
from rollmark.web.rendering import Link, page, redirect

MAX_CHOICES = 40

router = APIRouter()
public_router = APIRouter()
links = [Link("navigation", "Kiosk", "/kiosk", "door")]


@public_router.get("/health")
def for_monitors(request: Request, records: SiteRecords) -> Response:
    """Needs no login, so it names no student, course or file. 503 while anything is wrong."""
    kiosk = request.app.state.kiosk
    door = kiosk and kiosk.health()
    running = bool(door) and time.monotonic() - door.progress_s < STALLED_S
    (disk,) = health.disk(records)
    faults = {
        "camera": door and _without_paths(door.camera_fault),
        "pad": door and door.pad_fault,
        "storage": "Marks cannot be saved." if door and door.storage_fault else None,
        "disk": "The disk is nearly full." if disk.state == "failed" else None,
        "clock": None if records.clock.stamp().trusted else "The time is a guess.",
        "sync": "The last sync failed." if is_failing(records) else None,
    }
    ok = running and not any(faults.values())
    return JSONResponse({"ok": ok, "running": running} | faults, 200 if ok else 503)


def _without_paths(fault: str | None) -> str | None:
    return "The camera's file cannot be read." if fault and "/" in fault else fault


@router.get("/kiosk")
def kiosk_page(request: Request, records: SiteRecords, me: Me) -> Response:
    found = []
    if kiosk := request.app.state.kiosk:
        door = kiosk.health()
        found += [health.device("camera", door.camera_fault)]
        found += [health.device("pad", door.pad_fault)]
        found += [health.storage(door.storage_fault)] if door.storage_fault else []
    found += health.clock(records)
    if me.is_administrator:
        found += [*health.disk(records), *health.backups(records), *health.sync(records)]
    batches = [
        {
            "batch": batch,
            "names": [get_student(records, student).name for student in batch.students],
            "lectures": [
                lecture
                for lecture in clock_repair.possible_lectures(records, batch)
                if lecture.starts_at < records.now() + 86400
                and may_see_course(records, me, lecture.course)
            ][:MAX_CHOICES],
        }
        for batch in clock_repair.unplaced(records)
        if may_see_course(records, me, batch.course)
    ]
    return page(
        request,
        "kiosk.html",
        checks=found,
        batches=batches,
        time_known=records.clock.stamp().trusted,
        held=clock_repair.held_count(records),
    )


@router.post("/kiosk/time")
def set_time(
    request: Request, records: SiteRecords, me: Me, now: Annotated[datetime, Form()]
) -> Response:
    if records.clock.stamp().trusted and not me.is_administrator:
        raise InputError("The kiosk already knows the time.")
    at = now.replace(tzinfo=now.tzinfo or records.settings.site.zone).timestamp()
    made = clock_repair.set_time(records, at, who=me.name)
    return redirect(request, "/kiosk", f"The time is set. Check-ins that became marks: {made}.")


def _own_batch(records: Records, me: Account, batch: int) -> Batch:
    found = clock_repair.get_batch(records, batch)
    if not may_see_course(records, me, found.course):
        raise NotFoundError(f"There is no batch {batch} of held check-ins.")
    return found


@router.post("/kiosk/place")
def place(
    request: Request, records: SiteRecords, me: Me, batch: int, lecture: Annotated[str, Form()]
) -> Response:
    chosen = own_lecture(records, me, lecture)
    made = clock_repair.place(records, _own_batch(records, me, batch).id, chosen.id, who=me.name)
    return redirect(request, "/kiosk", f"Marks made in {chosen.course}: {made}.")


@router.post("/kiosk/discard")
def discard(request: Request, records: SiteRecords, me: Me, batch: int) -> Response:
    clock_repair.discard(records, _own_batch(records, me, batch).id, who=me.name)
    return redirect(request, "/kiosk", "Those check-ins were discarded.")
