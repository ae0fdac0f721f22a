"""Runs the demo in a site of its own, with or without its screens."""

import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from rollmark.accounts.actor import Actor
from rollmark.demo.lecture import COURSE, NAMES, enrol_class, play
from rollmark.errors import InputError
from rollmark.messages import Message
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, start_lecture
from rollmark.reports.actions import save_register
from rollmark.reports.register import lecture_roster
from rollmark.settings import Settings
from rollmark.simulation.doorway import Doorway

Say = Callable[[str], None]
Screens = Callable[[Say, Doorway, Lecture, Path | None], None]


def run_demo(say: Say, screens: Screens | None = None, out: Path | None = None) -> None:
    """With no `screens` to show it on, it never waits, and always saves the register."""
    headless = screens is None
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
        if screens is None:
            perform(say, doorway, lecture, out or Path("rollmark-demo.xlsx"), threading.Event(), 0)
        else:
            screens(say, doorway, lecture, out)
        records.close()


def perform(
    say: Say,
    doorway: Doorway,
    lecture: Lecture,
    out: Path | None,
    stop: threading.Event,
    pause_s: float,
) -> None:
    for visit in play(doorway, lecture, pause_s):
        reason = f" ({visit.result.reason})" if visit.result.reason else ""
        say(f"{visit.story}: {str(Message(visit.result.outcome)).lower()}{reason}")
        if stop.is_set():
            return
    records = doorway.kiosk.records
    say("\nThe lecture has ended.")
    for student, status, _ in lecture_roster(records, lecture.id):
        say(f"  {student.id}  {student.name:<16}{status.capitalize()}")
    if out:
        save_register(Actor(records, "demo"), COURSE, out)
        say(f"The register is in {out}.")
