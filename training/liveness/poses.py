"""Pairs of real photos of one head in two poses, which show shapes that the simulator lacks."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from rollmark.camera.photos import read_photo
from rollmark.errors import SampleError
from rollmark.models.face import Face, FaceEngine
from rollmark.models.face.geometry import scaled
from rollmark.models.liveness.flow import Anchor, placed
from rollmark.samples import Image
from rollmark.simulation.webcam import Webcam
from training.liveness.pairs import Pair

# Differences of `nose_offset`: from about 7 degrees, which is past the landmarks' error, to 30.
_TURNED = (0.08, 0.35)
_LEAST_LIKENESS = 0.8  # below it, the light or the face has changed too
_CAMERAS = 6
_UNKNOWN = complex(math.nan, math.nan)


def portraits(files: Iterable[Path], faces: FaceEngine) -> Iterator[tuple[Image, Face]]:
    for photo in map(read_photo, files):
        try:
            yield photo, faces.subject(photo)
        except SampleError:
            continue


def nose_offset(face: Face) -> float:
    """The nose's distance from between the eyes, in half the eyes' span."""
    *eyes, nose = face.landmarks @ (1, 1j)
    return float(2 * ((nose - np.mean(eyes)) / (eyes[0] - eyes[2])).real)


def posed_pairs(files: Iterable[Path], faces: FaceEngine, rng: random.Random) -> Iterator[Pair]:
    """From one person's photos, each pair through several cameras."""
    poses = [(bgr, placed(bgr, f.box), nose_offset(f)) for bgr, f in portraits(files, faces)]
    for (first, start, was), (later, guess, now) in itertools.permutations(poses, 2):
        for _ in range(_CAMERAS * (_TURNED[0] < abs(now - was) < _TURNED[1])):
            zoom = min(rng.uniform(45, 130) / math.hypot(*start[:2, 0]), 1)
            webcam = Webcam(rng.uniform(0.4, 1), rng.choice([0, 0.8]), rng.uniform(0.5, 3))
            before, after = (webcam.capture(scaled(bgr, zoom), rng) for bgr in (first, later))
            shrunk = np.diag([zoom, zoom, 1])
            flow = Anchor(before, shrunk @ start).flow(after, shrunk @ guess)
            if flow and flow.likeness > _LEAST_LIKENESS:
                yield Pair(flow.field, "head", _UNKNOWN)
