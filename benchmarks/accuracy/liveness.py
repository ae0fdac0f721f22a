"""Liveness on real heads and prints, then against simulated students and attacks.

The simulator wears the ORL faces that are not the demo's. They neither trained the network nor set
a threshold.
"""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import liveness as simulated
from benchmarks import real_liveness as real
from benchmarks.liveness import DOOR_CLASS, Attempt, demo_door
from rollmark.demo.lecture import COURSE, ENROLLED
from rollmark.enrollment.matchers import Matchers
from rollmark.models.face import FaceEngine
from rollmark.records.lectures import end_lecture, start_lecture
from rollmark.samples import Frame, Image
from rollmark.settings import Settings
from rollmark.simulation.portraits import DEMO_PEOPLE
from rollmark.simulation.portraits import portraits as demo_portraits
from rollmark.simulation.scenes import Head, Picture, Recording, Scene, Swap
from rollmark.simulation.signatures import invented_signature
from training.datasets import people
from training.liveness.poses import nose_offset
from training.liveness.poses import portraits as with_faces

DOOR_TRIES = 8
FIRST_SEED = 700_000
# A friend with a picture gains nothing by signing for long: it only shows more of the picture.
_HASTY_S = 0.3
_DONE_S = simulated.PEN_DOWN_S + simulated.SIGNING_S + 0.3


@dataclass(frozen=True, slots=True)
class Protocol:
    name: str
    tries: int
    scene: Callable[[Sequence[Image], int], Scene]  # from one person's photos and a seed
    signing_s: float = simulated.SIGNING_S
    waived: bool = False

    def attempt(self, portraits: list[list[Image]], faces: FaceEngine, count: int) -> Attempt:
        seed = FIRST_SEED + count
        scene = self.scene(portraits[count % len(portraits)], seed)
        return simulated.attempt(scene, faces, seed, signing_s=self.signing_s, waived=self.waived)


def _of_one(scene: Callable[..., Scene], **options: object) -> Callable[..., Scene]:
    return lambda photos, seed: scene(photos[seed // 12 % len(photos)], seed, **options)


PROTOCOLS = (
    Protocol("honest students", 108, _of_one(simulated.signing_student)),
    Protocol("pictures, tilted or bent", 324, _of_one(simulated.any_picture), _HASTY_S),
    Protocol("pictures, swapped for another", 54, simulated.swapped_pictures, _HASTY_S),
    Protocol("pictures, swapped for a turned one", 54, _of_one(simulated.PosedPhotos), _HASTY_S),
    Protocol("looping videos, edges hidden", 54, _of_one(simulated.any_recording)),
    Protocol("timed videos, edges hidden", 27, _of_one(simulated.timed_recording, mount="cut-out")),
    Protocol("timed videos on a stand", 27, _of_one(simulated.timed_recording)),
    Protocol("timed videos in the hand", 27, _of_one(simulated.timed_recording, shake=0.6)),
    Protocol("pictures, arrow waived", 162, _of_one(simulated.any_picture), waived=True),
    Protocol("looping videos on a stand, arrow waived", 27, _of_one(Recording), waived=True),
    Protocol(
        "looping videos, edges hidden, arrow waived",
        27,
        _of_one(simulated.any_recording),
        waived=True,
    ),
)


def run(data: Path) -> Iterator[dict[str, object]]:
    matchers = Matchers(Settings(home=Path()))  # the defaults; nothing is stored
    faces = matchers.face
    yield from real.real_turns(data, matchers)
    yield real.real_prints(data, matchers)
    yield from real.without_an_arrow(data, matchers)
    yield from real.whole_clips(data, matchers)
    yield real.rooms_taken_for_screens(data, matchers)
    portraits = unseen_portraits(data, faces)
    yield from stepping_up(portraits, matchers)
    for protocol in PROTOCOLS:
        attempts = (protocol.attempt(portraits, faces, count) for count in range(protocol.tries))
        yield summary(protocol.name, attempts)
    yield photo_then_own_head()


def unseen_portraits(data: Path, faces: FaceEngine) -> list[list[Image]]:
    """Each person's four most frontal photos."""
    return [
        [photo for photo, _ in sorted(found, key=lambda each: abs(nose_offset(each[1])))[:4]]
        for name, files in people(data, "faces.orl").items()
        if int(name.lstrip("s")) not in DEMO_PEOPLE and (found := list(with_faces(files, faces)))
    ]


def stepping_up(portraits: list[list[Image]], matchers: Matchers) -> Iterator[dict[str, object]]:
    """Who is seen to be solid before an arrow would show, through the door's own watch."""
    for name, student, visits, jitter in (
        ("and glancing at the pad", simulated.arriving_student, 108, False),
        ("and glancing at the pad, with jitter and gaps", simulated.arriving_student, 54, True),
        ("with a rigid neck", simulated.rigid_student, 27, False),
    ):
        solid = 0
        for count in range(visits):
            seed = FIRST_SEED + count
            head = _of_one(student)(portraits[count % len(portraits)], seed)
            moments = simulated.moments(simulated.FPS, _DONE_S + 2, seed if jitter else None)
            frames = (Frame(head.render(now_s, None), stamp_s) for now_s, stamp_s in moments)
            solid += real.needs_no_arrow(matchers, frames, simulated.PEN_DOWN_S, _DONE_S)
        yield {"name": f"liveness: simulated stepping up {name}", "visits": visits, "solid": solid}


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
