"""A hand's slants and curves, as counts of the angles that its strokes make.

A hinge is a point on a stroke's outline with a leg each way along it (after Bulacu and Schomaker).
The network sees a signature stretched to one shape, which hides these angles from it.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.image.ink import Ink

LEGS_PX = (6, 12, 24)
DIRECTIONS = 32
ZONE_SIGMAS = 1.1  # between the middles of neighbouring zones
# Blurs the directions into half as many, so that a slight turn changes the counts only slightly.
_APART = (np.arange(DIRECTIONS) - np.arange(0, DIRECTIONS, 2)[:, None]) % DIRECTIONS
_BLUR = np.exp(-(np.minimum(_APART, DIRECTIONS - _APART) ** 2) / 2.4)


def hinge_counts(ink: Ink, slope: float) -> NDArray[np.float32]:
    """Root shares of each pair of directions, by leg, in three zones across and three down."""
    bold = cv2.dilate(np.pad(ink.lines, 2).view(np.uint8), np.ones((2, 2), np.uint8))
    outlines, _ = cv2.findContours(bold, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    points = np.concatenate(outlines)[:, 0] @ (1, 1j) * np.exp(-1j * slope)
    points -= points.mean()
    sizes = np.array([len(outline) for outline in outlines])
    start, size = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes)
    along = np.arange(len(points)) - start
    zones = [
        np.maximum(0, 1 - np.abs(np.clip(axis / (axis.std() * ZONE_SIGMAS), -1, 1) - middle))
        for axis in (points.real, points.imag)
        for middle in (-1, 0, 1)
    ]

    def directions(leg: int) -> NDArray[np.int64]:
        turns = np.angle(points[start + (along + leg) % size] - points) / (2 * np.pi)
        return np.asarray(np.rint(turns * DIRECTIONS).astype(int) % DIRECTIONS)

    pairs = (directions(leg) * DIRECTIONS + directions(-leg) for leg in LEGS_PX)
    counts = np.array([np.bincount(pair, zone, DIRECTIONS**2) for pair in pairs for zone in zones])
    blurred = _BLUR @ counts.reshape(-1, DIRECTIONS, DIRECTIONS) @ _BLUR.T
    return np.asarray(np.sqrt(blurred.ravel() / len(points)), np.float32)
