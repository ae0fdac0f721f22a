"""Real heads replayed as answers to the arrow, as they were filmed and under worse conditions."""

import csv
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.liveness import moments
from rollmark.camera.clips import read_clip
from rollmark.models.face import FaceEngine
from rollmark.models.face.geometry import grey
from rollmark.models.liveness import Cue
from rollmark.samples import Box, Frame, Image
from rollmark.simulation.scenes import empty_room
from training.datasets import dataset

CUE_AT_S, TURN_AT_S, PAST_15_DEGREES_S, CLIP_S = 1.0, 1.4, 0.3, 3.6
OPPOSITE: dict[Cue, Cue] = {"left": "right", "right": "left", "up": "down", "down": "up"}


@dataclass(frozen=True, slots=True)
class Footage:
    """A stretch of a clip."""

    clip: Path
    start_s: float
    end_s: float
    back_at_s: float = math.inf  # from this far in, it plays backwards to its start

    def at(self, elapsed_s: float) -> Image:
        """The frame that is this far in. It rests on the first before, and on the last after."""
        frames = frames_of(self.clip)
        forwards_s = min(self.start_s + max(elapsed_s, 0), self.end_s)
        at_s = max(forwards_s - max(elapsed_s - self.back_at_s, 0), self.start_s)
        return frames[min(round(at_s / frames[1].taken_at_s), len(frames) - 1)].bgr


@dataclass(frozen=True, slots=True)
class Turn:
    footage: Footage
    cue: Cue


Spoil = Callable[[Image, Box, float], Image]  # a frame, where the face started, and the time


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    spoil: Spoil = lambda bgr, box, now_s: bgr
    fps: float = 15
    speed: float = 1
    noise: float = 2  # grey levels
    exposure_s: float = 0
    jitter: bool = False

    def film(
        self, footage: Footage, faces: FaceEngine, rest_s: float = TURN_AT_S, for_s: float = CLIP_S
    ) -> Iterator[Frame]:
        box = first_face(footage.clip, faces)
        seed = round(1000 * footage.start_s)
        cv2.setRNGSeed(seed)
        for now_s, stamp_s in moments(self.fps, for_s, seed if self.jitter else None):
            elapsed_s = self.speed * (now_s - rest_s)
            bgr = footage.at(elapsed_s)
            if self.exposure_s:
                bgr = _smeared(bgr, footage.at(elapsed_s - self.exposure_s), box)
            bgr = self.spoil(bgr, box, now_s)
            grain = cv2.randn(np.empty(bgr.shape[:2], np.int16), 0, self.noise)
            bgr = cv2.add(bgr, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
            yield Frame(bgr, stamp_s)


def turns(data: Path) -> list[Turn]:
    folder = dataset(data, "turns.live").parent
    with (folder / "turns.csv").open(newline="") as rows:
        return [
            Turn(
                Footage(
                    folder / row["clip"],
                    float(row["start_s"]),
                    float(row["start_s"]) + float(row["to_15_degrees_s"]) + PAST_15_DEGREES_S,
                ),
                row["cue"],
            )
            for row in csv.DictReader(rows)
        ]


@lru_cache(maxsize=1)
def frames_of(clip: Path) -> list[Frame]:
    return list(read_clip(clip))


@lru_cache
def first_face(clip: Path, faces: FaceEngine) -> Box:
    return next(face.box for frame in frames_of(clip) if (face := faces.nearest(frame.bgr)))


def _smeared(bgr: Image, earlier: Image, box: Box) -> Image:
    """Drawn out along the way that the face has come since the earlier frame."""
    x, y, width, height = box
    now, then = (
        np.float32(grey(each[max(y, 0) : y + height, max(x, 0) : x + width]))
        for each in (bgr, earlier)
    )
    moved, _ = cv2.phaseCorrelate(now, then, cv2.createHanningWindow(now.shape[::-1], cv2.CV_32F))
    return cv2.blur(bgr, [1 + min(round(abs(part)), width // 6) for part in moved])


def _small(bgr: Image, box: Box, now_s: float) -> Image:
    """The face is 55 pixels wide, in a frame of at least 640x480."""
    shrunk = cv2.resize(bgr, None, fx=55 / box[2], fy=55 / box[2], interpolation=cv2.INTER_AREA)
    down, across = max(480 - shrunk.shape[0], 0) // 2, max(640 - shrunk.shape[1], 0) // 2
    return cv2.copyMakeBorder(shrunk, down, down, across, across, cv2.BORDER_REPLICATE)


def _unfocused(bgr: Image, box: Box, now_s: float) -> Image:
    return cv2.GaussianBlur(bgr, (0, 0), box[2] / 60)


def _dim(bgr: Image, box: Box, now_s: float) -> Image:
    return cv2.convertScaleAbs(bgr, alpha=0.35)


def _backlit(bgr: Image, box: Box, now_s: float) -> Image:
    """A dark face under a veil of glare, with an exposure that hunts."""
    return cv2.convertScaleAbs(bgr, alpha=0.25 * (1 + 0.15 * math.sin(4 * now_s)), beta=45)


def _hand_held(bgr: Image, box: Box, now_s: float) -> Image:
    roll_deg = 2.5 * math.sin(5.1 * now_s)
    shaken = cv2.getRotationMatrix2D((bgr.shape[1] / 2, bgr.shape[0] / 2), roll_deg, 1.1)
    shaken[:, 2] += [
        box[2] * (0.12 * math.sin(slow * now_s) + 0.03 * math.sin(quick * now_s))
        for slow, quick in ((3.3, 17), (4.7, 23))
    ]
    return cv2.warpAffine(bgr, shaken, bgr.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _compressed(bgr: Image, box: Box, now_s: float) -> Image:
    _, jpeg = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 20))
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)


def _on_a_screen(bgr: Image, box: Box, now_s: float) -> Image:
    """A tablet on a stand, a little askew, that fills two thirds of the view's height."""
    shown = cv2.resize(bgr, (bgr.shape[1] * 320 // len(bgr), 320), interpolation=cv2.INTER_AREA)
    tablet = cv2.copyMakeBorder(shown, 12, 12, 12, 12, cv2.BORDER_CONSTANT, value=(25, 25, 25))
    askew = np.array([[1, 0.03, 320 - tablet.shape[1] / 2], [-0.04, 1, 75], [6e-5, 0, 1]])
    room = empty_room()
    return cv2.warpPerspective(tablet, askew, (640, 480), room, borderMode=cv2.BORDER_TRANSPARENT)


REPLAYED = Condition("replayed on a simulated screen", _on_a_screen)
AS_FILMED = Condition("as filmed")
HARDER = (
    Condition("a small face", _small),
    Condition("out of focus", _unfocused),
    Condition("dim, with a long exposure", _dim, noise=4, exposure_s=1 / 15),
    Condition("backlit", _backlit),
    Condition("hand-held", _hand_held),
    Condition("heavily compressed", _compressed),
    Condition("half as quick again", speed=1.5),
    Condition("10 frames a second", fps=10),
    Condition("30 frames a second", fps=30),
    Condition("with jitter and gaps", jitter=True),
)
