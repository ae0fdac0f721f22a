"""Solid or flat on real clips, and the cue against simulated students and attacks.

The simulator wears Caltech faces, less three that were used in tuning, on untried head shapes.
"""

import itertools
import random
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import liveness as simulated
from benchmarks.liveness import DOOR_CLASS, Attempt, carphone, demo_door
from rollmark.camera.clips import ASSUMED_FPS
from rollmark.camera.photos import read_photo
from rollmark.demo.lecture import COURSE, ENROLLED
from rollmark.models.face import FaceEngine
from rollmark.models.liveness import clip_verdict
from rollmark.records.lectures import end_lecture, start_lecture
from rollmark.samples import Frame, Image
from rollmark.simulation.portraits import portraits as demo_portraits
from rollmark.simulation.scenes import Head, Picture, Scene, Swap
from rollmark.simulation.signatures import invented_signature
from rollmark.simulation.textures import skin
from training.datasets import dataset, people

CLIP_FRAMES = 10
DOOR_TRIES = 20
FIRST_SEED = 700_000
_TUNED_ON = ("p03", "p11", "p24")
# A friend with a picture gains nothing by signing for long: it only shows more of the picture.
_HASTY_S = 0.3


@dataclass(frozen=True, slots=True)
class Protocol:
    name: str
    tries: int
    scene: Callable[[Sequence[Image], int], Scene]  # from one person's photos and a seed
    signing_s: float = simulated.SIGNING_S
    cue: bool = True

    def attempt(self, portraits: list[list[Image]], faces: FaceEngine, count: int) -> Attempt:
        seed = FIRST_SEED + count
        scene = self.scene(random.Random(seed).choice(portraits), seed)
        return simulated.attempt(scene, faces, seed, signing_s=self.signing_s, cue=self.cue)


def _of_one(scene: Callable[..., Scene], **options: float) -> Callable[..., Scene]:
    return lambda photos, seed: scene(photos[seed // 12 % len(photos)], seed, **options)


PROTOCOLS = (
    Protocol("honest students", 204, _of_one(simulated.signing_student)),
    Protocol("pictures, tilted or bent", 800, _of_one(simulated.any_picture), _HASTY_S),
    Protocol("pictures, swapped for another", 100, simulated.swapped_pictures, _HASTY_S),
    Protocol("pictures, swapped for a turned one", 100, _of_one(simulated.PosedPhotos), _HASTY_S),
    Protocol("looping videos on a stand", 400, _of_one(simulated.any_recording)),
    Protocol("timed videos on a stand", 30, _of_one(simulated.timed_recording)),
    Protocol("timed videos in the hand", 30, _of_one(simulated.timed_recording, shake=0.6)),
    Protocol("pictures, without the cue", 30, _of_one(simulated.any_picture), cue=False),
)


def run(data: Path) -> Iterator[dict[str, object]]:
    faces = FaceEngine()
    yield from real_clips(data, faces)
    portraits = caltech_portraits(data)
    for protocol in PROTOCOLS:
        attempts = (protocol.attempt(portraits, faces, count) for count in range(protocol.tries))
        yield summary(protocol.name, attempts)
    yield photo_then_own_head()


def real_clips(data: Path, faces: FaceEngine) -> Iterator[dict[str, object]]:
    for kind in ("print", "live"):
        files = sorted((dataset(data, "spoof.nuaa") / kind).glob("*/*.jpg"))
        verdicts: Counter[str] = Counter()
        for _, clip in itertools.groupby(files, lambda file: str(file).rpartition("-")[0]):
            frames = [read_photo(file) for file in clip]
            middle = frames[(len(frames) - CLIP_FRAMES) // 2 :][:CLIP_FRAMES]
            timed = (Frame(bgr, count / ASSUMED_FPS) for count, bgr in enumerate(middle))
            verdicts[clip_verdict(timed, faces)] += 1
        yield {"name": f"liveness: NUAA {kind}", "clips": verdicts.total(), **verdicts}
    ways = itertools.product((False, True), repeat=2)
    verdicts = Counter(clip_verdict(carphone(*way), faces) for way in ways)
    yield {"name": "liveness: carphone, mirrored and reversed", "clips": 4, **verdicts}


def caltech_portraits(data: Path) -> list[list[Image]]:
    """Four photos a person, cut down once so that each try need not search a whole frame."""
    return [
        [skin(read_photo(file))[..., :3].copy() for file in files[:4]]
        for person, files in people(data, "faces.caltech").items()
        if person not in _TUNED_ON
    ]


def summary(name: str, attempts: Iterator[Attempt]) -> dict[str, object]:
    ended = [(attempt.check.verdict, attempt.cues, attempt.waited_s) for attempt in attempts]
    return {
        "name": f"liveness: simulated {name}",
        "tries": len(ended),
        "passed": sum(verdict == "live" for verdict, _, _ in ended),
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
