"""What the door screen and a paired station have in common: the page, and the routes it uses."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, Field

from rollmark.accounts.actor import Actor
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.notice import notice
from rollmark.errors import NotFoundError, SampleError
from rollmark.messages import Message
from rollmark.records.consents import Purpose
from rollmark.records.waiting_enrolments import KEPT_DAYS
from rollmark.web.access import running_kiosk
from rollmark.web.rendering import page
from rollmark.web.stage import in_site_language, screens, take_feed

if TYPE_CHECKING:
    from rollmark.kiosk.station import Station

log = logging.getLogger(__name__)

CHECK_EVERY_S = 0.5  # that a browser which is listening may still do so


class _Newcomer(BaseModel):
    """With no `purposes`, it only asks whose number this is."""

    number: Annotated[str, Field(max_length=128)]
    purposes: Annotated[list[Purpose] | None, Field(max_length=4)] = None


def screen_page(request: Request, base: str, name: str = "") -> Response:
    """`name` is that of a paired station."""
    running_kiosk(request)
    settings = request.app.state.records.settings
    kept = Message("samples-kept", days=KEPT_DAYS).words(settings.site.language)
    values = {"base": base, "name": name, "notice": notice(settings), "samples_kept": kept}
    return page(request, "door.html", 200, **values, **in_site_language(settings))


def down_page(request: Request, error: Exception) -> Response:
    """A student must see no path, and the screen must come back by itself."""
    log.error("The door screen cannot be shown: %s", error)
    spoken = in_site_language(request.app.state.records.settings)
    return page(request, "door_down.html", 503, **spoken)


def add_screen_routes(router: APIRouter, base: str, find: Callable[[Request], "Station"]) -> None:
    """`find` gives the station that a request comes from, or refuses the request."""

    async def allowed(request: Request) -> None:
        find(request)

    @router.get(f"{base}/events")
    async def events(request: Request) -> Response:
        station, state = find(request), request.app.state
        checked_s = time.monotonic()

        def connected() -> dict[str, Any] | None:
            nonlocal checked_s
            station.screen_seen_s = now_s = time.monotonic()
            if now_s - checked_s > CHECK_EVERY_S:
                checked_s = now_s
                try:
                    find(request)
                except HTTPException:
                    return None
            sitting = station.enrolment
            return {
                "may_enrol": bool(state.open_enrolments.courses()),
                "may_stop": bool(sitting and not (sitting.attended or sitting.over)),
            }

        def site() -> dict[str, Any]:
            settings = state.records.settings
            facts = {"name": settings.site.name, "language": settings.site.language}
            return facts | {"mode": settings.door.mode, "notice": notice(settings)}

        return screens(station, connected, site)

    @router.post(f"{base}/feed")
    async def feed(request: Request) -> Response:
        return await take_feed(find(request), request)

    @router.post(f"{base}/enrol", dependencies=[Depends(allowed)])
    def enrol_oneself(request: Request, newcomer: _Newcomer) -> dict[str, Any]:
        try:
            return _enrol_oneself(
                find(request), request.app.state.open_enrolments.courses(), newcomer
            )
        except SampleError as error:
            language = request.app.state.records.settings.site.language
            raise HTTPException(400, Message.of(error).words(language)) from error


def _enrol_oneself(
    station: "Station", opened: dict[str, Actor], newcomer: _Newcomer
) -> dict[str, Any]:
    """Answers with numbers to choose from, or with the one number and its student's given name."""
    from rollmark.enrollment.waiting import SEE_LECTURER, newcomer_name, numbers_like

    found: dict[str, Actor] = {}
    for course, lecturer in opened.items():
        with suppress(NotFoundError):  # the course is no longer theirs
            found |= dict.fromkeys(numbers_like(lecturer, course, newcomer.number), lecturer)
    if not found:
        raise SampleError(Message("not-on-list") if opened else SEE_LECTURER)
    typed = newcomer.number.strip()
    exact = [n for n in found if n == typed] or [
        n for n in found if n.casefold() == typed.casefold()
    ]
    if len(exact) != 1:
        return {"choices": sorted(found)}
    number, lecturer = exact[0], found[exact[0]]
    name, door = newcomer_name(lecturer, number), station.records.settings.door
    if newcomer.purposes is not None:
        needed = {"face": door.uses_face, "signature": door.uses_signature}
        if any(used and purpose not in newcomer.purposes for purpose, used in needed.items()):
            raise SampleError(Message("agree-or-ask"))
        if station.state in ("offline", "no camera", "enrolling"):
            raise SampleError(SEE_LECTURER)
        station.begin_enrolment(lecturer, number, Consent(newcomer.purposes), attended=False)
    return {"number": number, "name": name}
