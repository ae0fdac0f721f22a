"""Tells printed text from handwriting: type repeats its shapes exactly, on exact levels."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from rollmark.samples import Image

LEAST_LETTERS = 7
TWIN_CORRELATION = 0.88
# Share of a line's letters with a twin, plus share on its levels. In a sample of the training
# pages, handwriting's lines stayed below 0.8 and simulated questions above 1.1.
PRINT_REGULARITY = 0.97
GLYPH_PX = 12
LEAST_HEIGHT_PX = 5

Boxes = NDArray[np.int32]  # (marks, 4) as x, y, width, height


def printed(dark: Image, boxes: Boxes) -> NDArray[np.bool_]:
    """Which marks of a roughly level page are print, dots and commas among the letters included."""
    found = np.zeros(len(boxes), bool)
    x, y = (boxes[:, :2] + boxes[:, 2:] / 2).T
    for line, regularity in _regularities(dark, boxes):
        if regularity > PRINT_REGULARITY:
            size = np.median(boxes[line, 3])
            middle = np.polyval(np.polyfit(x[line], y[line], 1), x)
            beside = (x > x[line].min() - 6 * size) & (x < x[line].max() + 6 * size)
            found |= beside & (np.abs(y - middle) < size) & (boxes[:, 3] < 2.2 * size)
    return found


def _regularities(dark: Image, boxes: Boxes) -> Iterator[tuple[NDArray[np.intp], float]]:
    """Each line's letters, and how regular they are, from 0 to 2."""
    letters = np.flatnonzero(boxes[:, 3] >= LEAST_HEIGHT_PX)
    if len(letters) < LEAST_LETTERS:
        return
    twinned = _twinned(dark, boxes[letters])
    lines = _lines(boxes[letters])
    for line in np.flatnonzero(np.bincount(lines) >= LEAST_LETTERS):
        inside = lines == line
        if np.ptp(boxes[letters[inside], 0]):
            doubt = 1 - 0.6 / inside.sum() ** 0.5  # a few letters may be regular by chance
            regularity = twinned[inside].mean() + _levelness(boxes[letters[inside]])
            yield letters[inside], float(doubt * regularity)


def _lines(boxes: Boxes) -> NDArray[np.intp]:
    """Numbers the runs of marks of like height that stand side by side."""
    left, top, width, height = boxes.T
    middle = top + height / 2
    ends, starts = (np.column_stack([x, 2 * middle]) for x in (left + width, left))
    after = KDTree(starts).query(ends, k=4)[1]
    lower, higher = (pick(height[:, None], height[after]) for pick in (np.minimum, np.maximum))
    gap = left[after] - (left + width)[:, None]
    level = np.abs(middle[after] - middle[:, None]) < 0.5 * higher
    mark, nth = np.nonzero(level & (higher < 2.1 * lower) & (gap < 1.5 * higher))
    links = coo_array((np.ones(len(mark)), (mark, after[mark, nth])), (len(boxes),) * 2)
    return np.asarray(connected_components(links, directed=False)[1], np.intp)


def _twinned(dark: Image, boxes: Boxes) -> NDArray[np.bool_]:
    """Whether another mark has the same size and shape."""
    size = (GLYPH_PX, GLYPH_PX)
    crops = (dark[y : y + h, x : x + w] for x, y, w, h in boxes.tolist())
    glyphs = np.array([cv2.resize(crop, size).ravel() for crop in crops], np.float32)
    glyphs -= glyphs.mean(axis=1, keepdims=True)
    glyphs /= np.linalg.norm(glyphs, axis=1, keepdims=True) + 1e-6
    twinned = np.zeros(len(boxes), bool)
    for height in np.unique(boxes[:, 3]):
        these = np.flatnonzero(boxes[:, 3] == height)
        those = np.flatnonzero(np.abs(boxes[:, 3] - height) <= 1)
        alike = glyphs[these] @ glyphs[those].T > TWIN_CORRELATION
        alike &= (np.abs(boxes[these, 2, None] - boxes[those, 2]) <= 1) & (these[:, None] != those)
        twinned[these] = alike.any(axis=1)
    return twinned


def _levelness(boxes: Boxes) -> float:
    """The share of marks that stand on one straight line and reach one of two heights."""
    left, top, width, height = boxes.T
    x = left + width / 2
    slack = 0.6 + 0.025 * np.median(height)
    around = np.polyfit(x, top + height, 1)[0]
    slopes = around + np.linspace(-0.6, 0.6, 21) * np.median(height) / np.ptp(x)
    feet = top + height - slopes[:, None] * x
    off = np.abs(feet - np.median(feet, axis=1, keepdims=True))
    standing = off[np.minimum(off, 2 * slack).sum(axis=1).argmin()] <= slack
    counts = np.bincount(height[standing], minlength=2)
    reached = 0
    for _ in range(2):
        commonest = int((counts[:-1] + counts[1:]).argmax())
        reached += counts[commonest : commonest + 2].sum()
        counts[commonest : commonest + 2] = 0
    return reached / len(boxes)
