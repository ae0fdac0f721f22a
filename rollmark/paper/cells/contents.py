"""What each cell of a table holds, by a small network that also sees the cell's neighbours."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.weights import SHIPPED, shared_network
from rollmark.samples import Image

NETWORK = SHIPPED / "sheet-cells.onnx"
CELL = (32, 112)  # height and width that every cell is stretched to
MARGIN = 24  # of its surroundings, on each side
VIEW = (CELL[0] + 2 * MARGIN, CELL[1] + 2 * MARGIN)
BATCH = 16
USUAL_INK, FAINTEST_INK = 180, 60  # of 255
# A wrong "signed" marks an absent student, so it needs more than a majority.
SIGNED_CHANCE = 0.75
UNSIGNED_CHANCE = 0.6
# Where this much of a column is plain writing, or a roll call's "P", that is how it is kept.
CUSTOM_SHARE = 0.2

State = Literal["signed", "blank", "absent-mark", "unsure"]
Chances = NDArray[np.float32]  # (..., one for each `Content`), summing to one


class Content(IntEnum):
    BLANK = 0  # nothing of its own, whatever spills into it or shows through
    SIGNATURE = 1
    ABSENCE = 2
    STRUCK = 3
    WRITING = 4
    PRINT = 5
    TICK = 6  # a tick, or a printed box to put one in
    PRESENT = 7  # the "P" of a roll call


MARKS = [Content.SIGNATURE, Content.ABSENCE, Content.PRESENT]  # of who came and who did not


def evened(dark: Image) -> Image:
    """A table's darkness with its strongest ink at a usual level, however hazy the photo."""
    strongest = max(float(np.percentile(dark[::3, ::3], 99.5)), FAINTEST_INK)
    return np.asarray(cv2.convertScaleAbs(dark, alpha=USUAL_INK / strongest), np.uint8)


def views(dark: Image, left: int, right: int, ys: Sequence[int]) -> Image:
    """(rows, *VIEW, 3): the network's input for each cell of one column."""
    reach = round((right - left) * MARGIN / CELL[1])
    strip = _padded(dark, left - reach, right + reach, axis=1)
    strip = _resized(strip, len(strip), VIEW[1])
    cells = []
    for top, bottom in pairwise(ys):
        reach = round((bottom - top) * MARGIN / CELL[0])
        cells.append(_resized(_padded(strip, top - reach, bottom + reach, axis=0), *VIEW))
    return np.stack(cells)


def contents(dark: Image, xs: Sequence[int], ys: Sequence[int]) -> Chances:
    """(rows, columns, contents) for the cells between these rules."""
    dark, columns = evened(dark), []
    for left, right in pairwise(xs):
        column = views(dark, left, right, ys)
        batches = (column[n : n + BATCH].astype(np.float32) for n in range(0, len(column), BATCH))
        columns.append(
            np.concatenate([shared_network(NETWORK).run(None, {"views": b})[0] for b in batches])
        )
    return np.stack(columns, axis=1)


def states(column: Chances) -> list[State]:
    """The reading of each cell of one signature column."""
    counts = column.sum(axis=0)
    signing = [Content.SIGNATURE] + [
        kind
        for kind in (Content.WRITING, Content.PRESENT)
        if counts[kind] > max(1.5, CUSTOM_SHARE * (counts[kind] + counts[Content.SIGNATURE]))
    ]
    return [_state(cell, signing) for cell in column]


def _state(cell: Chances, signing: list[Content]) -> State:
    if cell[signing].sum() > SIGNED_CHANCE:
        return "signed"
    if cell[Content.BLANK] + cell[Content.ABSENCE] > UNSIGNED_CHANCE:
        return "blank" if cell[Content.BLANK] > cell[Content.ABSENCE] else "absent-mark"
    return "unsure"


def _padded(picture: Image, start: int, end: int, axis: int) -> Image:
    size = picture.shape[axis]
    span = slice(max(start, 0), min(end, size))
    before, after = max(-start, 0), max(end - size, 0)
    borders = [(0, 0)] * picture.ndim
    borders[axis] = before, after
    inside = picture[:, span] if axis else picture[span]
    return np.pad(inside, borders) if before or after else inside


def _resized(picture: Image, height: int, width: int) -> Image:
    shrinking = height * width < picture.shape[0] * picture.shape[1]
    how = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (width, height), interpolation=how), np.uint8)
