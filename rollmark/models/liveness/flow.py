"""Measures how each part of a face has moved between one frame, the anchor, and a later one.

The later frame is first warped back onto the anchor, so what is left is small and can be measured
to a fraction of a pixel. A flat picture then looks much as it did, however it was moved.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.face.alignment import Aligner, framing
from rollmark.models.face.geometry import centre, grey
from rollmark.samples import Box, Image

Floats = NDArray[np.float64]
Levels = NDArray[np.float32]

CHANNELS, CELLS = 10, 18  # of a field; its cells cover the face's box
_CELL_PX = 4
_FACE_PX = CELLS * _CELL_PX
_PATCH_PX = 88
_RIM_PX = (_PATCH_PX - _FACE_PX) // 2
_IN_BOX = np.s_[_RIM_PX:-_RIM_PX, _RIM_PX:-_RIM_PX]
_SEARCH_PX, _TEMPLATE_RIM_PX = 60, 8  # at half the patch's scale
_NEAR_ENOUGH_PX, _MOST_PASSES = 2.5, 3  # a face that moved more is warped and matched again
_MOST_STRETCH = 1.8

# Each cell's middle, in face widths from the face's.
_X, _Y = np.meshgrid(*2 * [(np.arange(CELLS) + 0.5) / CELLS - 0.5])
# Hair, ears and the room are left out: a cut-out picture has an outline too.
_INNER = np.abs(_X / 0.39) ** 2.5 + np.abs((_Y - 0.02) / 0.47) ** 2.5 < 1
_SMOOTH = np.stack([_X, _Y, _X**0, _X * _X, _X * _Y, _Y * _Y], axis=-1)[_INNER]
_PLANE = _SMOOTH[:, :3]
_PIXELS = np.dstack(np.meshgrid(*2 * [np.arange(_PATCH_PX, dtype=np.float32)]))
# From a patch's pixels to face widths from its middle.
_MIDDLE = (_PATCH_PX - 1) / 2
_TO_FACE = np.array([[1, 0, -_MIDDLE], [0, 1, -_MIDDLE], [0, 0, _FACE_PX]]) / _FACE_PX


@dataclass(frozen=True, slots=True)
class Flow:
    # (3, 3), affine: from face widths about the anchor's middle to the later frame's pixels.
    place: Floats
    likeness: float  # the median correlation of the two faces' parts, once they are matched up
    # (CHANNELS, CELLS, CELLS), in pairs across and down: the motion that no smooth warp explains,
    # the smooth motion that is no shift, roll or zoom, and the way that each cell still pulls after
    # the match. Then each part's likeness, and three measures of the anchor's texture, which say in
    # which directions motion can be seen there.
    field: Levels


class Anchor:
    def __init__(self, bgr: Image, place: Floats) -> None:
        self.place = place
        self._patch = _patch(bgr, place @ _TO_FACE, _PATCH_PX)
        self._levels = self._patch.astype(np.float32) - 128
        self._power = _by_cell(self._levels**2)
        rim = _TEMPLATE_RIM_PX
        self._template = _patch(bgr, place @ _halved(_PATCH_PX // 2), _PATCH_PX // 2)[
            rim:-rim, rim:-rim
        ]
        self._slopes = [each.astype(np.float32) / 128 for each in cv2.spatialGradient(self._patch)]
        across, down = self._slopes
        self._texture = [_by_cell(each) for each in (across**2, down**2, across * down)]
        self._trust = np.minimum(self._texture[0] + self._texture[1], 1)[_INNER] + 1e-3

    def flow(self, bgr: Image, guess: Floats) -> Flow | None:
        """`guess` is a place within half a face of the true one. None if no face can move so."""
        place = self._shifted(bgr, guess)
        for passes_left in reversed(range(_MOST_PASSES)):
            patch = _patch(bgr, place @ _TO_FACE, _PATCH_PX)
            pixels = _matcher().calc(self._patch, patch, None)  # type: ignore[call-overload]
            matched = _warped(patch, pixels)
            power = np.sqrt(self._power * _by_cell(matched**2))
            likeness = _by_cell(self._levels * matched) / (power + 1)
            motion = _in_cells(pixels)[_INNER] / _FACE_PX
            trust = self._trust * np.maximum(likeness[_INNER], 0.1) ** 2
            step = np.vstack([_robust_fit(_PLANE, motion, trust).T, np.zeros(3)])
            sampled_at, place = place, place @ (np.eye(3) + step)
            if not _plausible(np.linalg.solve(self.place, place)):
                return None
            if not passes_left or np.abs(_PLANE @ step.T).max() * _FACE_PX < _NEAR_ENOUGH_PX:
                break
        smooth = _SMOOTH @ _robust_fit(_SMOOTH, motion, trust)
        upright = np.linalg.solve(unstretched(place), sampled_at)[:2, :2].T
        bending = (_PLANE[:, :2] + smooth - step[:2, 2]) @ upright - _PLANE[:, :2]
        field = np.zeros((CHANNELS, CELLS, CELLS), np.float32)
        field[:2, _INNER] = np.arcsinh(200 * (motion - smooth) @ upright).T
        field[2:4, _INNER] = np.arcsinh(100 * bending).T
        pulls = [_in_cells((self._levels - matched) * slope) / 4 for slope in self._slopes]
        field[4:] = np.stack([*np.arcsinh(pulls), likeness, *self._texture]) * _INNER
        return Flow(place, float(np.median(likeness[_INNER])), field)

    def _shifted(self, bgr: Image, guess: Floats) -> Floats:
        """The guess, moved to where the middle of the face matches best."""
        search = _patch(bgr, guess @ _halved(_SEARCH_PX), _SEARCH_PX)
        match = cv2.matchTemplate(search, self._template, cv2.TM_CCOEFF_NORMED)
        x, y = (np.array(cv2.minMaxLoc(match)[3]) - len(match) // 2) * 2 / _FACE_PX
        near = max(abs(x), abs(y)) * _FACE_PX <= 2  # no better than the guess, at this scale
        return guess if near else guess @ np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def placed(bgr: Image, box: Box) -> Floats:
    """The place of the face in this box, upright.

    Landmarks only say where to look. They never measure motion, since they would impose a head's
    shape on a photo.
    """
    framed, tilt_deg = framing(_aligner().face(bgr, box).landmarks)
    turn = framed[2] * np.exp(1j * np.radians(tilt_deg))
    x, y = centre(framed)
    return np.array([[turn.real, -turn.imag, x], [turn.imag, turn.real, y], [0, 0, 1]])


def unstretched(place: Floats) -> Floats:
    """The nearest place that is only shifted, rolled and zoomed."""
    (a, b, x), (c, d, y), _ = place.tolist()
    return np.array([[(a + d) / 2, (b - c) / 2, x], [(c - b) / 2, (a + d) / 2, y], [0, 0, 1]])


@cache
def _aligner() -> Aligner:
    return Aligner()


def _matcher() -> cv2.DISOpticalFlow:
    """A new one each time, since it keeps its scratch space in itself."""
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    matcher.setFinestScale(0)
    matcher.setGradientDescentIterations(8)
    return matcher


def _halved(side_px: int) -> Floats:
    """From the pixels of a square at half a patch's scale to face widths from its middle."""
    middle = (side_px - 1) / 2
    step = 2 / _FACE_PX
    return np.array([[step, 0, -step * middle], [0, step, -step * middle], [0, 0, 1]])


def _plausible(change: Floats) -> bool:
    (a, b, _), (c, d, _), _ = change.tolist()
    even, uneven = math.hypot(a + d, c - b) / 2, math.hypot(a - d, c + b) / 2
    return even + uneven < _MOST_STRETCH and even - uneven > 1 / _MOST_STRETCH


def _patch(bgr: Image, to_frame: Floats, side_px: int) -> Image:
    """The face at a standard size and local contrast, so that dim light and glare matter little."""
    corners = to_frame[:2] @ np.array([[0, side_px] * 2, [0, 0, side_px, side_px], [1] * 4])
    limits = np.array(bgr.shape[1::-1])
    left, top = (corners.min(axis=1) - 4).clip(0, limits - 1).astype(int)
    right, bottom = corners.max(axis=1).clip(0, limits).astype(int) + 4
    # A large face is sampled finely and then averaged, against aliasing and noise.
    step = math.hypot(*to_frame[:2, 0])
    fine = 1 if step < 1.1 else 2 if step < 4.5 else 4
    offset = (1 / fine - 1) / 2
    to_crop = to_frame[:2] @ np.array([[1 / fine, 0, offset], [0, 1 / fine, offset], [0, 0, 1]])
    to_crop[:, 2] -= left, top
    large = cv2.warpAffine(
        grey(bgr[top:bottom, left:right]), to_crop, (side_px * fine, side_px * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE,
    )  # fmt: skip
    levels = cv2.resize(large.astype(np.float32), (side_px, side_px), interpolation=cv2.INTER_AREA)
    detail = cv2.GaussianBlur(levels, (3, 3), 0.7) - cv2.blur(levels, (11, 11))
    contrast = cv2.blur(np.abs(detail), (13, 13))
    middle = contrast[side_px // 4 : -side_px // 4, side_px // 4 : -side_px // 4]
    floor = 0.5 * cv2.mean(middle)[0] + 0.2  # plain skin stays plain, and its noise small
    return np.asarray((128 + 48 * detail / (contrast + floor)).clip(0, 255), np.uint8)


def _warped(patch: Image, pixels: Levels) -> Levels:
    x, y = cv2.split(_PIXELS + pixels)
    return np.asarray(cv2.remap(patch.astype(np.float32) - 128, x, y, cv2.INTER_LINEAR), np.float32)


def _in_cells(values: Levels) -> Levels:
    cells = cv2.resize(values[_IN_BOX], (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return np.asarray(cells, np.float32)


def _by_cell(values: NDArray[np.floating]) -> Levels:
    """The mean over a window round each cell, about as wide as those that are matched."""
    return _in_cells(np.asarray(cv2.blur(values, (5, 5)), np.float32))


def _robust_fit(design: Floats, motion: Floats, trust: Floats) -> Floats:
    """Coefficients that discount what moved by itself: eyelids, lips, reflections."""
    weights = trust
    for _ in range(2):
        weighted = design.T * weights
        fitted = np.linalg.solve(weighted @ design, weighted @ motion)
        error = ((motion - design @ fitted) ** 2).sum(axis=1)
        weights = trust / (1 + error / (4 * np.sort(error)[len(error) // 2] + 1e-9))
    return np.asarray(fitted, np.float64)
