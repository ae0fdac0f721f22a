"""What every request passes before it reaches a page."""

import ipaddress
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rollmark.accounts.logins import find_login
from rollmark.records.logins import Login
from rollmark.settings.web import WebSettings

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])

MEGABYTE = 1024 * 1024
SAFE_METHODS = ("GET", "HEAD")
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # or Back would show the next student the last lecturer's pages
}

_upload_megabytes: dict[object, int] = {}


def accepts_upload(megabytes: int) -> Callable[[Endpoint], Endpoint]:
    """Lifts a route's limit of one megabyte, for those who are logged in."""

    def lift(endpoint: Endpoint) -> Endpoint:
        _upload_megabytes[endpoint] = megabytes
        return endpoint

    return lift


def is_at_kiosk(request: Request) -> bool:
    """Whether it came through the plain listener, which only this computer can reach."""
    address = _address(request.client.host) if request.client else None
    return request.scope["scheme"] == "http" and address is not None and address.is_loopback


def cookie_name(request: Request) -> str:
    """Holds the site's id. Cookies ignore ports, so the demo's would replace the real site's."""
    prefix = "__Host-" if request.scope["scheme"] == "https" else ""
    return f"{prefix}rollmark-{request.app.state.site_id}"


def current_login(request: Request) -> Login | None:
    secret = request.cookies.get(cookie_name(request))
    return find_login(request.app.state.records, secret) if secret else None


def host_names(settings: WebSettings) -> list[str]:
    own = socket.gethostname().lower()
    names = [*map(str.lower, settings.hosts), f"{own.partition('.')[0]}.local", own]
    return list(dict.fromkeys(names))


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith("/static/"):
                    headers["Cache-Control"] = "no-cache"
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                if message["status"] == 303 and "x-inline" in request.headers:
                    message["status"] = 200  # fetch would hide the Location that the script needs
            await send(message)

        request = Request(scope)
        app = _refusal(request) or self.app
        return await app(scope, _limited(request, receive), send_with_headers)


def _refusal(request: Request) -> PlainTextResponse | None:
    host = request.headers.get("host", "").lower()
    name = host if host.endswith("]") or ":" not in host else host.rpartition(":")[0]
    scheme = request.scope["scheme"]
    if is_at_kiosk(request):
        known = name in LOOPBACK_NAMES
    elif scheme != "https":
        return PlainTextResponse("Other computers reach Rollmark over HTTPS only.", 403)
    elif request.scope["path"].split("/")[1:2] == ["door"]:
        return PlainTextResponse("The door screen is shown only on the kiosk itself.", 403)
    else:  # only a name can be pointed at us by another site; an address cannot
        names = (*LOOPBACK_NAMES, *host_names(request.app.state.records.settings.web))
        known = name in names or _address(name.strip("[]")) is not None
    if not known:
        return PlainTextResponse("Rollmark does not answer to this host name.", 400)
    if request.method not in SAFE_METHODS:
        own = f"{scheme}://{host}"
        site = request.headers.get("sec-fetch-site", "same-origin")
        if request.headers.get("origin", own) != own or site not in ("same-origin", "none"):
            return PlainTextResponse("Another site's page may not change anything here.", 403)
    return None


def _limited(request: Request, receive: Receive) -> Receive:
    """The limit is chosen at the first read, since only then is the route known."""
    received, megabytes = 0, 0
    declared = request.headers.get("content-length", "")

    async def limited() -> Message:
        nonlocal received, megabytes
        if not megabytes:
            megabytes = _upload_megabytes.get(request.scope.get("endpoint"), 1)
            if megabytes > 1 and current_login(request) is None:
                raise HTTPException(401, "Log in first.")
        if not (declared.isdecimal() and int(declared) > megabytes * MEGABYTE):
            message = await receive()
            received += len(message.get("body", b""))
            if received <= megabytes * MEGABYTE:
                return message
        raise HTTPException(413, f"That is more than the {megabytes} MB that this page takes.")

    return limited


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(text)
    return None
