"""Follows spots of skin from one frame, the anchor, into later ones.

Each frame is first warped back onto the anchor by the best homography. A flat picture then looks
just as it did, however it was tilted, and tracking errors do not add up from frame to frame.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.face.alignment import Aligner, framing
from rollmark.models.face.geometry import centre
from rollmark.samples import Box, Frame, Image

Floats = NDArray[np.float64]

_FACE_PX = 96  # the face's box in a patch
_PATCH_PX = 128
_CELL_PX = 7  # one feature a cell, so that the brows cannot outvote the nose and cheeks
_WINDOW_PX = 11
_NEAR_ENOUGH_PX = 1.0  # the narrow windows find a face that has moved less than this
MIN_FEATURES = 24
_MIN_LIKENESS = 0.7  # the correlation of a feature's two windows
_LK_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)


@dataclass(frozen=True, slots=True)
class Flow:
    """How the features moved since the anchor. Lengths are in face widths from the box's centre."""

    found: NDArray[np.bool_]  # which of the anchor's features these are
    points: Floats  # (features, 2), in the anchor
    moved: Floats  # (features, 2), in the later frame
    leftover: Floats  # (features, 2), the motion that the homography does not explain
    weights: Floats  # (features,), 0 to 1
    likeness: float  # the median correlation over all of the anchor's features

    def affine(self) -> Floats:
        """(3, 2): the map from (x, y, 1) that comes nearest to the motion."""
        design = np.column_stack([self.points, np.ones(len(self.points))])
        return np.asarray(np.linalg.lstsq(design, self.moved)[0], np.float64)

    def since(self, earlier: "Flow") -> "Flow":
        """The motion from an earlier frame of the same track, of the features found in both."""
        here, there = earlier.found[self.found], self.found[earlier.found]
        return Flow(
            found=self.found & earlier.found,
            points=self.points[here],
            moved=self.points[here] + self.moved[here] - earlier.moved[there],
            leftover=self.leftover[here] - earlier.leftover[there],
            weights=np.minimum(self.weights[here], earlier.weights[there]),
            likeness=self.likeness,
        )


class FeatureTrack:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._to_frame = self._at_anchor = _placed(frame.bgr, box)
        self._patch = _patch(frame.bgr, self._to_frame)
        self._points, self._strength = _features(self._patch)
        self._windows = _windows(self._patch, self._points)
        self._leftover = np.zeros_like(self._points)

    def follow(self, frame: Frame, box: Box) -> Flow | None:
        """The motion from the anchor to this frame, or None if the face no longer matches."""
        if len(self._points) < MIN_FEATURES:
            return None
        flow = self._match(frame.bgr, self._to_frame, self._leftover)
        if flow is None or flow.found.mean() < 0.6:  # a jump, or a slow camera
            again = self._match(frame.bgr, _placed(frame.bgr, box), 0 * self._leftover)
            return again or flow
        return flow

    def in_face(self, pixels: Floats) -> Floats:
        """Points of a frame, in face widths from where the face was in the anchor."""
        back = np.linalg.inv(self._at_anchor)
        return np.asarray((pixels @ back[:2, :2].T + back[:2, 2] - _PATCH_PX / 2) / _FACE_PX)

    def _match(self, bgr: Image, to_frame: Floats, leftover: Floats) -> Flow | None:
        points = self._points
        start = points + leftover
        # Wide windows on every third feature find the face; narrow ones then measure its shape.
        few = np.ascontiguousarray(start[::3])
        patch = _patch(bgr, to_frame)
        found, _ = _lucas_kanade(self._patch, patch, points[::3], few, 17, 2)
        step, _ = cv2.estimateAffine2D(few, found, ransacReprojThreshold=2.5, maxIters=60)
        if step is None or not _plausible(rough := np.vstack([step, (0, 0, 1)])):
            return None
        if np.abs(_mapped(rough, few) - few).max() > _NEAR_ENOUGH_PX:
            to_frame = to_frame @ rough
            patch = _patch(bgr, to_frame)
        found, tracked = _lucas_kanade(self._patch, patch, points, start, _WINDOW_PX, 1)
        likeness = (self._windows * _windows(patch, found)).sum(axis=1) * tracked
        good = (likeness > _MIN_LIKENESS) & _moves_with_neighbours(points, found - points)
        if good.sum() < max(MIN_FEATURES, 0.35 * len(points)):
            return None
        fine, _ = cv2.findHomography(points[good], found[good])
        if fine is None or not _plausible(fine):
            return None
        leftover = _mapped(np.linalg.inv(fine), found) - points
        self._to_frame = to_frame @ fine
        self._leftover = np.where(good[:, None], leftover, 0)
        return Flow(
            found=good,
            points=(points[good] - _PATCH_PX / 2) / _FACE_PX,
            moved=self.in_face(_mapped(to_frame, found[good])),
            leftover=leftover[good] / _FACE_PX,
            weights=self._strength[good] * 0.05 / np.maximum(1 - likeness[good], 0.05),
            likeness=median(likeness),
        )


def median(values: Floats) -> float:
    """The upper middle value. On a hundred values, np.median takes ten times as long."""
    return float(np.sort(values)[len(values) // 2])


@cache
def _aligner() -> Aligner:
    return Aligner()


def _placed(bgr: Image, box: Box) -> Floats:
    """The map from an upright patch into the frame.

    Landmarks only say where to look. They never measure motion, since they would impose a head's
    shape on a photo.
    """
    framed, tilt_deg = framing(_aligner().face(bgr, box).landmarks)
    turn = framed[2] / _FACE_PX * np.exp(1j * np.radians(tilt_deg))
    corner = complex(*centre(framed)) - turn * complex(_PATCH_PX, _PATCH_PX) / 2
    return np.array(
        [[turn.real, -turn.imag, corner.real], [turn.imag, turn.real, corner.imag], [0, 0, 1]]
    )


def _mapped(homography: Floats, points: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(points[None], homography)[0], np.float64)


def _plausible(step: Floats) -> bool:
    """Whether a face can change this much between two frames."""
    (a, b, e), (c, d, f), (g, h, i) = step.tolist()
    middle = _PATCH_PX / 2
    depth = (g + h) * middle + i
    if abs(g) + abs(h) >= 0.006 or depth <= 0:
        return False
    # The stretches at the patch's middle: the singular values of the map's slope there.
    x, y = ((a + b) * middle + e) / depth, ((c + d) * middle + f) / depth
    a, b, c, d = a - x * g, b - x * h, c - y * g, d - y * h
    even, uneven = math.hypot(a + d, c - b) / 2 / depth, math.hypot(a - d, c + b) / 2 / depth
    return bool(even + uneven < 1.7 and even - uneven > 0.6)


def _patch(bgr: Image, to_frame: Floats) -> Image:
    """The face at a standard size and local contrast, so that dim light and glare matter little."""
    zoom = np.diag([0.5, 0.5, 1])  # sampled twice as finely and averaged, against aliasing
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (2 * _PATCH_PX, 2 * _PATCH_PX)
    corners = _mapped(to_frame, _PATCH_PX * np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]]))
    limits = np.array(bgr.shape[1::-1])
    left, top = corners.min(axis=0).clip(0, limits - 1).astype(int)
    right, bottom = corners.max(axis=0).clip(0, limits).astype(int) + 2
    crop = cv2.cvtColor(bgr[top:bottom, left:right], cv2.COLOR_BGR2GRAY)
    to_crop = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ to_frame @ zoom
    large = cv2.warpPerspective(crop, to_crop, size, None, flags, cv2.BORDER_REPLICATE)
    grey = cv2.pyrDown(large.astype(np.float32))
    detail = grey - cv2.blur(grey, (11, 11))
    contrast = np.sqrt(np.abs(cv2.blur(detail * detail, (15, 15))))
    return np.asarray((128 + 48 * detail / (contrast + 1.5)).clip(0, 255), np.uint8)


def _features(patch: Image) -> tuple[Floats, Floats]:
    """The most corner-like pixel of each cell of the inner face, and its strength from 0 to 1."""
    cells, first = 12, 23
    span = slice(first, first + cells * _CELL_PX)
    corner = cv2.cornerMinEigenVal(patch, 7)[span, span]
    by_cell = corner.reshape(cells, _CELL_PX, cells, _CELL_PX).swapaxes(1, 2).reshape(cells**2, -1)
    within = np.column_stack(np.divmod(by_cell.argmax(axis=1), _CELL_PX))
    cell = np.column_stack(np.divmod(np.arange(cells**2), cells))
    points = (first + _CELL_PX * cell + within)[:, ::-1].astype(np.float64)
    x, y = ((points - _PATCH_PX / 2) / _FACE_PX).T
    strength = by_cell.max(axis=1).astype(np.float64)
    keep = (np.abs(x / 0.36) ** 2.5 + np.abs((y - 0.03) / 0.44) ** 2.5 < 1) & (strength > 2e-4)
    return points[keep], np.minimum(strength[keep] / 3e-3, 1)


def _lucas_kanade(
    anchor: Image, patch: Image, points: Floats, start: Floats, window_px: int, levels: int
) -> tuple[Floats, NDArray[np.bool_]]:
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        anchor, patch, points.astype(np.float32), start.astype(np.float32),
        winSize=(window_px, window_px), maxLevel=levels, criteria=_LK_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )  # fmt: skip
    return found.astype(np.float64), status.ravel() == 1


def _windows(patch: Image, points: Floats) -> Floats:
    """The pixels round each point, as rows of zero mean and unit length."""
    if not len(points):
        return np.empty((0, _WINDOW_PX**2))
    down, across = np.indices((_WINDOW_PX, _WINDOW_PX)).reshape(2, -1) - _WINDOW_PX // 2
    x, y = (points[:, :1] + across).astype(np.float32), (points[:, 1:] + down).astype(np.float32)
    rows = cv2.remap(patch, x, y, cv2.INTER_LINEAR).astype(np.float64)
    rows -= rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))


def _moves_with_neighbours(points: Floats, motion: Floats) -> NDArray[np.bool_]:
    """False for a feature that slid along an edge or jumped to a look-alike."""
    z = points[:, 0] + 1j * points[:, 1]
    nearest = np.argpartition(np.abs(z[:, None] - z), 7, axis=1)[:, :7]
    stray = np.linalg.norm(motion - np.sort(motion[nearest], axis=1)[:, 3], axis=1)
    return np.asarray(stray < 0.6 + 4 * median(stray))
