"""Five landmarks from dlib's shape predictor, and the upright chip that they define."""

import dlib
import numpy as np

from rollmark.models.face.dlib_files import dlib_file
from rollmark.models.face.geometry import Face, Points, View, square, window
from rollmark.samples import Box, Image

# The median landmarks of LFW faces, from the centre of Haar's box and in units of its width.
_USUAL = np.array([[0.248, -0.1], [0.107, -0.098], [-0.248, -0.1], [-0.107, -0.098], [0, 0.17]])
_MIRRORED_ORDER = [2, 3, 0, 1, 4]
_VIEW_PX, _BOX_PX = 160, 110


class Aligner:
    def __init__(self) -> None:
        path = dlib_file("shape_predictor_5_face_landmarks.dat")
        self._predictor = dlib.shape_predictor(str(path))

    def predict(self, picture: Image, box: Box) -> Points:
        """dlib's own answer, which depends on how well the box sits."""
        x, y, width, height = box
        shape = self._predictor(picture, dlib.rectangle(x, y, x + width, y + height))
        return np.array([(point.x, point.y) for point in shape.parts()], np.float64)

    def face(self, bgr: Image, box: Box, tilt_deg: float = 0.0, passes: int = 2) -> Face:
        """Each further pass looks again at the face as the last one turned and framed it."""
        landmarks = self._in_view(bgr, box, tilt_deg, both_ways=False)
        for _ in range(passes - 1):
            landmarks = self._in_view(bgr, *framing(landmarks), both_ways=passes > 2)
        return Face(box, landmarks)

    def _in_view(self, bgr: Image, box: Box, tilt_deg: float, both_ways: bool) -> Points:
        view = View(bgr, box, _VIEW_PX, _BOX_PX, tilt_deg)
        middle = square(_VIEW_PX / 2, _VIEW_PX / 2, _BOX_PX)
        points = self.predict(view.pixels, middle)
        if both_ways:
            mirrored = self.predict(view.pixels[:, ::-1].copy(), middle)[_MIRRORED_ORDER]
            points = (points + mirrored * (-1, 1) + (_VIEW_PX - 1, 0)) / 2
        return view.in_picture(points)


def framing(landmarks: Points) -> tuple[Box, float]:
    """The box and tilt in which these landmarks would lie where they usually do."""
    usual, seen = _USUAL @ (1, 1j), landmarks @ (1, 1j)
    turn = np.vdot(usual - usual.mean(), seen) / np.var(usual) / len(usual)
    middle = seen.mean() - turn * usual.mean()
    return square(middle.real, middle.imag, max(abs(turn), 4)), float(np.angle(turn, deg=True))


def chip(bgr: Image, face: Face, side: int = 150, padding: float = 0.25) -> Image:
    """dlib's aligned square of the face; the defaults are what its network was trained on."""
    # dlib fills in black beyond the picture, which makes all tight crops look alike.
    (x, y, width, _), _ = framing(face.landmarks)
    corner = x - width // 2, y - width // 2
    around = window(bgr, (*corner, 2 * width, 2 * width))
    points = dlib.points([dlib.point(round(x), round(y)) for x, y in face.landmarks - corner])
    shape = dlib.full_object_detection(dlib.rectangle(), points)
    return np.asarray(dlib.get_face_chip(around, shape, side, padding))
