"""Five landmarks from dlib's shape predictor, and the upright chip that they define."""

import cmath
import math
from functools import cache
from typing import Any

import dlib
import numpy as np

from rollmark.models.face.dlib_files import dlib_file
from rollmark.models.face.geometry import Face, Points, View, centre, square, window
from rollmark.samples import Box, Image

# The median landmarks of LFW faces, from the centre of Haar's box and in units of its width.
_USUAL = np.array([[0.248, -0.1], [0.107, -0.098], [-0.248, -0.1], [-0.107, -0.098], [0, 0.17]])
# As complex numbers, landmarks = turn * usual + middle; this solves for both by least squares.
_TO_FRAMING = np.linalg.pinv(np.vander(_USUAL @ (1, 1j), 2))
_MOST_ASKEW, _MOST_TILT_DEG = 0.25, 12  # within these, a second look gains nothing on LFW
_VIEW_PX, _BOX_PX = 160, 110


@cache
def _predictor() -> Any:
    return dlib.shape_predictor(str(dlib_file("shape_predictor_5_face_landmarks.dat")))


class Aligner:
    def __init__(self) -> None:
        self._predictor = _predictor()

    def predict(self, picture: Image, box: Box) -> Points:
        """dlib's own answer, which depends on how well the box sits."""
        x, y, width, height = box
        shape = self._predictor(picture, dlib.rectangle(x, y, x + width, y + height))
        return np.array([(point.x, point.y) for point in shape.parts()], np.float64)

    def face(self, bgr: Image, box: Box, tilt_deg: float = 0.0) -> Face:
        """Looks again, turned and framed better, if the face proves to sit badly in the box."""
        landmarks = self._in_view(bgr, box, tilt_deg)
        better, better_deg = framing(landmarks)
        askew = math.dist(centre(better), centre(box)) + abs(better[2] - box[2])
        if askew > _MOST_ASKEW * box[2] or abs(better_deg - tilt_deg) > _MOST_TILT_DEG:
            landmarks = self._in_view(bgr, better, better_deg)
        return Face(box, landmarks)

    def _in_view(self, bgr: Image, box: Box, tilt_deg: float) -> Points:
        view = View(bgr, box, _VIEW_PX, _BOX_PX, tilt_deg)
        middle = square(_VIEW_PX / 2, _VIEW_PX / 2, _BOX_PX)
        return view.in_picture(self.predict(view.pixels, middle))


def framing(landmarks: Points) -> tuple[Box, float]:
    """The box and tilt in which these landmarks would lie where they usually do."""
    turn, middle = map(complex, _TO_FRAMING @ landmarks @ (1, 1j))
    return square(middle.real, middle.imag, max(abs(turn), 4)), math.degrees(cmath.phase(turn))


def chip(bgr: Image, face: Face, side: int = 150, padding: float = 0.25) -> Image:
    """dlib's aligned square of the face; the defaults are what its network was trained on."""
    # dlib fills in black beyond the picture, which makes all tight crops look alike.
    (x, y, width, _), _ = framing(face.landmarks)
    corner = x - width // 2, y - width // 2
    around = window(bgr, (*corner, 2 * width, 2 * width))
    points = dlib.points([dlib.point(round(x), round(y)) for x, y in face.landmarks - corner])
    shape = dlib.full_object_detection(dlib.rectangle(), points)
    return np.asarray(dlib.get_face_chip(around, shape, side, padding))
