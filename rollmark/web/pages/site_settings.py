"""The first run, and the site's settings."""

from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from rollmark.accounts.actor import Actor
from rollmark.accounts.logins import is_set_up
from rollmark.appliance import configuration
from rollmark.appliance.configuration import Values
from rollmark.errors import InputError
from rollmark.messages import Language
from rollmark.records.audit import System
from rollmark.settings.door import Mode
from rollmark.web.access import Me, SiteRecords, only_at_kiosk
from rollmark.web.forms import SeenFields
from rollmark.web.pages.login import log_in
from rollmark.web.rendering import Link, page, redirect

ON_THE_PAGE = (
    *("site.name", "site.room", "site.zone", "site.language", "door.mode", "door.require_id"),
    *("privacy.contact", "web.idle_minutes", "web.phones"),
)

router = APIRouter()
public_router = APIRouter(dependencies=[Depends(only_at_kiosk)])
links = [Link("navigation", "Settings", "/settings", "sliders", administrators_only=True)]


def _site_form(
    zone: Annotated[str, Form()],
    mode: Annotated[Mode, Form()],
    site: Annotated[str, Form(max_length=120)] = "",
    room: Annotated[str, Form(max_length=100)] = "",
    contact: Annotated[str, Form(max_length=200)] = "",
    require_id: Annotated[bool, Form()] = False,
    language: Annotated[Language | None, Form()] = None,
) -> Values:
    return {
        **({"site.language": language} if language else {}),
        "site.name": site.strip(),
        "site.room": room.strip(),
        "site.zone": zone,
        "door.mode": mode,
        "door.require_id": require_id,
        "privacy.contact": contact.strip(),
    }


SiteForm = Annotated[Values, Depends(_site_form)]


@cache
def _zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


@public_router.get("/welcome")
def welcome(request: Request, records: SiteRecords) -> Response:
    if is_set_up(records):
        return RedirectResponse("/", 303)
    return page(request, "welcome.html", zones=_zones())


@public_router.post("/welcome")
def set_up(
    request: Request,
    records: SiteRecords,
    wanted: SiteForm,
    name: Annotated[str, Form()],
    password: Annotated[str, Form()],
    again: Annotated[str, Form()],
) -> Response:
    if password != again:
        raise InputError("The two passwords differ.")
    account = configuration.set_up_site(Actor(records, System.FIRST_RUN), name, password, wanted)
    return log_in(request, account, "/")


@router.get("/settings")
def site_settings(request: Request, me: Me) -> Response:
    found, state = configuration.show_settings(me), request.app.state
    return page(
        request,
        "settings.html",
        settings=found.settings,
        seen={name: configuration.value_of(found.settings, name) for name in ON_THE_PAGE},
        overridden={name: by for name, by in found.overridden.items() if name in ON_THE_PAGE},
        zones=_zones(),
        urls=state.phone_urls,
        fingerprint=state.phone_fingerprint,
        phone_fault=state.phone_fault,
    )


@router.post("/settings")
def save_settings(
    request: Request,
    me: Me,
    wanted: SiteForm,
    seen: SeenFields,
    idle_minutes: Annotated[int, Form(ge=1, le=720)],
    phones: Annotated[bool, Form()] = False,
) -> Response:
    wanted = {**wanted, "web.idle_minutes": idle_minutes, "web.phones": phones}
    return redirect(request, "/settings", saved_note(configuration.save_settings(me, wanted, seen)))


def saved_note(overridden: dict[str, str]) -> str:
    if not overridden:
        return "Saved."
    return (
        f"Saved in the file, but {', '.join(overridden)} will not change while the "
        f"environment sets {', '.join(overridden.values())}."
    )
