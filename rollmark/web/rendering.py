"""Turning a route's result into a page, a redirect or a download."""

from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rollmark.messages import Message
from rollmark.records.database import Records
from rollmark.records.times import local
from rollmark.reports.register import rounded
from rollmark.web.guard import is_at_kiosk
from rollmark.web.icons import icon

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass(frozen=True, slots=True)
class Link:
    """Shown on the pages of its `place`, with their `course`, `lecture` or `student` as query."""

    place: Literal["navigation", "course", "lecture", "student"]
    label: str
    path: str
    icon: str
    administrators_only: bool = False


def url(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def environment(records: Records, links: list[Link]) -> Environment:
    templates = Environment(
        loader=PackageLoader("rollmark.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def day(at: float) -> str:
        moment = local(records, at)
        return f"{moment:%a} {moment.day} {moment:%b %Y}"

    def clock(at: float) -> str:
        return f"{local(records, at):%H:%M}"

    templates.globals.update(
        url=url,
        icon=icon,
        say=Message,
        links=sorted(links, key=lambda link: link.administrators_only),
    )
    templates.filters.update(
        date=lambda at, pattern: local(records, at).strftime(pattern),
        day=day,
        clock=clock,
        moment=lambda at: f"{day(at)}, {clock(at)}",
        percent=_percent,
        counted=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
    )
    return templates


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{rounded(share) * 100:g}%"


def page(request: Request, template: str, /, status: int = 200, **values: Any) -> HTMLResponse:
    state = request.app.state
    login = getattr(request.state, "login", None)
    csrf = login.csrf if login else ""
    shared = {
        "path": request.url.path,
        "settings": state.records.settings,
        "now": state.records.now(),
        "at_kiosk": is_at_kiosk(request),
        "framed": request.headers.get("sec-fetch-dest") == "iframe",
        "login": login,
        "me": login and login.account,
        "csrf_field": Markup('<input type="hidden" name="csrf" value="{}">').format(csrf),
        "note": login and state.notes.pop(login.digest, None),
    }
    return HTMLResponse(state.templates.get_template(template).render(shared | values), status)


def redirect(request: Request, to: str, note: str = "") -> RedirectResponse:
    """After a change. The next page shows the note, once."""
    if note:
        request.app.state.notes[request.state.login.digest] = note
    return RedirectResponse(to, 303)


def download(content: bytes, name: str, media_type: str) -> Response:
    name = "".join(c if c.isalnum() or c in " .-_" else "-" for c in name)
    disposition = f"attachment; filename*=UTF-8''{quote(name)}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})
