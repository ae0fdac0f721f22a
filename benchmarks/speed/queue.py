"""Students a minute, through the real door on a simulated clock, with liveness on.

They arrive without a gap and take 2 s to change over. Signatures are real traces at their own
speed. Heads and tablets are simulated, and so is the time that a person takes to read the screen.
The first station is the kiosk's own camera and pad, and any others are tablets.
"""

import random
import statistics
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from benchmarks.cohorts import Cohort, Student, cohorts
from rollmark.accounts.actor import Actor
from rollmark.accounts.stations import Invitations, find_station
from rollmark.enrollment.matchers import Matchers
from rollmark.kiosk.link import Input
from rollmark.kiosk.screen import Screen
from rollmark.kiosk.service import Kiosk
from rollmark.records.database import Records
from rollmark.samples import Frame
from rollmark.settings.door import Mode
from rollmark.simulation.doorway import SimulatedCamera, SimulatedPad
from rollmark.simulation.scenes import Head, Scene, empty_room
from rollmark.simulation.tablets import FRAME_S, STEP_S, Hall, Network, Tablet
from tests.web.site import administrator

# Mode, stations, and whether students glance down at the pad or the button that they reach for.
RUNS: list[tuple[Mode, int, bool]] = [
    ("both", 1, True),
    ("both", 4, True),
    ("spot", 1, True),
    ("spot", 1, False),
]
WIFI = Network(delay_s=0.01, jitter_s=0.005)
CHANGE_OVER_S = 2.0
LEAVING_S, NOBODY_S, GLANCE_S = 0.4, 0.4, 0.5  # its first two parts, and its last
GLANCE_DEG = 12
READING_S = 0.7  # from a request on the screen to the pen or the finger
TO_DONE_S = 0.3
LONGEST_VISIT_S = 300
MOST_ANSWERS = 6  # after which a student gives up, and asks the lecturer

Turns = Iterator[None]  # each is one step of the clock


@dataclass(slots=True)
class Visit:
    seconds: float = 0  # with the change-over
    signatures: int = 0
    arrow: bool = False
    marked: bool = False


class OwnDevices:
    """The kiosk's camera, pad and screen, used as a tablet's are."""

    def __init__(self, records: Records, matchers: Matchers) -> None:
        self.scene: Scene | None = None
        self._camera, self._pad, self._frame_at_s = SimulatedCamera(), SimulatedPad(), 0.0
        self.station = Kiosk(records, self._camera, self._pad, random.Random(0), matchers)
        self.sign, self.give = self._pad.write, self.station.give

    @property
    def screen(self) -> Screen:
        return self.station.screen

    def step(self, now_s: float) -> None:
        self._pad.now_ms = 1000 * now_s
        if now_s >= self._frame_at_s:
            self._frame_at_s = now_s + FRAME_S - STEP_S / 2
            seen = self.scene.render(now_s, self.screen.cue) if self.scene else empty_room()
            self._camera.waiting = Frame(seen, now_s)


class Line:
    """One station, which takes the next student from the queue as soon as it has answered."""

    def __init__(
        self, hall: Hall, place: Tablet | OwnDevices, waiting: deque[Student], glances: bool
    ) -> None:
        self.visits: list[Visit] = []
        self._hall, self._place, self._waiting = hall, place, waiting
        self._glance_deg = GLANCE_DEG * glances

    def turns(self) -> Turns:
        while self._waiting:
            self.visits.append(visit := Visit())
            began_s = self._hall.now_s
            for _ in self._check_in(self._waiting.popleft(), visit):
                yield
                if self._hall.now_s > began_s + LONGEST_VISIT_S:
                    raise TimeoutError(f"The station gave no answer: {self._place.screen}.")
                visit.arrow |= bool(self._place.screen.cue)
            visit.seconds = self._hall.now_s - began_s

    def _check_in(self, student: Student, visit: Visit) -> Turns:
        hall, place, began_s = self._hall, self._place, self._hall.now_s
        yield from self._until(began_s + LEAVING_S)
        place.scene = None
        yield from self._until(began_s + LEAVING_S + NOBODY_S)
        place.scene = head = Head(student.portrait, seed=int(student.id))
        head.step_up(hall.now_s)
        ready_s = began_s + CHANGE_OVER_S
        for _ in range(MOST_ANSWERS):
            head.look(ready_s - GLANCE_S, pitch=self._glance_deg)
            yield from self._until(ready_s)
            wipes, signs = place.screen.wipes, place.screen.takes_ink
            if signs:
                place.sign(trace := student.signatures[visit.signatures])
                visit.signatures += 1
                yield from self._until(hall.now_s + (trace.t_ms[-1] - trace.t_ms[0]) / 1000)
            head.look(hall.now_s)
            yield from self._until(hall.now_s + TO_DONE_S * signs)
            if place.screen.wipes == wipes:
                place.give(Input(press="done"))
            while place.screen.wipes == wipes:
                yield
            told, ready_s = place.screen.result, hall.now_s + READING_S
            visit.marked = bool(told and told.marked)
            if visit.marked or (told and told.outcome == "ask-lecturer"):
                return

    def _until(self, at_s: float) -> Turns:
        while self._hall.now_s < at_s - 1e-6:
            yield


def visits(cohort: Cohort, mode: Mode, stations: int, glances: bool) -> list[Visit]:
    with cohort.lecture(mode) as (records, matchers, _):
        own = OwnDevices(records, matchers)
        hall = Hall(own.station, own)
        lecturer, invitations = Actor.of(records, administrator(records)), Invitations()
        for seed in range(1, stations):
            secret = invitations.accept(lecturer, invitations.make(lecturer, f"No. {seed}").code)
            station = hall.kiosk.station(find_station(lecturer, secret).id)
            hall.tablets.append(Tablet(station, WIFI, seed))
        hall.wait(2)
        waiting = deque(cohort.students)
        lines = [Line(hall, place, waiting, glances) for place in hall.tablets]
        for _ in zip_longest(*(line.turns() for line in lines)):
            hall.step()
        return [visit for line in lines for visit in line.visits]


def run(data: Path) -> Iterator[dict[str, object]]:
    classes = list(cohorts(data))
    for mode, stations, glances in RUNS:
        made = [visit for cohort in classes for visit in visits(cohort, mode, stations, glances)]
        yield result(mode, stations, glances, made)


def result(mode: Mode, stations: int, glances: bool, made: list[Visit]) -> dict[str, object]:
    """A station that has run out of students is not counted as waiting for more."""
    return {
        "name": f"queue: {mode}, stations: {stations}{'' if glances else ', heads held still'}",
        "mode": mode,
        "stations": stations,
        "students_per_minute": round(60 * stations / statistics.mean(v.seconds for v in made), 1),
        "students": len(made),
        "marked": round(statistics.mean(visit.marked for visit in made), 3),
        "signatures_each": round(statistics.mean(visit.signatures for visit in made), 2),
        "with_an_arrow": round(statistics.mean(visit.arrow for visit in made), 3),
    }
