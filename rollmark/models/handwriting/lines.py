"""Groups the marks on a page into lines of writing, which may curve."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from rollmark.models.handwriting.writing import UNIT_PX, Floats, Writing

STEP_PX = 4  # lines are sought at a quarter of the size
SHORTEST_LINE = 5  # in units


@dataclass(frozen=True, slots=True)
class Layout:
    """A mark is a connected piece of ink: a letter, a joined-up word or a dot."""

    labels: NDArray[np.int32]  # (height, width), 0 for paper and otherwise 1 + the mark
    boxes: NDArray[np.int32]  # (marks, 4) as x, y, width, height
    lengths: NDArray[np.int32]  # (marks,) in pixels
    centres: Floats  # (marks, 2)
    rise: Floats  # (marks,) how far the centre is above the middle of its line
    lines: list[NDArray[np.intp]]  # from the top, each with its marks from the left


def lay_out(writing: Writing) -> Layout:
    _, labels, stats, centres = cv2.connectedComponentsWithStats(writing.centres.astype(np.uint8))
    stats, centres = np.asarray(stats[1:], np.int32), centres[1:].astype(np.float32)
    spines, line_of = _spines(writing)
    # Height counts treble, so that a word goes to the line it continues and not the one below.
    nearest = KDTree(spines * (1, 3)).query(centres * (1, 3), p=1)[1]
    found = [np.flatnonzero(line_of[nearest] == line) for line in np.unique(line_of[nearest])]
    found.sort(key=lambda marks: float(centres[marks, 1].mean()))
    lines = [marks[np.argsort(stats[marks, 0], kind="stable")] for marks in found]
    rise = spines[nearest, 1] - centres[:, 1]
    return Layout(np.asarray(labels, np.int32), stats[:, :4], stats[:, 4], centres, rise, lines)


def _spines(writing: Writing) -> tuple[Floats, NDArray[np.intp]]:
    """Points along the crests of the smeared ink, and the line of each."""
    height, width = writing.centres.shape
    size = (width // STEP_PX, height // STEP_PX)
    whole = writing.centres[: size[1] * STEP_PX, : size[0] * STEP_PX].astype(np.float32)
    small = cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
    unit = UNIT_PX / STEP_PX
    smeared = cv2.GaussianBlur(small, (0, 0), sigmaX=3.5 * unit, sigmaY=0.5 * unit)
    highest = cv2.dilate(smeared, np.ones((round(2 * unit) | 1, 1), np.uint8))
    crests = (smeared == highest) & (smeared > 0.25 * np.median(smeared[small > 0]))
    joined = cv2.dilate(crests.view(np.uint8), np.ones((3, round(8 * unit) | 1), np.uint8))
    lines = np.asarray(cv2.connectedComponents(joined)[1], np.int32)
    y, x = np.nonzero(crests)
    widths = np.bincount(lines[y, x])
    kept = (widths[lines[y, x]] >= min(SHORTEST_LINE * unit, widths.max())) & (x % 3 == 0)
    y, x = y[kept], x[kept]
    spines = (np.column_stack([x, y]).astype(np.float32) + 0.5) * STEP_PX
    return np.asarray(spines, np.float32), lines[y, x].astype(np.intp)
