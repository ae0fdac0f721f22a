"""Finds how the camera is mounted, from someone who stands in front of it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from rollmark.camera.mounting import ROTATIONS, rotated
from rollmark.enrollment.guided import nose_offset
from rollmark.models.face import FaceEngine
from rollmark.models.face.mmod import MmodDetector
from rollmark.samples import Image

SURE_SCORE = 0.5  # the detector now and then gives a face on its head a little above zero

_detector = cache(MmodDetector)


class Stance(NamedTuple):
    rotation: int  # that stands the face up
    # In eye spans. It grows as they turn to their own left, unless the camera mirrors.
    nose: float


def find_stance(
    faces: FaceEngine, raw: Image, rotations: Sequence[int] = ROTATIONS
) -> Stance | None:
    """Of the clearest face that any of these rotations shows."""
    detector, smallest_px = _detector(1), min(raw.shape[:2]) / 5
    seen = [
        (face, turn)
        for turn in rotations
        for face in detector.scan(rotated(raw, turn), smallest_px, least_score=SURE_SCORE)
    ]
    if not seen:
        return None
    face, turn = max(seen, key=lambda each: each[0].score)
    return Stance(turn, float(nose_offset(faces.landmarks(rotated(raw, turn), face.box))[0]))
