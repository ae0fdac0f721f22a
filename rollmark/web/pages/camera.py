"""Shows the camera's picture, and finds how the camera is mounted."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from rollmark.accounts.permissions import require_administrator
from rollmark.appliance import configuration
from rollmark.web.access import Me, only_at_kiosk, running_kiosk
from rollmark.web.forms import SeenFields
from rollmark.web.guard import current_login
from rollmark.web.pages.site_settings import saved_note
from rollmark.web.rendering import page, redirect
from rollmark.web.stage import preview

ON_THE_PAGE = ("devices.rotation", "devices.mirrored")


def _administrator(me: Me) -> None:
    require_administrator(me)


router = APIRouter(
    prefix="/settings/camera", dependencies=[Depends(only_at_kiosk), Depends(_administrator)]
)


@router.get("")
def camera_page(request: Request, me: Me) -> Response:
    settings = configuration.show_settings(me).settings
    seen = {name: configuration.value_of(settings, name) for name in ON_THE_PAGE}
    fault = running_kiosk(request).health().camera_fault
    return page(request, "camera.html", settings=settings, seen=seen, fault=fault)


@router.post("")
def save_mounting(
    request: Request,
    me: Me,
    seen: SeenFields,
    rotation: Annotated[int, Form()],
    mirrored: Annotated[bool, Form()] = False,
) -> Response:
    wanted = {"devices.rotation": rotation, "devices.mirrored": mirrored}
    overridden = configuration.save_settings(me, wanted, seen)
    return redirect(request, "/settings/camera", saved_note(overridden))


@router.get("/preview")
def camera_preview(request: Request) -> Response:
    return preview(running_kiosk(request), lambda: current_login(request) is not None, raw=True)


@router.get("/stance")
def stance(
    request: Request, rotation: Annotated[int | None, Query(ge=0, le=270, multiple_of=90)] = None
) -> dict[str, Any]:
    """Of whoever stands there now; empty if nobody does. With a `rotation`, no other is tried."""
    from rollmark.appliance.mounting import find_stance
    from rollmark.camera.mounting import ROTATIONS

    kiosk = running_kiosk(request)
    if (frame := kiosk.raw_frame) is None:
        return {}
    rotations = ROTATIONS if rotation is None else [rotation]
    found = find_stance(kiosk.galleries.matchers.face, frame.bgr, rotations)
    return found._asdict() if found else {}
