"""Packs the ink into squares of texture, so that a network sees strokes and not layout."""

import cv2
import numpy as np

from rollmark.models.handwriting.encoder_input import SIDE_PX
from rollmark.models.handwriting.lines import Layout
from rollmark.models.handwriting.paper import zoomed
from rollmark.models.handwriting.writing import UNIT_PX, Writing
from rollmark.samples import Image

MOST_PATCHES = 4
ZOOM = 0.75
ROWS = 8
GAP_PX = 3


def texture_patches(writing: Writing, layout: Layout) -> list[Image]:
    """Black on white. The last is filled up from the start of the writing."""
    side = round(SIDE_PX / ZOOM)
    pitch = side // ROWS
    strip = _one_line(writing, layout)
    rows = strip.shape[1] / side
    count = int(np.clip(round(rows / ROWS + 0.2), 1, MOST_PATCHES))
    starts = np.arange(count * ROWS) * max(1, rows / (count * ROWS)) * side
    patches = []
    for theirs in starts.astype(int).reshape(count, ROWS):
        patch = np.zeros((side + len(strip), side), np.uint8)
        for row, start in enumerate(theirs):
            piece = strip.take(np.arange(start, start + side), axis=1, mode="wrap")
            patch[row * pitch : row * pitch + len(strip)] |= piece
        top = (len(strip) - pitch) // 2
        lines = patch[top : top + side].astype(np.float32)
        pen = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (5, 5), 0.9), alpha=600)
        patches.append(255 - zoomed(np.asarray(pen, np.uint8), SIDE_PX / side))
    return patches


def _one_line(writing: Writing, layout: Layout) -> Image:
    """All the lines end to end, straightened, with their spaces closed."""
    shifts = np.zeros((len(layout.boxes), 2), np.intp)
    end = 0
    for marks in layout.lines:
        left = layout.boxes[marks, 0]
        reach = np.maximum.accumulate(left + layout.boxes[marks, 2])
        closed = np.cumsum(np.r_[left[0], (left[1:] - reach[:-1] - GAP_PX).clip(0)])
        shifts[marks, 0] = end - closed
        end += reach[-1] - closed[-1] + GAP_PX
    height = 4 * UNIT_PX
    shifts[:, 1] = height // 2 - layout.centres[:, 1] - layout.rise
    y, x = np.divmod(np.flatnonzero(writing.centres), writing.centres.shape[1])
    x, y = (np.column_stack([x, y]) + shifts[layout.labels[y, x] - 1]).T
    strip = np.zeros((height, end), np.uint8)
    inside = (y >= 0) & (y < height)
    strip[y[inside], x[inside]] = 1
    return strip
