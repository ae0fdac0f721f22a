"""Finds the edges of a sheet or a phone: straight lines round the head that move with the face.

A door frame stays where it is. Long hair and a scarf move with the face and can have straight
sides, but not a straight top as well.
"""

from typing import Literal

import cv2
import numpy as np

from rollmark.models.face.geometry import View, centre, grey
from rollmark.models.liveness.features import Floats
from rollmark.samples import Box, Image

Side = Literal["top", "side"]

# In face widths.
LEAST_MOVE = 0.08  # across a line, or a fixed line cannot be told from a carried one
_ON_LINE = 0.03
_LEAST_LENGTH = 0.9
_BESIDE, _ABOVE = 0.65, 0.75  # from the middle of the face; nearer lines belong to the head
_SLANT = 0.3  # the sine of the most that an edge leans from the face's axes
_VIEW_PX, _FACE_PX = 144, 40
_ROOM_PX = (160, 120)


def straight_lines(bgr: Image, box: Box) -> Floats:
    """(lines, 2 ends, 2) in the frame's pixels: the long segments round a face."""
    view = View(bgr, box, _VIEW_PX, _FACE_PX)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD).detect(grey(view.pixels))[0]
    lines = np.asarray(() if found is None else found, np.float64).reshape(-1, 2, 2)
    lengths = np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)
    return view.in_picture(lines[lengths > _LEAST_LENGTH * _FACE_PX])


def possible_edges(lines: Floats) -> list[tuple[Side, Floats]]:
    """The lines, in face widths from the face's middle, that lie where a picture would end."""
    edges: list[tuple[Side, Floats]] = []
    for line in lines:
        (x, y), along = line.mean(axis=0), line[1] - line[0]
        across, down = np.abs(along) / np.linalg.norm(along)
        if down < _SLANT and y < -_ABOVE and abs(x) < _BESIDE:
            edges.append(("top", line))
        elif across < _SLANT and abs(x) > _BESIDE and abs(y) < _ABOVE:
            edges.append(("side", line))
    return edges


def carried(edge: Floats, face_motion: Floats, later: Floats) -> bool:
    """Whether `later` lines show the edge where the face's affine motion would have taken it."""
    expected = np.column_stack([edge, np.ones(2)]) @ face_motion
    if _apart(expected, edge[None])[0] < LEAST_MOVE:
        return False
    arrived, stayed = (_apart(line, later).min(initial=1) < _ON_LINE for line in (expected, edge))
    return bool(arrived and not stayed)


def room_stood_still(before: Image, after: Image, face_before: Box, face_after: Box) -> bool:
    """False if the frame's far left and right moved like the face, as when the camera is jogged."""
    first, second = (
        grey(np.asarray(cv2.resize(bgr, _ROOM_PX), np.uint8)) for bgr in (before, after)
    )
    moved = np.subtract(centre(face_after), centre(face_before)) * _ROOM_PX / after.shape[1::-1]
    shift = np.column_stack([np.eye(2), moved])
    jogged = cv2.warpAffine(first, shift, _ROOM_PX, borderMode=cv2.BORDER_REPLICATE)
    margin = _ROOM_PX[0] // 6
    if_still, if_jogged = (
        cv2.absdiff(guess, second)[:, np.r_[:margin, -margin:0]].mean() for guess in (first, jogged)
    )
    return bool(if_still < if_jogged)


def _apart(line: Floats, others: Floats) -> Floats:
    """The mean distance of the line's two ends from each of the others, drawn on without end."""
    ends, (start, stop) = line @ (1, 1j), (others @ (1, 1j)).T
    heading = (stop - start) / np.abs(stop - start)
    return np.asarray(np.abs(((ends[:, None] - start) / heading).imag).mean(axis=0))
