"""The office's view of every door: last sync, faults, and who waits for a lecturer."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.actor import Actor
from rollmark.appliance.door_faults import own_faults
from rollmark.errors import SyncError
from rollmark.sync import office
from rollmark.sync.actions import sync_with_centre
from rollmark.sync.campus import Fault
from rollmark.web.access import Me, open_to_office
from rollmark.web.pages.health import door_health
from rollmark.web.rendering import page, redirect

WAITING_SHOWN = 200

router = APIRouter()


def _faults(request: Request, me: Actor) -> list[Fault]:
    return own_faults(me, door_health(request))


@router.get("/doors")
def doors(request: Request, me: Me) -> Response:
    found, waiting = office.show_doors(me, _faults(request, me)), office.waiting_everywhere(me)
    return page(
        request, "doors.html", doors=found, waiting=waiting[:WAITING_SHOWN], total=len(waiting)
    )


@router.post("/doors/sync")
@open_to_office
def sync_now(request: Request, me: Me) -> Response:
    outcome = sync_with_centre(me, lambda: _faults(request, me))
    if outcome.error:
        raise SyncError(outcome.error)
    return redirect(request, "/doors", " ".join(["Synced.", *outcome.notes]))


@router.post("/doors/revoke")
def revoke(request: Request, me: Me, door: Annotated[str, Form()]) -> Response:
    done = office.shut_out_stolen(me, door)
    with suppress(SyncError):  # another sync is running, and will show it as revoked
        sync_with_centre(me, lambda: _faults(request, me))
    return redirect(request, "/doors", " ".join(done.told() if done else [f"Revoked: {door}."]))
