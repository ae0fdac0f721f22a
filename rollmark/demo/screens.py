"""The demo's own page: the door screen beside the lecturer's roster."""

from fastapi import Depends, FastAPI, Request, Response

from rollmark.records.lectures import Lecture
from rollmark.web.access import logged_in
from rollmark.web.pages.door import door_link
from rollmark.web.rendering import page, url


def both_screens(app: FastAPI, lecture: Lecture) -> None:
    @app.get("/demo", dependencies=[Depends(logged_in)])
    def demo_page(request: Request) -> Response:
        door, roster = door_link(app.state.records), url("/lecture", lecture=lecture.id)
        return page(request, "demo.html", door=door, roster=roster)
