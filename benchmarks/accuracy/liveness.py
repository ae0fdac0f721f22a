"""Liveness on real heads and prints, then against simulated students and attacks.

The simulator wears Caltech faces, which the network was not trained on.
"""

import random
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import liveness as simulated
from benchmarks import real_liveness as real
from benchmarks.liveness import DOOR_CLASS, Attempt, demo_door
from rollmark.camera.photos import read_photo
from rollmark.demo.lecture import COURSE, ENROLLED
from rollmark.enrollment.matchers import Matchers
from rollmark.models.face import FaceEngine
from rollmark.records.lectures import end_lecture, start_lecture
from rollmark.samples import Image
from rollmark.settings import Settings
from rollmark.simulation.portraits import portraits as demo_portraits
from rollmark.simulation.scenes import Head, Picture, Scene, Swap
from rollmark.simulation.signatures import invented_signature
from rollmark.simulation.textures import skin
from training.datasets import people

DOOR_TRIES = 20
FIRST_SEED = 700_000
# A friend with a picture gains nothing by signing for long: it only shows more of the picture.
_HASTY_S = 0.3


@dataclass(frozen=True, slots=True)
class Protocol:
    name: str
    tries: int
    scene: Callable[[Sequence[Image], int], Scene]  # from one person's photos and a seed
    signing_s: float = simulated.SIGNING_S
    waived: bool = False

    def attempt(self, portraits: list[list[Image]], faces: FaceEngine, count: int) -> Attempt:
        seed = FIRST_SEED + count
        scene = self.scene(random.Random(seed).choice(portraits), seed)
        return simulated.attempt(scene, faces, seed, signing_s=self.signing_s, waived=self.waived)


def _of_one(scene: Callable[..., Scene], **options: object) -> Callable[..., Scene]:
    return lambda photos, seed: scene(photos[seed // 12 % len(photos)], seed, **options)


PROTOCOLS = (
    Protocol("honest students", 204, _of_one(simulated.signing_student)),
    Protocol("pictures, tilted or bent", 800, _of_one(simulated.any_picture), _HASTY_S),
    Protocol("pictures, swapped for another", 100, simulated.swapped_pictures, _HASTY_S),
    Protocol("pictures, swapped for a turned one", 100, _of_one(simulated.PosedPhotos), _HASTY_S),
    Protocol("looping videos, edges hidden", 200, _of_one(simulated.any_recording)),
    Protocol("timed videos, edges hidden", 60, _of_one(simulated.timed_recording, mount="cut-out")),
    Protocol("timed videos on a stand", 30, _of_one(simulated.timed_recording)),
    Protocol("timed videos in the hand", 30, _of_one(simulated.timed_recording, shake=0.6)),
    Protocol("honest students, arrow waived", 204, _of_one(simulated.signing_student), waived=True),
    Protocol("stepping up, arrow waived", 60, _of_one(simulated.arriving_student), waived=True),
    Protocol("pictures, arrow waived", 800, _of_one(simulated.any_picture), waived=True),
)


def run(data: Path) -> Iterator[dict[str, object]]:
    matchers = Matchers(Settings(home=Path()))  # the defaults; nothing is stored
    faces = matchers.face
    yield from real.real_turns(data, matchers)
    yield real.real_prints(data, matchers)
    yield from real.without_an_arrow(data, matchers)
    yield from real.whole_clips(data, matchers)
    yield real.rooms_taken_for_screens(data, matchers)
    portraits = caltech_portraits(data)
    for protocol in PROTOCOLS:
        attempts = (protocol.attempt(portraits, faces, count) for count in range(protocol.tries))
        yield summary(protocol.name, attempts)
    yield photo_then_own_head()


def caltech_portraits(data: Path) -> list[list[Image]]:
    """Four photos a person, cut down once so that each try need not search a whole frame."""
    return [
        [skin(read_photo(file))[..., :3].copy() for file in files[:4]]
        for files in people(data, "faces.caltech").values()
    ]


def summary(name: str, attempts: Iterator[Attempt]) -> dict[str, object]:
    ended = [(attempt.check.verdict, attempt.cues, attempt.waited_s) for attempt in attempts]
    return {
        "name": f"liveness: simulated {name}",
        "tries": len(ended),
        "passed": sum(verdict == "live" for verdict, _, _ in ended),
        "passed_no_cue": sum((verdict, cues) == ("live", 0) for verdict, cues, _ in ended),
        "passed_first_cue": sum((verdict, cues) == ("live", 1) for verdict, cues, _ in ended),
        "undecided": sum(verdict == "undecided" for verdict, _, _ in ended),
        "mean_wait_s": round(statistics.mean(waited_s for *_, waited_s in ended), 2),
    }


def photo_then_own_head() -> dict[str, object]:
    """Through the whole door, which makes the check. A friend has a perfect signature too."""
    photos, outcomes = demo_portraits(), Counter[str]()
    with demo_door(simulated.FPS) as doorway:
        for count in range(DOOR_TRIES):
            seed, student = FIRST_SEED + count, count % DOOR_CLASS
            photo = Picture(photos[student][ENROLLED], seed, mount="cut-out", shake=0)
            friend = Head(photos[DOOR_CLASS + count % 9][ENROLLED], seed)
            lecture = start_lecture(doorway.kiosk.records, COURSE)  # with three fresh tries
            result = doorway.attempt(Swap(photo, friend), invented_signature(student, seed))
            outcomes[f"{result.outcome}: {result.reason}"] += 1
            end_lecture(doorway.kiosk.records, lecture.id)
            doorway.show(None)
    name = "liveness: simulated photo, then the friend's own head"
    passed = sum(result.marked for result in doorway.results)
    return {"name": name, "tries": DOOR_TRIES, "passed": passed, "outcomes": dict(outcomes)}
