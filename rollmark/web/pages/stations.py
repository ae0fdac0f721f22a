"""Pairing and revoking stations, and a station's own screen."""

import base64
import time
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from rollmark.accounts.logins import end_login
from rollmark.accounts.stations import CODE_LASTS_S, MAX_NAME, find_station, revoke_station
from rollmark.appliance import configuration
from rollmark.errors import InputError, StorageError
from rollmark.records.stations import PairedStation
from rollmark.web.access import Me, SiteRecords, running_kiosk
from rollmark.web.guard import cookie_name, current_login
from rollmark.web.pages.door import PAIRED_FOR_S
from rollmark.web.rendering import page, redirect, url
from rollmark.web.screen_routes import add_screen_routes, down_page, screen_page
from rollmark.web.stations import station_rows

if TYPE_CHECKING:
    from rollmark.kiosk.station import Station

LISTENS_WITHIN_S = 3

router = APIRouter(prefix="/stations")
public_router = APIRouter()


@router.get("")
def stations_page(request: Request, me: Me, code: str = "") -> Response:
    state = request.app.state
    names = {row.name for row in station_rows(request, me)}
    suggested = next(n for k in range(1, len(names) + 2) if (n := f"Station {k}") not in names)
    invitation, addresses = state.invitations.find(code), _addresses(request)
    link = invitation and addresses and url(f"{addresses[0]}/station", code=invitation.code)
    return page(
        request,
        "stations.html",
        addresses=addresses,
        fingerprint=state.phone_fingerprint,
        phone_fault=state.phone_fault,
        suggested=suggested,
        longest=MAX_NAME,
        invitation=invitation,
        minutes=CODE_LASTS_S // 60,
        picture=link and _qr_code(link),
    )


@router.get("/list")
def station_list(request: Request, me: Me, code: str = "", brief: bool = False) -> Response:
    """The part of a page that keeps itself up to date."""
    spent = bool(code) and request.app.state.invitations.find(code) is None
    rows = station_rows(request, me)
    return page(request, "stations_list.html", rows=rows, spent=spent, brief=brief)


@router.post("/network")
def serve_the_network(request: Request, me: Me) -> Response:
    if overridden := configuration.save_settings(me, {"web.phones": True}, {"web.phones": "False"}):
        raise InputError(
            f"The environment sets {', '.join(overridden.values())}, which forbids it."
        )
    state, until_s = request.app.state, time.monotonic() + LISTENS_WITHIN_S
    while not (state.phone_urls or state.phone_fault) and time.monotonic() < until_s:
        time.sleep(0.05)
    return redirect(request, "/stations")


@router.post("/invite")
def invite(request: Request, me: Me, name: Annotated[str, Form()] = "") -> Response:
    running_kiosk(request)
    return redirect(
        request, url("/stations", code=request.app.state.invitations.make(me, name).code)
    )


@router.post("/revoke", status_code=204)
def revoke(me: Me, station: str) -> None:
    revoke_station(me, station)


def _addresses(request: Request) -> list[str]:
    """The one by which a lecturer's phone came is known to work."""
    own = [str(request.base_url).rstrip("/")] if request.url.scheme == "https" else []
    return list(dict.fromkeys([*own, *request.app.state.phone_urls]))


def _qr_code(text: str) -> str:
    """As a data URL, with one pixel to a module."""
    import cv2

    png = cv2.imencode(".png", cv2.QRCodeEncoder.create().encode(text))[1]
    return f"data:image/png;base64,{base64.b64encode(png.tobytes()).decode()}"


def _cookie(request: Request) -> str:
    return f"{cookie_name(request)}-station"


def _paired_as(request: Request) -> PairedStation | None:
    return find_station(request.app.state.rollmark, request.cookies.get(_cookie(request), ""))


def _remembered(request: Request, response: Response, secret: str) -> Response:
    secure = request.url.scheme == "https"
    response.set_cookie(
        _cookie(request), secret, PAIRED_FOR_S, httponly=True, secure=secure, samesite="lax"
    )
    return response


def _station(request: Request) -> "Station":
    if (paired := _paired_as(request)) is None:
        raise HTTPException(403, "This browser is not a station.")
    return running_kiosk(request).station(paired.id)


@public_router.get("/station")
def station_screen(request: Request, records: SiteRecords, code: str = "") -> Response:
    """A code only fills in the form, since a scanner may open its address to show a preview."""
    try:
        if (paired := _paired_as(request)) is None:
            return page(request, "station_unpaired.html", 403, code=code[:40])
        if login := current_login(request):  # students must not reach a lecturer's pages from here
            end_login(records, login)
        shown = screen_page(request, "/station", paired.name)
    except (StorageError, OSError) as error:
        return down_page(request, error)
    return _remembered(request, shown, request.cookies[_cookie(request)])


@public_router.post("/station")
def pair(request: Request, code: Annotated[str, Form(max_length=40)] = "") -> Response:
    state = request.app.state
    secret = state.invitations.accept(state.rollmark, code)
    return _remembered(request, RedirectResponse("/station", 303), secret)


add_screen_routes(public_router, "/station", _station)
