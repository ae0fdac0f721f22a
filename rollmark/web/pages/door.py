"""The door screen. Only a browser that holds this site's secret may see it or sign on it."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from rollmark.accounts.logins import door_screen_secret, end_login
from rollmark.atomic import replacing
from rollmark.enrollment.notice import notice
from rollmark.errors import StorageError
from rollmark.records.database import Records
from rollmark.web.access import SiteRecords, only_at_kiosk, running_kiosk
from rollmark.web.guard import cookie_name
from rollmark.web.rendering import page, url
from rollmark.web.screen_routes import add_screen_routes, down_page, screen_page
from rollmark.web.stage import StageInput, in_site_language, pass_on, preview

if TYPE_CHECKING:
    from rollmark.kiosk.station import Station

LAUNCHER = "door.html"
PAIRED_FOR_S = 400 * 86_400  # the longest that browsers allow; each visit renews it

router = APIRouter(dependencies=[Depends(only_at_kiosk)])
public_router = APIRouter()


def door_link(records: Records) -> str:
    """A path that makes a browser on this computer the door screen."""
    return url("/door/open", secret=door_screen_secret(records))


def write_launcher(records: Records, address: str) -> Path:
    """A private file that leads the kiosk's browser to the door. Arguments are not private."""
    launcher = records.settings.home / LAUNCHER
    target = address + door_link(records)
    with replacing(launcher, private=True) as scratch:
        scratch.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={target}">\n', "ascii"
        )
    return launcher


def _is_secret(request: Request, given: str) -> bool:
    return secrets.compare_digest(
        given.encode(), door_screen_secret(request.app.state.records).encode()
    )


def _is_paired(request: Request) -> bool:
    return _is_secret(request, request.cookies.get(f"{cookie_name(request)}-door", ""))


def _paired(request: Request, response: Response) -> Response:
    name, secret = f"{cookie_name(request)}-door", door_screen_secret(request.app.state.records)
    response.set_cookie(name, secret, PAIRED_FOR_S, path="/door", httponly=True, samesite="lax")
    return response


def _own_station(request: Request) -> "Station":
    if not _is_paired(request):
        raise HTTPException(403, "Only the door screen may do this.")
    return running_kiosk(request)


async def _from_door_screen(request: Request) -> None:
    _own_station(request)


@router.post("/door/pair")
def pair(request: Request, records: SiteRecords, leave: bool = False) -> Response:
    if leave:
        end_login(records, request.state.login)
    return _paired(request, RedirectResponse("/door", 303))


@public_router.get("/door/open")
def open_with_secret(request: Request, secret: str = "") -> Response:
    if not _is_secret(request, secret):
        raise HTTPException(403, "That is not this door's link.")
    return _paired(request, RedirectResponse("/door", 303))


@public_router.get("/door")
def door_screen(request: Request) -> Response:
    try:
        if not _is_paired(request):
            return page(request, "door_unpaired.html", 403)
        return _paired(request, screen_page(request, "/door"))
    except (StorageError, OSError) as error:
        return down_page(request, error)


@public_router.get("/door/preview")
async def door_preview(request: Request) -> Response:
    return preview(_own_station(request))


@public_router.post("/door/input", status_code=204, dependencies=[Depends(_from_door_screen)])
async def door_input(request: Request, given: StageInput) -> None:
    pass_on(running_kiosk(request), given)


add_screen_routes(public_router, "/door", _own_station)


@public_router.get("/notice")
def notice_page(request: Request, records: SiteRecords) -> Response:
    settings = records.settings
    return page(request, "notice.html", notice=notice(settings), **in_site_language(settings))
