"""Logging in and out."""

import secrets
import time
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from rollmark.accounts.logins import (
    KIOSK,
    LIFETIME_S,
    ThrottledError,
    WrongPasswordError,
    authenticate,
    end_login,
    is_set_up,
    start_login,
)
from rollmark.records.accounts import Account
from rollmark.web.access import SiteRecords, only_at_kiosk, open_to_office
from rollmark.web.guard import cookie_name, is_at_kiosk
from rollmark.web.rendering import page, url

LINK_LIFETIME_S = 600

router = APIRouter()
public_router = APIRouter()


def login_link(app: FastAPI, account: Account, to: str = "/") -> str:
    """A path that logs in the first browser on this computer to open it, with no idle limit."""
    secret = secrets.token_urlsafe(32)
    app.state.login_links[secret] = (account, to, time.monotonic() + LINK_LIFETIME_S)
    return url("/login/once", secret=secret)


def client_address(request: Request) -> str:
    if is_at_kiosk(request):
        return KIOSK
    return request.client.host if request.client else ""


def log_in(request: Request, account: Account, to: str, *, idles: bool = True) -> Response:
    records = request.app.state.records
    idle_s = LIFETIME_S
    if idles and is_at_kiosk(request):
        idle_s = records.settings.web.idle_minutes * 60
    # Browsers read //host and /\host as another site.
    ours = to.startswith("/") and not to.startswith("//") and "\\" not in to and to.isprintable()
    response = RedirectResponse(to if ours else "/", 303)
    response.set_cookie(
        cookie_name(request),
        start_login(records, account, client_address(request), idle_s),
        httponly=True,
        secure=not is_at_kiosk(request),
        samesite="lax",
    )
    return response


@public_router.get("/login")
def login_page(request: Request, records: SiteRecords, next: str = "") -> Response:
    if not is_set_up(records):
        return RedirectResponse("/welcome", 303)
    return page(request, "login.html", next=next, name="", problem="")


@public_router.post("/login")
def check_password(
    request: Request,
    records: SiteRecords,
    name: Annotated[str, Form()] = "",
    password: Annotated[str, Form()] = "",
    next: str = "",
) -> Response:
    try:
        account = authenticate(records, name, password, client_address(request))
    except (WrongPasswordError, ThrottledError) as error:
        status = 429 if isinstance(error, ThrottledError) else 400
        return page(request, "login.html", status, next=next, name=name, problem=str(error))
    return log_in(request, account, next)


@public_router.get("/login/once", dependencies=[Depends(only_at_kiosk)])
def follow_link(request: Request, secret: str) -> Response:
    account, to, until_s = request.app.state.login_links.pop(secret, (None, "", 0))
    if time.monotonic() > until_s:
        raise HTTPException(403, "That link has been used, or is too old.")
    return log_in(request, account, to, idles=False)


@router.api_route("/login/alive", methods=["GET", "POST"])
@open_to_office
def idle_time_left(request: Request) -> dict[str, float]:
    """A page posts here while somebody uses it, and asks here whether it must clear the screen."""
    login = request.state.login
    return {"seconds": login.idle_s - (time.time() - login.seen_at)}


@router.post("/logout")
@open_to_office
def log_out(request: Request, records: SiteRecords) -> Response:
    end_login(records, request.state.login)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(cookie_name(request), secure=not is_at_kiosk(request))
    return response
