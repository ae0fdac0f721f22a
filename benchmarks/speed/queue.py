"""Students a minute, through the real door on a simulated clock, with liveness on.

They arrive without a gap and take 2 s to change over. Signatures are real traces at their own
speed. Heads are simulated, and so is the time that a person takes to read the screen.
"""

import statistics
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.hall import Hall, Student, halls
from rollmark.settings.door import Mode
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.scenes import Head

# Mode, stations, and whether students glance down at the pad or the button that they reach for.
RUNS: list[tuple[Mode, int, bool]] = [
    ("both", 1, True),
    ("both", 4, True),
    ("spot", 1, True),
    ("spot", 1, False),
]
CHANGE_OVER_S = 2.0
LEAVING_S, NOBODY_S, GLANCE_S = 0.4, 0.4, 0.5  # its first two parts, and its last
GLANCE_DEG = 12
READING_S = 0.7  # from a request on the screen to the pen or the finger
TO_DONE_S = 0.3
MOST_ANSWERS = 6  # after which a student gives up, and asks the lecturer

Turns = Iterator[None]  # each is one frame's time


@dataclass(slots=True)
class Visit:
    seconds: float = 0  # with the change-over
    signatures: int = 0
    arrow: bool = False
    marked: bool = False


class Line:
    """One station, which takes the next student from the queue as soon as it has answered."""

    def __init__(self, doorway: Doorway, waiting: deque[Student], glances: bool) -> None:
        self.doorway, self.visits = doorway, []
        self._waiting, self._glance_deg = waiting, GLANCE_DEG * glances

    def turns(self) -> Turns:
        while self._waiting:
            self.visits.append(visit := Visit())
            began_s = self.doorway.now_s
            for _ in self._check_in(self._waiting.popleft(), visit):
                yield
                visit.arrow |= bool(self.doorway.kiosk.screen.cue)
            visit.seconds = self.doorway.now_s - began_s

    def _check_in(self, student: Student, visit: Visit) -> Turns:
        doorway, began_s = self.doorway, self.doorway.now_s
        yield from self._until(began_s + LEAVING_S)
        doorway.scene = None
        yield from self._until(began_s + LEAVING_S + NOBODY_S)
        doorway.scene = head = Head(student.portrait, seed=int(student.id))
        head.step_up(doorway.now_s)
        ready_s = began_s + CHANGE_OVER_S
        for _ in range(MOST_ANSWERS):
            head.look(ready_s - GLANCE_S, pitch=self._glance_deg)
            yield from self._until(ready_s)
            earlier = len(doorway.results)
            signs = doorway.kiosk.screen.takes_ink
            if signs:
                doorway.pad.write(student.signatures[visit.signatures])
                visit.signatures += 1
            while doorway.pad.coming:
                yield
            head.look(doorway.now_s)
            yield from self._until(doorway.now_s + TO_DONE_S * signs)
            doorway.kiosk.done()
            while len(doorway.results) == earlier:
                yield
            result, ready_s = doorway.results[-1], doorway.now_s + READING_S
            visit.marked = result.marked
            if result.marked or result.outcome == "ask-lecturer":
                return

    def _until(self, at_s: float) -> Turns:
        while self.doorway.now_s < at_s - 1e-6:
            yield


def visits(hall: Hall, mode: Mode, stations: int, glances: bool) -> list[Visit]:
    with hall.lecture(mode) as (records, matchers, _):
        waiting = deque(hall.students)
        lines = [
            Line(Doorway(records, seed=seed, matchers=matchers), waiting, glances)
            for seed in range(stations)
        ]
        busy = {line: line.turns() for line in lines}
        while busy:
            at = records.clock.at
            for line, turns in list(busy.items()):
                records.clock.at = at
                line.doorway.step()
                if next(turns, "over"):
                    del busy[line]
        return [visit for line in lines for visit in line.visits]


def run(data: Path) -> Iterator[dict[str, object]]:
    classes = list(halls(data))
    for mode, stations, glances in RUNS:
        made = [visit for hall in classes for visit in visits(hall, mode, stations, glances)]
        yield result(mode, stations, glances, made)


def result(mode: Mode, stations: int, glances: bool, made: list[Visit]) -> dict[str, object]:
    """A station that has run out of students is not counted as waiting for more."""
    return {
        "name": f"queue: {mode}, {stations} of 4 stations{'' if glances else ', heads held still'}",
        "mode": mode,
        "stations": stations,
        "students_per_minute": round(60 * stations / statistics.mean(v.seconds for v in made), 1),
        "students": len(made),
        "marked": round(statistics.mean(visit.marked for visit in made), 3),
        "signatures_each": round(statistics.mean(visit.signatures for visit in made), 2),
        "with_an_arrow": round(statistics.mean(visit.arrow for visit in made), 3),
    }
