"""The queue in real time, through `rollmark serve` on one core, with the roster open.

The students and their pace are those of the benchmark `queue`. `STATIONS=4,8` chooses the runs, and
`FOLDS=1` makes each a quarter as long.
"""

import html
import os
import re
import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

import httpx

from benchmarks.cohorts import COURSE, Cohort, Student, cohorts
from benchmarks.served_door import peak_mb, processor_s
from benchmarks.served_stations import LiveTablet, Served, served
from benchmarks.speed import queue as pace
from rollmark.camera.photos import read_photo
from rollmark.records.database import Records
from rollmark.records.lectures import start_lecture
from rollmark.simulation.scenes import Head
from rollmark.simulation.signatures import invented_signature
from rollmark.simulation.tablets import Network
from tests.door.relay import relayed
from tests.factories import add_students
from tests.web.site import PASSWORD, administrator
from training.datasets import people

POOR = Network(delay_s=0.15, jitter_s=0.05)
NEWCOMER = "newcomer"


@dataclass(frozen=True, slots=True)
class Setup:
    stations: int
    network: Network | None = None
    enrolling: Path | None = (
        None  # a photo of one who enrols at a further station, and is confirmed
    )

    def __str__(self) -> str:
        notes = [", 150 ms each way"] * bool(self.network) + [", one more enrolling"] * bool(
            self.enrolling
        )
        return f"stations: {self.stations} in real time{''.join(notes)}"


@dataclass(slots=True)
class Measured:
    visits: list[pace.Visit] = field(default_factory=list)
    done_to_screen_s: list[float] = field(default_factory=list)
    at_the_kiosk_s: list[float] = field(default_factory=list)  # from a message to its result
    frames: int = 0
    processor_s: float = 0
    peak_mb: float = 0


def run(data: Path) -> Iterator[dict[str, object]]:
    classes = list(islice(cohorts(data), int(os.environ.get("FOLDS", "4"))))
    counts = [int(each) for each in os.environ.get("STATIONS", "4,8,12").split(",")]
    unlisted = list(people(data, "faces.orl").values())[-1][0]  # no cohort has so many writers
    for setup in [
        *map(Setup, counts),
        Setup(counts[0], POOR),
        Setup(counts[0], enrolling=unlisted),
    ]:
        measured = Measured()
        for fold, cohort in enumerate(classes):
            _one_lecture(cohort, fold, setup, measured)
        yield _result(setup, measured)


def _one_lecture(cohort: Cohort, fold: int, setup: Setup, measured: Measured) -> None:
    with cohort.lecture("both") as (site, _, _), closing(Records(site.settings)) as records:
        add_students(records, COURSE, **{NEWCOMER: "A newcomer"})
        lecture = start_lecture(records, COURSE)
        administrator(records)
        with served(records, fold) as server, relayed(server.tls_port, setup.network) as relay:
            lecturer = _at_the_roster(server, lecture.id)
            port = relay.port if setup.network else server.tls_port
            tablets = [server.tablet(lecturer, f"Tablet {n}", port) for n in range(setup.stations)]
            waiting, before_s = deque(cohort.students), processor_s(server.pid)
            with ThreadPoolExecutor(setup.stations + 1) as pool:
                lines = [
                    pool.submit(_line, tablet, waiting, 5 * n / setup.stations, measured)
                    for n, tablet in enumerate(tablets)
                ]
                if setup.enrolling:
                    lecturer.post("/enrol/class", params={"course": COURSE, "open": True})
                    spare = server.tablet(lecturer, "Enrolling", port)
                    lines.append(pool.submit(_enrol, spare, lecturer, setup.enrolling))
            for line in lines:
                line.result()
            measured.processor_s += processor_s(server.pid) - before_s
            measured.peak_mb = max(measured.peak_mb, peak_mb(server.pid))


def _enrol(tablet: LiveTablet, lecturer: httpx.Client, photo: Path) -> None:
    """Each signature comes at once, so that the sitting ends while the others still queue."""
    tablet.scene = Head(read_photo(photo), seed=0)
    tablet.wait(lambda screen: screen["face_in_view"])
    with closing(tablet):
        tablet.enrol(NEWCOMER)
        tablet.wait(lambda screen: screen["phase"] == "enrolling")
        for attempt in count():
            shown = tablet.wait(
                lambda screen: screen["takes_ink"] or screen["phase"] != "enrolling"
            )
            if shown["phase"] == "enrolled":
                break
            if shown["phase"] != "enrolling":
                raise RuntimeError(f"The enrolment stopped: {shown}.")
            tablet.pad.now_ms = 1000 * time.monotonic() - 60_000
            tablet.pad.write(invented_signature(0, attempt))
            time.sleep(1)
            tablet.press_done()
            tablet.wait(lambda screen, old=shown["wipes"]: screen["wipes"] != old)
    listed = lecturer.get("/enrol/class/list", params={"course": COURSE}).text
    confirm = html.unescape(re.search('data-act="(.*?)"', listed)[1])
    lecturer.post(confirm).raise_for_status()


def _at_the_roster(server: Served, lecture: str) -> httpx.Client:
    client = httpx.Client(base_url=server.address, trust_env=False, timeout=30)
    client.post("/login", data={"name": "grace", "password": PASSWORD})
    client.headers["X-CSRF-Token"] = re.search('csrf" content="(.*?)"', client.get("/me").text)[1]

    def watch() -> None:
        address = f"/lecture/events?lecture={lecture}"
        with suppress(httpx.TransportError), client.stream("GET", address) as events:
            deque(events.iter_raw(), maxlen=0)

    threading.Thread(target=watch, daemon=True).start()
    return client


def _line(tablet: LiveTablet, waiting: deque[Student], after_s: float, measured: Measured) -> None:
    tablet.wait(lambda screen: screen["phase"] == "idle" and not screen["warning"])
    time.sleep(after_s)  # or all would press Done in step
    with closing(tablet), suppress(IndexError):
        while student := waiting.popleft():
            began_s, frames, visit = time.monotonic(), tablet.frames, pace.Visit()
            _check_in(tablet, student, visit, measured)
            visit.seconds = time.monotonic() - began_s
            measured.visits.append(visit)
            measured.frames += tablet.frames - frames


def _check_in(tablet: LiveTablet, student: Student, visit: pace.Visit, measured: Measured) -> None:
    began_s = time.monotonic()
    head = Head(student.portrait, seed=int(student.id))
    _sleep_until(began_s + pace.LEAVING_S)
    tablet.scene = None
    _sleep_until(began_s + pace.LEAVING_S + pace.NOBODY_S)
    head.step_up(time.monotonic())
    tablet.scene, ready_s = head, began_s + pace.CHANGE_OVER_S
    for signature in student.signatures[: pace.MOST_ANSWERS]:
        head.look(ready_s - pace.GLANCE_S, pitch=pace.GLANCE_DEG)
        _sleep_until(ready_s)
        earlier, visit.signatures = tablet.screen["answer"], visit.signatures + 1
        tablet.pad.now_ms = 1000 * time.monotonic()
        tablet.pad.write(signature)
        _sleep_until(tablet.pad.coming[-1].t_ms / 1000)
        head.look(time.monotonic())
        time.sleep(pace.TO_DONE_S)
        pressed_s = time.monotonic()
        tablet.press_done()
        tablet.wait(lambda screen, old=earlier: screen["answer"] != old or screen["phase"] == "cue")
        measured.done_to_screen_s.append(time.monotonic() - pressed_s)
        tablet.wait(lambda screen, old=earlier: screen["answer"] != old or screen["cue"])
        visit.arrow |= bool(tablet.screen["cue"])
        _, outcome, took_s = tablet.wait(lambda screen, old=earlier: screen["answer"] != old)[
            "answer"
        ]
        measured.at_the_kiosk_s.append(took_s)
        visit.marked, ready_s = outcome == "present", time.monotonic() + pace.READING_S
        if outcome not in ("once-more", "try-again"):
            return


def _sleep_until(at_s: float) -> None:
    time.sleep(max(0, at_s - time.monotonic()))


def _result(setup: Setup, measured: Measured) -> dict[str, object]:
    """`core_percent` is with every station in use at once. Idle moments count against it."""
    in_use_s = sum(visit.seconds for visit in measured.visits)
    waits = {"done_to_screen": measured.done_to_screen_s, "at_the_kiosk": measured.at_the_kiosk_s}
    return pace.result("both", setup.stations, True, measured.visits) | {
        "name": str(setup),
        **{f"{name}_ms": round(1000 * statistics.median(each)) for name, each in waits.items()},
        **{f"{name}_worst_ms": round(1000 * max(each)) for name, each in waits.items()},
        "frames_sent_a_second": round(measured.frames / in_use_s, 1),
        "core_percent": round(100 * setup.stations * measured.processor_s / in_use_s),
        "mb": round(measured.peak_mb),
    }
