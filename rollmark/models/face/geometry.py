"""Faces as boxes and landmarks, and square views of them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.samples import Box, Image

Points = NDArray[np.float64]  # (count, 2), x then y

SAME_PLACE = 0.5  # boxes that `overlap` this much are on one face


@dataclass(frozen=True, slots=True)
class Face:
    box: Box
    # (5, 2): outer and inner corner of the eye on the picture's right, the same on its left,
    # and the base of the nose.
    landmarks: Points


@dataclass(frozen=True, slots=True)
class Detection:
    box: Box
    score: float  # comparable only among one detector's results
    tilt_deg: float = 0.0  # clockwise on the screen


def centre(box: Box) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def square(x: float, y: float, side: float) -> Box:
    """The box with this centre."""
    return round(x - side / 2), round(y - side / 2), round(side), round(side)


def clipped(box: Box, picture: Image) -> Box:
    left, top = max(box[0], 0), max(box[1], 0)
    right, bottom = min(box[0] + box[2], picture.shape[1]), min(box[1] + box[3], picture.shape[0])
    return left, top, max(right - left, 0), max(bottom - top, 0)


def overlap(first: Box, second: Box) -> float:
    """The share of the smaller box that lies in the other."""
    width = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    height = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    return max(width, 0) * max(height, 0) / min(first[2] * first[3], second[2] * second[3])


def distinct(detections: Iterable[Detection]) -> list[Detection]:
    """The best detection of each face, best first."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda found: -found.score):
        if all(overlap(detection.box, other.box) < SAME_PLACE for other in kept):
            kept.append(detection)
    return kept


def grey(picture: Image) -> Image:
    if picture.ndim == 2:
        return picture
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8)


def scaled(picture: Image, scale: float) -> Image:
    """Halving first keeps fine detail from aliasing, and is much quicker than area averaging."""
    size = max(round(picture.shape[1] * scale), 1), max(round(picture.shape[0] * scale), 1)
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        half = picture.shape[1] // 2, picture.shape[0] // 2
        picture = np.asarray(cv2.resize(picture, half), np.uint8)
    return (
        picture if picture.shape[1::-1] == size else np.asarray(cv2.resize(picture, size), np.uint8)
    )


def bordered(picture: Image, margin_px: int) -> Image:
    """With the picture's edges drawn out on all sides."""
    pixels = cv2.copyMakeBorder(
        picture, margin_px, margin_px, margin_px, margin_px, cv2.BORDER_REPLICATE
    )
    return np.asarray(pixels, np.uint8)


def window(picture: Image, box: Box) -> Image:
    """A copy of the square box, with the picture's edges drawn out where it reaches past them."""
    x, y, width, height = box
    if clipped(box, picture) == box:
        return picture[y : y + height, x : x + width].copy()
    return View(picture, box, width, width).pixels


class View:
    """An upright square of `side` pixels in which the box is `box_side` wide, in the middle."""

    def __init__(
        self, picture: Image, box: Box, side: int, box_side: float, tilt_deg: float = 0.0
    ) -> None:
        step = box[2] / box_side
        cos, sin = step * math.cos(math.radians(tilt_deg)), step * math.sin(math.radians(tilt_deg))
        self._turn = np.array([[cos, -sin], [sin, cos]])
        self._origin = np.array(centre(box)) - self._turn @ (side / 2, side / 2)
        # A view much smaller than its face is sampled finely and then shrunk, or it would alias.
        fine = 1 if step < 1.6 else 2 if step < 4 else 4
        offset = self._turn @ np.full(2, (1 / fine - 1) / 2)
        pixels = cv2.warpAffine(
            picture,
            np.column_stack([self._turn / fine, self._origin + offset]),
            (side * fine, side * fine),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        self.pixels = scaled(np.asarray(pixels, np.uint8), 1 / fine)

    def in_picture(self, points: Points) -> Points:
        return np.asarray(points @ self._turn.T + self._origin)
