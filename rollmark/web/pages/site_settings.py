"""The first run, and the site's settings."""

from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from rollmark.errors import InputError
from rollmark.records.accounts import add_account, has_accounts
from rollmark.records.audit import audit
from rollmark.records.database import Records
from rollmark.settings import change_settings
from rollmark.settings.door import Mode
from rollmark.web.access import Administrator, SiteRecords, only_at_kiosk
from rollmark.web.pages.login import log_in
from rollmark.web.rendering import Link, page, redirect

router = APIRouter()
public_router = APIRouter(dependencies=[Depends(only_at_kiosk)])
links = [Link("navigation", "Settings", "/settings", "sliders", administrators_only=True)]

Changes = dict[str, dict[str, Any]]


def _site_form(
    zone: Annotated[str, Form()],
    mode: Annotated[Mode, Form()],
    site: Annotated[str, Form(max_length=120)] = "",
    room: Annotated[str, Form(max_length=100)] = "",
    contact: Annotated[str, Form(max_length=200)] = "",
    require_id: Annotated[bool, Form()] = False,
) -> Changes:
    if zone not in _zones():
        raise InputError(f"{zone} is not a time zone. Choose one from the list.")
    return {
        "site": {"name": site.strip(), "room": room.strip(), "zone": zone},
        "door": {"mode": mode, "require_id": require_id},
        "privacy": {"contact": contact.strip()},
    }


SiteForm = Annotated[Changes, Depends(_site_form)]


@cache
def _zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def _save(records: Records, changes: Changes, who: str) -> None:
    """Whatever fails, neither the file nor the audit trail changes alone."""
    differing = [
        f"{table}.{name} = {value}"
        for table, values in changes.items()
        for name, value in values.items()
        if str(getattr(getattr(records.settings, table), name)) != str(value)
    ]
    with records.writing():
        if differing:
            audit(records, who, "changed the settings", "; ".join(differing))
        records.settings = change_settings(records.settings.home, changes)


@public_router.get("/welcome")
def welcome(request: Request, records: SiteRecords) -> Response:
    if has_accounts(records):
        return RedirectResponse("/", 303)
    return page(request, "welcome.html", zones=_zones())


@public_router.post("/welcome")
def set_up(
    request: Request,
    records: SiteRecords,
    changes: SiteForm,
    name: Annotated[str, Form()],
    password: Annotated[str, Form()],
    again: Annotated[str, Form()],
) -> Response:
    with records.writing():  # of two who try at once, one becomes the administrator
        if has_accounts(records):
            raise HTTPException(403, "Rollmark is already set up. Log in instead.")
        if password != again:
            raise InputError("The two passwords differ.")
        account = add_account(records, name, password, "administrator", who="first run")
        _save(records, changes, account.name)
    return log_in(request, account, "/")


@router.get("/settings")
def site_settings(request: Request, records: SiteRecords, _: Administrator) -> Response:
    urls, fingerprint = request.app.state.phone_urls, request.app.state.phone_fingerprint
    return page(request, "settings.html", zones=_zones(), urls=urls, fingerprint=fingerprint)


@router.post("/settings")
def save_settings(
    request: Request,
    records: SiteRecords,
    me: Administrator,
    changes: SiteForm,
    idle_minutes: Annotated[int, Form(ge=1, le=720)],
    phones: Annotated[bool, Form()] = False,
) -> Response:
    _save(records, changes | {"web": {"idle_minutes": idle_minutes, "phones": phones}}, me.name)
    return redirect(request, "/settings", "Saved.")
