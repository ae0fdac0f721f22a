"""Runs the demo in a site of its own, with or without its screens."""

import secrets
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rollmark.demo.lecture import COURSE, NAMES, enrol_class, play
from rollmark.errors import InputError
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, start_lecture
from rollmark.reports.export import export
from rollmark.reports.register import lecture_roster
from rollmark.settings import Settings
from rollmark.simulation.doorway import Doorway

Say = Callable[[str], None]

AUDIENCE_WAIT_S = 30
RESULT_PAUSE_S = 1.6


def run_demo(say: Say, *, headless: bool, out: Path | None = None) -> None:
    if out and (out.suffix.lower() not in (".xlsx", ".csv") or not out.parent.is_dir()):
        raise InputError(f"{out} is not an .xlsx or .csv file in a folder that exists.")
    with tempfile.TemporaryDirectory(prefix="rollmark-demo-") as home:
        # Built without reading the environment, whose variables describe the real site.
        settings = Settings.model_construct(home=Path(home), key_file=Path(home) / "demo.key")
        records = Records(settings, SimulatedClock(time.time()))
        doorway = Doorway(records, fps=12 if headless else 20, paced=not headless)
        say(f"Enrolling {len(NAMES)} sample students. Only the camera and the pen are simulated.")
        enrol_class(doorway.kiosk.galleries)
        lecture = start_lecture(records, COURSE, title="A sample lecture")
        if headless:
            _play(say, doorway, lecture, out or Path("rollmark-demo.xlsx"), threading.Event(), 0)
        else:
            _with_screens(say, doorway, lecture, out)
        records.close()


def _play(
    say: Say,
    doorway: Doorway,
    lecture: Lecture,
    out: Path | None,
    stop: threading.Event,
    pause_s: float,
) -> None:
    for visit in play(doorway, lecture, pause_s):
        reason = f" ({visit.result.reason})" if visit.result.reason else ""
        say(f"{visit.story}: {visit.result.outcome}{reason}")
        if stop.is_set():
            return
    records = doorway.kiosk.records
    say("\nThe lecture has ended.")
    for student, status, _ in lecture_roster(records, lecture.id):
        say(f"  {student.id}  {student.name:<16}{status.capitalize()}")
    if out:
        export(records, COURSE, out)
        say(f"The register is in {out}.")


def _with_screens(say: Say, doorway: Doorway, lecture: Lecture, out: Path | None) -> None:
    from rollmark.demo.screens import both_screens
    from rollmark.records.accounts import add_account
    from rollmark.web.app import create_app
    from rollmark.web.pages.login import login_link
    from rollmark.web.server import serve

    kiosk, stop = doorway.kiosk, threading.Event()
    app = create_app(kiosk.records, kiosk)
    both_screens(app, lecture)
    lecturer = add_account(kiosk.records, "demo", secrets.token_hex(), "administrator", who="demo")

    def perform() -> None:
        try:
            until_s = time.monotonic() + AUDIENCE_WAIT_S
            while kiosk.screen_seen_s < 0 and time.monotonic() < until_s and not stop.is_set():
                doorway.step()
            doorway.wait(1.5)
            _play(say, doorway, lecture, out, stop, RESULT_PAUSE_S)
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
            performances.append(pool.submit(perform))
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        try:
            serve(app, kiosk.records.settings, ready, stop, port=0)
        finally:
            stop.set()
        for performance in performances:
            performance.result()
