"""The web application, put together from the modules in `pages`."""

import importlib
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from rollmark.accounts.actor import Actor
from rollmark.accounts.logins import site_id
from rollmark.accounts.stations import Invitations
from rollmark.records.audit import System
from rollmark.records.database import Records
from rollmark.web import pages
from rollmark.web.access import logged_in
from rollmark.web.guard import Guard
from rollmark.web.open_enrolments import OpenEnrolments
from rollmark.web.problems import explain_problems
from rollmark.web.rendering import Link, environment
from rollmark.web.uploads import Uploads
from rollmark.web.watcher import Watcher

if TYPE_CHECKING:
    from rollmark.kiosk.service import Kiosk


def create_app(records: Records, kiosk: "Kiosk | None" = None) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    links: list[Link] = []
    for found in pkgutil.iter_modules(pages.__path__):
        module = importlib.import_module(f"{pages.__name__}.{found.name}")
        if hasattr(module, "router"):
            app.include_router(module.router, dependencies=[Depends(logged_in)])
        if hasattr(module, "public_router"):
            app.include_router(module.public_router)
        links += getattr(module, "links", [])
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard)
    explain_problems(app)

    app.state.records = records
    app.state.kiosk = kiosk
    app.state.site_id = site_id(records)
    app.state.rollmark = Actor(records, System.ROLLMARK)  # for what no login asks for
    app.state.templates = environment(records, links)
    app.state.watcher = Watcher(app.state)
    app.state.uploads = Uploads()
    app.state.phone_urls = []
    app.state.phone_fingerprint = ""
    app.state.phone_fault = ""  # why phones are not served, although the settings ask for it
    app.state.notes = {}
    app.state.new_tokens = {}
    app.state.login_links = {}
    app.state.invitations = Invitations()
    app.state.open_enrolments = OpenEnrolments()
    return app
