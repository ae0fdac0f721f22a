"""Finds how the camera is mounted, from someone who stands in front of it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from rollmark.camera.mounting import ROTATIONS, rotated
from rollmark.enrollment.guided import nose_offset
from rollmark.models.face import FaceEngine
from rollmark.models.face.finding import FaceFinder
from rollmark.samples import Image

# Whatever the site has chosen: the network alone finds a face on its side as surely as one upright.
_upright_finder = cache(lambda: FaceFinder("haar", threads=1))


class Stance(NamedTuple):
    rotation: int  # that stands the face up
    # In eye spans. It grows as they turn to their own left, unless the camera mirrors.
    nose: float


def find_stance(
    faces: FaceEngine, raw: Image, rotations: Sequence[int] = ROTATIONS
) -> Stance | None:
    """Of the clearest face that any of these rotations shows."""
    finder, views = _upright_finder(), {turn: rotated(raw, turn) for turn in rotations}
    seen = [
        (face, turn)
        for turn, view in views.items()
        for face in finder.at_door(view)
        if finder.is_face(view, face.box)
    ]
    if len(rotations) == 1 and not seen:  # a head that is turned
        seen = [(face, rotations[0]) for face in finder.second_chance(views[rotations[0]])[:1]]
    if not seen:
        return None
    face, turn = max(seen, key=lambda each: each[0].score)
    return Stance(turn, float(nose_offset(faces.landmarks(views[turn], face.box))[0]))
