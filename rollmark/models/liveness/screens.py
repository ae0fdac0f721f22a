"""Finds a screen or a print that stands still, by edges that pass where a body should hide them.

A door frame or a window is behind the student, so the shoulders cover its lower parts. A picture's
edges are in front: one runs under the chin from side to side, or two run down past the shoulders.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.face.geometry import centre, grey, scaled
from rollmark.samples import Box, Image

_FACE_PX = 56
_BAR_LEVEL = 14  # black bars round a video of another shape are not a screen's edges
# In face widths, from the middle of the face.
_REACH = 3.5
_BESIDE, _BELOW = 0.55, 0.6  # nearer lines belong to the head
_BROW = -0.4
_IN_SHOULDERS, _PAST_SHOULDERS = 1.1, 1.45
_LEAST_PIECE, _LEAST_LINE, _ON_LINE = 0.15, 0.35, 0.06
_SLANT = 0.3  # the sine of the most that an edge leans
# The share of each edge that must show, since fingers and reflections break it.
_UNDER_CHIN, _ALONG, _UNBROKEN = 0.65, 0.5, 0.8

Pieces = NDArray[np.complex128]  # (pieces, 2 ends) as x + iy: straight stretches of edge
Line = tuple[complex, complex]  # a point on it, and its heading: rightwards or downwards


def enclosed(bgr: Image, box: Box) -> bool:
    pieces = _pieces(bgr, box)
    lines = [
        ((start + stop) / 2, (stop - start) / abs(stop - start))
        for start, stop in pieces.tolist()
        if abs(stop - start) > _LEAST_LINE
    ]
    sides = [line for line in lines if abs(line[1].real) < _SLANT]
    left = [side for side in sides if _at_height(side, 0).real < -_BESIDE]
    right = [side for side in sides if _at_height(side, 0).real > _BESIDE]
    if all(any(_crosses_a_shoulder(side, pieces) for side in each) for each in (left, right)):
        return True
    return any(
        _closes(bottom, left, right, pieces) for bottom in lines if abs(bottom[1].imag) < _SLANT
    )


def _crosses_a_shoulder(side: Line, pieces: Pieces) -> bool:
    top, end = _at_height(side, 2 * _BROW), _at_height(side, _PAST_SHOULDERS)
    return abs(end.real) < _IN_SHOULDERS and _shown(top, end, pieces) > _UNBROKEN


def _closes(bottom: Line, left: list[Line], right: list[Line], pieces: Pieces) -> bool:
    """Whether it runs under the chin, and meets a side at each end."""
    middle, heading = _meeting(bottom, (0j, 1j)), bottom[1]
    under_chin = middle - _BESIDE * heading, middle + _BESIDE * heading
    if middle.imag < _BELOW or _shown(*under_chin, pieces) < _UNDER_CHIN:
        return False

    def joins(side: Line) -> bool:
        corner = _meeting(bottom, side)
        ends = middle, _at_height(side, _BROW)
        return all(_shown(end, corner, pieces) > _ALONG for end in ends)

    return any(map(joins, left)) and any(map(joins, right))


def _pieces(bgr: Image, box: Box) -> Pieces:
    scale = min(_FACE_PX / box[2], 1)
    levels = grey(scaled(bgr, scale))
    middle, width = scale * np.array(centre(box)), scale * box[2]
    x, y, across, down = cv2.boundingRect((cv2.blur(levels, (3, 3)) > _BAR_LEVEL).astype(np.uint8))
    first = np.maximum(middle - _REACH * width, (x + 2, y + 2)).astype(int)
    last = np.minimum(middle + _REACH * width, (x + across - 2, y + down - 2)).astype(int)
    if (last - first).min() < 8:
        return np.empty((0, 2), np.complex128)
    around = levels[first[1] : last[1], first[0] : last[0]]
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD).detect(around)[0]
    ends = np.asarray(() if found is None else found, np.float64).reshape(-1, 2, 2)
    pieces = (ends + first - middle) / width @ (1, 1j)
    return np.asarray(pieces[np.abs(pieces[:, 1] - pieces[:, 0]) > _LEAST_PIECE])


def _shown(start: complex, stop: complex, pieces: Pieces) -> float:
    """The share of the stretch that pieces lie along."""
    along = (pieces - start) / (stop - start)
    on_it = along[np.abs(along.imag).max(axis=1) * abs(stop - start) < _ON_LINE].real
    places = np.linspace(0, 1, 40)[:, None]
    return float(((on_it.min(axis=1) <= places) & (places <= on_it.max(axis=1))).any(axis=1).mean())


def _meeting(one: Line, other: Line) -> complex:
    (point, heading), (other_point, other_heading) = one, other
    return point + heading * ((other_point - point) / other_heading).imag / (
        (heading / other_heading).imag
    )


def _at_height(side: Line, y: float) -> complex:
    return _meeting(side, (1j * y, 1))
