"""Shows the demo in a browser: the door screen beside the lecturer's roster."""

import secrets
import threading
import time
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response

from rollmark.accounts.management import add_account
from rollmark.demo.show import Say, perform
from rollmark.records.lectures import Lecture
from rollmark.simulation.doorway import Doorway
from rollmark.web.access import logged_in
from rollmark.web.app import create_app
from rollmark.web.pages.door import door_link
from rollmark.web.pages.login import login_link
from rollmark.web.rendering import page, url
from rollmark.web.server import serve

AUDIENCE_WAIT_S = 30
RESULT_PAUSE_S = 1.6


def both_screens(app: FastAPI, lecture: Lecture) -> None:
    @app.get("/demo", dependencies=[Depends(logged_in)])
    def demo_page(request: Request) -> Response:
        door, roster = door_link(app.state.records), url("/lecture", lecture=lecture.id)
        return page(request, "demo.html", door=door, roster=roster)


def with_screens(say: Say, doorway: Doorway, lecture: Lecture, out: Path | None) -> None:
    kiosk, stop = doorway.kiosk, threading.Event()
    app = create_app(kiosk.records, kiosk)
    both_screens(app, lecture)
    lecturer = add_account(app.state.rollmark, "demo", secrets.token_hex(), "administrator")

    def play_once_watched() -> None:
        try:
            until_s = time.monotonic() + AUDIENCE_WAIT_S
            while kiosk.screen_seen_s < 0 and time.monotonic() < until_s and not stop.is_set():
                doorway.step()
            doorway.wait(1.5)
            perform(say, doorway, lecture, out, stop, RESULT_PAUSE_S)
            say("Look around the lecturer's pages, then press Ctrl-C.")
            while not stop.is_set():
                doorway.step()
        finally:
            stop.set()

    with ThreadPoolExecutor(1) as pool:
        performances = []

        def ready(address: str) -> None:
            link = address + login_link(app, lecturer, to="/demo")
            say(f"Watch both screens at {link}\n")
            performances.append(pool.submit(play_once_watched))
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        try:
            serve(app, kiosk.records.settings, ready, stop, port=0)
        finally:
            stop.set()
        for performance in performances:
            performance.result()
