"""Evidence of ruled lines. Each function looks for level ones; transposing finds the upright."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.paper.table.darkness import bare_paper, darkness
from rollmark.samples import Image

Mask = NDArray[np.bool_]

# Lengths are in pixels of a page that is about 2,000 long, and levels are of 255.
RUN_PX = 25  # longer than a printed letter, and short enough to follow a sloping rule
THICKEST_PX = 13
FAINTEST = 7  # paper grain stays below this, once it has to hold for a whole run
OUTSIDE = 255  # the level of whatever lies beyond the photo; nothing in it is so bright
STRIDE = 4  # along a line, only every so many pixels need looking at
SHADE_STEP = 4  # where a shaded row ends, if no line is drawn there


class Pieces:
    """Level lines, lengthened a little so that rules meet although a corner is faint."""

    def __init__(self, strength: Image, lengthened_px: int = 4) -> None:
        lines = strength[:, ::STRIDE][runs(strength, RUN_PX)[:, ::STRIDE]]
        level = max(FAINTEST, 0.15 * np.percentile(lines, 70)) if lines.size else FAINTEST
        self._marked = widened(
            runs(strength, RUN_PX, level).view(np.uint8), 1, 2 * lengthened_px + 1
        )
        # The labels and boxes are of every STRIDE-th column.
        self._labels, self.boxes = islands(np.ascontiguousarray(self._marked[:, ::STRIDE]))
        self.long: Mask = self.boxes[:, cv2.CC_STAT_WIDTH] * STRIDE >= 3 * RUN_PX + 9

    @cached_property
    def long_lines(self) -> Image:
        return self.drawn(self.long)

    def drawn(self, chosen: Mask) -> Image:
        """1 on the chosen pieces, and 0 elsewhere."""
        marks = np.r_[False, chosen[1:]].view(np.uint8).take(self._labels)
        kept = cv2.resize(marks, self._marked.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return np.asarray(self._marked & widened(np.asarray(kept, np.uint8), 1, STRIDE + 1))


@dataclass(frozen=True)
class RuledLines:
    across: Image  # (height, width): how dark a level line through each pixel is
    down: Image  # (width, height): the same for upright lines, transposed
    paper: Image

    @classmethod
    def of(cls, grey: Image, runs_px: tuple[int, int] = (RUN_PX, RUN_PX)) -> Self:
        """Of the lines that hold for at least these lengths, across and down."""
        across_px, down_px = runs_px
        paper = bare_paper(grey)
        dark = darkness(grey, paper)
        across = _level(dark, paper, across_px)
        return cls(across, _level(transposed(dark), transposed(paper), down_px), paper)

    @cached_property
    def level_pieces(self) -> Pieces:
        return Pieces(self.across)

    @cached_property
    def upright_pieces(self) -> Pieces:
        return Pieces(self.down)


def transposed(picture: Image) -> Image:
    return np.asarray(cv2.transpose(picture), np.uint8)


def brush(height: int, width: int) -> Image:
    return np.ones((height, width), np.uint8)


def widened(picture: Image, height: int, width: int) -> Image:
    return np.asarray(cv2.dilate(picture, brush(height, width)), np.uint8)


def islands(marked: Image, connectivity: int = 8) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each pixel's island, 0 if unmarked, and each island's x, y, width, height and area."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(marked, connectivity=connectivity)
    return np.asarray(labels, np.int32), np.asarray(boxes, np.int32)


def runs(strength: Image, length: int, level: float = FAINTEST) -> Mask:
    """Where a line holds for this length, though it may drift by a pixel or two."""
    thick = cv2.dilate((strength >= level).view(np.uint8), brush(3, 1))
    return np.asarray(cv2.morphologyEx(thick, cv2.MORPH_OPEN, brush(1, length)), np.uint8).view(
        bool
    )


def _level(dark: Image, paper: Image, run_px: int) -> Image:
    # An opening keeps a rule whole where a signature crosses it, which an edge filter does not.
    long = cv2.morphologyEx(cv2.blur(dark, (3, 3)), cv2.MORPH_OPEN, brush(1, run_px))
    thin = cv2.morphologyEx(long, cv2.MORPH_TOPHAT, brush(THICKEST_PX, 1))
    step = cv2.divide(cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, brush(5, 1)), paper, scale=255)
    step[cv2.dilate(paper, brush(9, 1)) == OUTSIDE] = 0
    step = cv2.morphologyEx(step, cv2.MORPH_OPEN, brush(1, 2 * RUN_PX + 1))
    step = cv2.morphologyEx(step, cv2.MORPH_TOPHAT, brush(THICKEST_PX, 1))
    return np.maximum(thin, cv2.subtract(step, np.full_like(step, SHADE_STEP)), dtype=np.uint8)
