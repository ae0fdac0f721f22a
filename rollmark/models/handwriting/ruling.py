"""Removes ruled lines, squares and margins, and keeps the strokes that cross them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.handwriting.tilt import alignment, best_turn, points_of
from rollmark.samples import Image

FAINTEST_RULE = 14  # of 255
BLOCKS = 20  # across the page; a rule is straight within one, and spans four or more
LEAST_BLOCKS = 4
LEAST_BLOCK_PX = 24
MOST_TILT_DEGREES = 30
FINER = 3  # rows for each pixel, or resampling would halve the darkness of a hairline


def without_rules(dark: Image) -> Image:
    across = _without_level_rules(dark)
    return _turned(_without_level_rules(_turned(across)))


def _turned(dark: Image) -> Image:
    return np.asarray(cv2.transpose(dark), np.uint8)


def _without_level_rules(dark: Image) -> Image:
    rules = _rules(dark)
    if rules is None:
        return dark
    tall = np.ones((3, 1), np.uint8)
    # A little more than the rule is taken off, or its ragged edges would pass for strokes.
    taken = cv2.addWeighted(rules, 0.85, cv2.dilate(rules, tall), 0.3, 0)
    ink = cv2.divide(cv2.subtract(dark, taken), np.maximum(cv2.bitwise_not(taken), 110), scale=255)
    gap_px = max(2, round(max(dark.shape) / 550)) * 2 + 1
    bridged = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((gap_px, 1), np.uint8))
    mended = cv2.min(cv2.min(bridged, dark), cv2.add(ink, taken))
    return np.asarray(cv2.min(cv2.max(ink, mended), dark), np.uint8)


def _rules(dark: Image) -> Image | None:
    """How dark the roughly level rules alone are. None if there are none."""
    height, width = dark.shape
    blocks = min(BLOCKS, width // LEAST_BLOCK_PX)
    warp = _straightening(dark) if blocks >= LEAST_BLOCKS else None
    if warp is None:
        return None
    corners = np.array([[(0, 0), (width, 0), (0, height), (width, height)]], np.float32)
    rows = cv2.perspectiveTransform(corners, warp)[0, :, 1]
    samples = 12  # in each block
    down = [0, FINER, -FINER * rows.min()]
    squeeze = np.array([[samples * blocks / width, 0, 0], down, [0, 0, 1]]) @ warp
    level = cv2.warpPerspective(dark, squeeze, (samples * blocks, int(FINER * np.ptp(rows)) + 1))
    ranked = np.sort(level.reshape(-1, blocks, samples), axis=2)
    unbroken, steady = ranked[..., 1].copy(), ranked[..., 4].copy()  # a line of type has gaps
    near = cv2.dilate(unbroken, np.ones((2 * FINER + 1, 1), np.uint8))
    run = np.ones((1, LEAST_BLOCKS), np.uint8)
    lasting = cv2.erode(near, run, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=0)
    lasting = cv2.dilate(lasting, run, anchor=(LEAST_BLOCKS - 1, 0))
    steady = cv2.min(steady, cv2.convertScaleAbs(lasting, alpha=1.35))
    if steady.max() < FAINTEST_RULE:
        return None
    # A rule's ends lie in blocks that it only partly fills.
    ends = cv2.dilate(steady, np.ones((1, 3), np.uint8))
    nearby = cv2.dilate(steady, np.ones((4 * FINER + 1, 1), np.uint8))
    steady = np.where(nearby < ends // 3, ends, steady)
    spread = cv2.resize(steady, level.shape[::-1])
    back = cv2.warpPerspective(
        spread, squeeze, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    return np.asarray(back, np.uint8)


def _straightening(dark: Image) -> NDArray[np.float64] | None:
    """The warp of heights that makes rules level, though perspective makes them converge."""
    ridges = cv2.morphologyEx(cv2.blur(dark, (5, 1)), cv2.MORPH_TOPHAT, np.ones((7, 1), np.uint8))
    points = points_of(ridges > FAINTEST_RULE, 3000)
    if len(points) < 100:
        return None
    height, width = dark.shape
    points -= np.array([width, height], np.float32) / 2
    tilts = np.arange(-MOST_TILT_DEGREES, MOST_TILT_DEGREES, 1.0)
    slope = float(np.tan(np.radians(best_turn(points, tilts, max(2, width / 150), 5)[0])))
    x, y = points.T
    span = max(height, width / 2)
    fan = 0.0  # how much the slope grows from the page's top to its bottom
    for step, reach in ((1e-2, 7), (3.5e-3, 3), (1.2e-3, 3), (4e-4, 2)):
        steps = step * np.arange(-reach, reach + 1, dtype=np.float32)
        slopes, fans = (grid.reshape(-1, 1) for grid in np.meshgrid(slope + steps, fan + 2 * steps))
        heights = (y - slopes * x) / (1 + fans * x / span)
        best = alignment(heights, max(1, step * width / 2), 5).argmax()
        slope, fan = float(slopes[best, 0]), float(fans[best, 0])
    lean = fan / span
    centre = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
    level = np.array([[1, 0, 0], [-slope, 1, 0], [lean, 0, 1]])
    return np.asarray(np.array([[1, 0, width / 2], [0, 1, 0], [0, 0, 1]]) @ level @ centre)
