"""From a picture of a page to the handwriting alone, level."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.handwriting.paper import darkness
from rollmark.models.handwriting.ruling import MOST_TILT_DEGREES, without_rules
from rollmark.models.handwriting.tilt import best_turn, points_of
from rollmark.models.handwriting.typeset import printed
from rollmark.samples import Image

FAINTEST_INK = 40  # of 255, against the paper; grain, creases and show-through stay below it
INK = 200  # what a stroke's usual darkness is brought to, whatever the pen
FAINT, SURE = round(0.3 * INK), round(0.6 * INK)  # a faint pixel counts where it joins a sure one
MOST_MARKS = 20_000  # a dense page has 4,000
LEAST_INK_PX = 150
SIDEWAYS_ALIGNMENT = 2.0  # how much better ink must line up down the page than across it


class TooLittleWritingError(SampleError):
    """A blank page, a page of print, or a few words."""

    def __init__(self) -> None:
        super().__init__(Message("too-little-writing"))


def handwriting_on(page: Image) -> tuple[Image, float]:
    """The handwriting's darkness, cropped, and how far to turn it anticlockwise to level it."""
    dark = without_rules(darkness(page))
    ink = _evened(dark)
    labels, boxes, keep = _marks(ink)
    tilt, sideways = _tilt(keep[labels], boxes[keep])
    if sideways:
        dark, ink, labels = np.rot90(dark).copy(), np.rot90(ink).copy(), np.rot90(labels).copy()
    keep[_print(dark, labels, keep)] = False
    strokes = keep[labels]
    if strokes.sum() < LEAST_INK_PX:
        raise TooLittleWritingError
    near = cv2.dilate(strokes.view(np.uint8), np.ones((3, 3), np.uint8))
    x, y, width, height = cv2.boundingRect(near)
    written = np.where(near, ink, 0)[y : y + height, x : x + width]
    ink = _evened(written)  # print may have been darker
    around = tilt + np.arange(-9, 9.1, 0.25)
    return ink, best_turn(points_of(strokes), around, _band_px(boxes[keep]), 15)[0]


def _print(dark: Image, labels: NDArray[np.int32], keep: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The marks that are print. A blurred photo runs letters together, but not their cores."""
    darkest = cv2.dilate(dark, np.ones((5, 5), np.uint8))
    cores = keep.take(labels) & (dark > cv2.convertScaleAbs(darkest, alpha=0.55))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(cores.view(np.uint8))
    found = np.r_[False, printed(dark, np.asarray(stats[1:, :4], np.int32))]
    return np.asarray(labels[found.take(parts)], np.int32)


def _evened(dark: Image) -> Image:
    level = max(FAINTEST_INK, cv2.threshold(dark, 0, 255, cv2.THRESH_OTSU)[0])
    inked = dark[dark > level]
    if len(inked) < LEAST_INK_PX:
        raise TooLittleWritingError
    return np.asarray(cv2.convertScaleAbs(dark, alpha=INK / np.percentile(inked, 65)), np.uint8)


def _marks(ink: Image) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
    """Each pixel's mark, each mark's box, and which marks could be writing."""
    faint = (ink > FAINT).view(np.uint8)
    count, found, stats, _ = cv2.connectedComponentsWithStats(faint)
    labels, boxes = np.asarray(found, np.int32), np.asarray(stats[:, :4], np.int32)
    keep = np.bincount(labels[ink > SURE], minlength=count) > 1
    if not keep.any():
        raise TooLittleWritingError
    if keep.sum() > MOST_MARKS:
        raise SampleError(Message("page-of-specks"))
    width, height, area = stats[:, 2:].T
    depth = cv2.distanceTransform(faint, cv2.DIST_L1, 3)
    breadth = np.bincount(labels[faint > 0], depth[faint > 0], count) / area.clip(1)
    large = keep & (area >= np.median(area[keep]))
    keep &= breadth < 2.2 * np.median(breadth[large])  # blots, punched holes, staples
    keep &= height < 12 * np.median(height[large])  # drawings, frames, the sheet's edge
    keep &= (width < 20 * height) & (height < 20 * width)  # underlining, scraps of rules
    if not keep.any():
        raise TooLittleWritingError
    return labels, boxes, keep


def _tilt(strokes: NDArray[np.bool_], boxes: NDArray[np.int32]) -> tuple[float, bool]:
    """The lines' rough slope, and whether that is with the page turned a quarter."""
    points = points_of(strokes, 3000)
    tilts = np.arange(-MOST_TILT_DEGREES, MOST_TILT_DEGREES + 1, 1.0)
    across, down = (best_turn(points, tilts + turn, _band_px(boxes), 15) for turn in (0, 90))
    if down[1] > SIDEWAYS_ALIGNMENT * across[1]:
        return down[0] - 90, True
    return across[0], False


def _band_px(boxes: NDArray[np.int32]) -> float:
    return max(1.0, float(np.percentile(boxes[:, 2:].min(axis=1), 75)) / 6)
