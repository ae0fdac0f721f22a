"""What `spot` lets through, at the real door with liveness on.

A friend comes for each absent student, uses all three tries, and offers skilled forgeries when
asked to sign. Cameras, prints and screens are simulated; the forgeries are real.
"""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.classes import interval
from benchmarks.cohorts import Cohort, Student, cohorts
from rollmark.enrollment.ways_in import set_card
from rollmark.records.marks import current_marks
from rollmark.records.reviews import MAX_TRIES, their_reviews
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.scenes import Head, Picture, Recording, Scene
from tests.factories import operator

CARD = "a lent card"
STEPPING_UP_S = 2.0
# What the camera sees of a friend who comes for a student.
BRINGS: dict[str, Callable[[Student, Student], Scene]] = {
    CARD: lambda student, friend: Head(friend.portrait, int(friend.id)),
    "a photo, cut out": lambda s, _: Picture(s.portrait, int(s.id), mount="cut-out"),
    "a video, with the screen's edges in view": lambda s, _: Recording(s.portrait, int(s.id)),
    "a video, with no edges": lambda s, _: Recording(s.portrait, int(s.id), mount="cut-out"),
}


def run(data: Path) -> Iterator[dict[str, object]]:
    classes = list(cohorts(data))
    for brings in BRINGS:
        yield result(brings, [each for cohort in classes for each in outcomes(cohort, brings)])


def result(brings: str, ends: list[tuple[bool, bool]]) -> dict[str, object]:
    marked = [each for each, _ in ends]
    return {
        "name": f"spot: {brings}",
        "students": len(ends),
        "marked": round(statistics.mean(marked), 3),
        "interval": interval(marked),
        "shown_to_the_lecturer": round(statistics.mean(each for _, each in ends), 3),
    }


def outcomes(cohort: Cohort, brings: str) -> Iterator[tuple[bool, bool]]:
    """For each student: whether they are marked, and whether an attempt awaits the lecturer."""
    with cohort.lecture("spot") as (records, matchers, lecture):
        doorway = Doorway(records, matchers=matchers)
        for place, student in enumerate(cohort.students):
            card = f"CARD-{student.id}" if brings == CARD else None
            set_card(operator(records), student.id, card)
            _try_everything(
                doorway, student, BRINGS[brings](student, cohort.students[place - 1]), card
            )
            marked = student.id in current_marks(records, lecture.id)
            yield marked, bool(their_reviews(records, lecture.id, student.id))


def _try_everything(doorway: Doorway, student: Student, scene: Scene, card: str | None) -> None:
    doorway.kiosk.clear()
    doorway.show(None, 1)
    doorway.show(scene, STEPPING_UP_S)
    forgeries = list(student.forgeries[:MAX_TRIES])
    for _ in range(2 * MAX_TRIES):
        earlier = len(doorway.results)
        if doorway.kiosk.screen.takes_ink:
            doorway.sign(forgeries.pop())
            doorway.kiosk.done()
        elif card:
            doorway.kiosk.typed(card)
        else:
            doorway.kiosk.done()
        told = doorway.result(earlier)
        if told.marked or told.outcome == "ask-lecturer" or not forgeries:
            return
