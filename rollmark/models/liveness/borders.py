"""Finds the edges of a sheet or a phone: straight lines round the head that move with the face.

A door frame stays where it is. Long hair and a scarf move with the face and can have straight
sides, but not a straight top as well.
"""

from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from rollmark.models.face.geometry import View, centre, grey
from rollmark.models.liveness.flow import Floats
from rollmark.samples import Box, Frame, Image

Side = Literal["top", "side"]

# In face widths.
_LEAST_MOVE = 0.08  # across a line, or a fixed line cannot be told from a carried one
_ON_LINE = 0.03
_LEAST_LENGTH = 0.9
_BESIDE, _ABOVE = 0.65, 0.75  # from the middle of the face; nearer lines belong to the head
_SLANT = 0.3  # the sine of the most that an edge leans from the face's axes
_VIEW_PX, _FACE_PX = 144, 40
_ROOM_PX = (160, 120)
_STILL_SHARE = 0.6  # of the difference that a room carried along with the face would make
_FRESH_S = 3


class Edges:
    """The lines round a face in one frame, to be looked for again once the face has moved."""

    def __init__(self, frame: Frame, box: Box, carried: Floats) -> None:
        """`carried` is the map from some earlier frame's pixels that the face's motion gives."""
        self._frame, self._box, self._uncarried = frame, box, np.linalg.inv(carried)
        (x, y), width = centre(box), box[2]
        self._to_frame = np.array([[width, 0, x], [0, width, y], [0, 0, 1]])
        self._looked_at = np.eye(3, 2)

    def stale(self, frame: Frame) -> bool:
        return frame.taken_at_s > self._frame.taken_at_s + _FRESH_S

    def carried_into(self, frame: Frame, box: Box, carried: Floats) -> set[Side]:
        """Where straight edges have moved along with the face."""
        in_pixels = carried @ self._uncarried
        motion = np.linalg.solve(self._to_frame, in_pixels @ self._to_frame)[:2].T
        moved, news = (np.abs(motion - since).max() for since in (np.eye(3, 2), self._looked_at))
        if moved < _LEAST_MOVE / 2 or news < _ON_LINE or not self._edges:
            return set()
        self._looked_at = motion
        if not _room_stood_still(self._frame.bgr, frame.bgr, in_pixels):
            return set()
        later = self._lines(frame.bgr, box)
        return {side for side, edge in self._edges if _carried(edge, motion, later)}

    @cached_property
    def _edges(self) -> list[tuple[Side, Floats]]:
        edges = _possible_edges(self._lines(self._frame.bgr, self._box))
        return edges if len({side for side, _ in edges}) > 1 else []

    def _lines(self, bgr: Image, box: Box) -> Floats:
        return np.asarray((_straight_lines(bgr, box) - centre(self._box)) / self._box[2])


def _straight_lines(bgr: Image, box: Box) -> Floats:
    """(lines, 2 ends, 2) in the frame's pixels: the long segments round a face."""
    view = View(bgr, box, _VIEW_PX, _FACE_PX)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD).detect(grey(view.pixels))[0]
    lines = np.asarray(() if found is None else found, np.float64).reshape(-1, 2, 2)
    lengths = np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)
    return view.in_picture(lines[lengths > _LEAST_LENGTH * _FACE_PX])


def _possible_edges(lines: Floats) -> list[tuple[Side, Floats]]:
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


def _carried(edge: Floats, face_motion: Floats, later: Floats) -> bool:
    """Whether `later` lines show the edge where the face's affine motion would have taken it."""
    expected = np.column_stack([edge, np.ones(2)]) @ face_motion
    if _apart(expected, edge[None])[0] < _LEAST_MOVE:
        return False
    arrived, stayed = (_apart(line, later).min(initial=1) < _ON_LINE for line in (expected, edge))
    return bool(arrived and not stayed)


def _room_stood_still(before: Image, after: Image, face_motion: Floats) -> bool:
    """Whether the frame's far left and right plainly did not move like the face.

    They do when the camera is jogged or held, and bare walls cannot say.
    """
    first, second = (
        cv2.blur(grey(np.asarray(cv2.resize(bgr, _ROOM_PX), np.uint8)), (3, 3))
        for bgr in (before, after)
    )
    shrink = np.diag([*np.divide(_ROOM_PX, after.shape[1::-1]), 1])
    shift = (shrink @ face_motion @ np.linalg.inv(shrink))[:2]
    jogged = cv2.warpAffine(first, shift, _ROOM_PX, borderMode=cv2.BORDER_REPLICATE)
    margin = _ROOM_PX[0] // 6
    if_still, if_jogged = (
        cv2.absdiff(guess, second)[:, np.r_[:margin, -margin:0]].mean() for guess in (first, jogged)
    )
    return bool(if_still < _STILL_SHARE * if_jogged)


def _apart(line: Floats, others: Floats) -> Floats:
    """The mean distance of the line's two ends from each of the others, drawn on without end."""
    ends, (start, stop) = line @ (1, 1j), (others @ (1, 1j)).T
    heading = (stop - start) / np.abs(stop - start)
    return np.asarray(np.abs(((ends[:, None] - start) / heading).imag).mean(axis=0))
