"""Habits of a hand that a person can check by eye, measured on each stretch of a line.

Lengths are in units of the writing's own size, since a photo does not show its size on paper.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.handwriting.cleaning import INK
from rollmark.models.handwriting.lines import Layout
from rollmark.models.handwriting.writing import UNIT_PX, Floats, Writing

STRETCH_LENGTH = 45  # of ink, in units: three or four words
WORD_GAP = 0.55  # in units; a narrower gap is taken to be within a word

TRAITS = (
    "slant",
    "slant spread",
    "word spacing",
    "letter spacing",
    "baseline",
    "letter height",
    "reach up",
    "reach down",
    "stroke width",
    "pen lifts",
    "loops",
    "roundness",
    "level strokes",
    "rise of strokes",
)


@dataclass(frozen=True, slots=True)
class Stretch:
    """A few words of one line: where things were measured, and what came of it."""

    xy: Floats  # (points, 2) along the strokes
    middle: Floats  # the slope and offset of the line through the middle of the letters
    zones: Floats  # heights above that line of descenders, baseline, small letters and ascenders
    spaces: NDArray[np.int32]  # (spaces, 2) where each space between words starts and ends
    feet: Floats  # (feet, 2) where strokes turn on the baseline
    loops: Floats  # (loops, 2)
    lifts: Floats  # (marks, 2) where each separate piece of ink starts
    curves: Floats  # (points, 2) where the stroke bends smoothly
    levels: Floats  # (points, 2) where it runs along the line
    values: Floats  # in the order of `TRAITS`


def stretches(writing: Writing, layout: Layout) -> list[Stretch]:
    paths = writing.paths
    x, y = np.rint(paths.xy).astype(np.intp).T
    starts = np.unique(paths.first)
    # Smoothing moves points off their stroke, so each walk finds its mark by a near pixel.
    mark_of = cv2.dilate(layout.labels.astype(np.float32), np.ones((3, 3), np.uint8))[y, x] - 1
    mark_of = mark_of.astype(np.intp)
    heading = paths.heading(-4, 4)
    bend = heading[paths.along(3)] - heading[paths.along(-3)]
    turn = np.abs((bend + np.pi) % (2 * np.pi) - np.pi)
    curved, flat = (turn > 0.25) & (turn < 1.2), np.abs(np.sin(heading + 0.15)) < 0.35
    height = paths.xy[:, 1]
    lowest = (height > height[paths.along(-1)]) & (height >= height[paths.along(1)])
    lowest &= (height > height[paths.along(-6)] + 1) & (height > height[paths.along(6)] + 1)
    after = paths.xy[paths.along(1)]
    areas = np.add.reduceat(paths.xy[:, 0] * after[:, 1] - after[:, 0] * paths.xy[:, 1], starts)
    holes = areas > 2 * (UNIT_PX / 8) ** 2  # the walk inside a loop runs the other way round
    loops = (np.add.reduceat(paths.xy, starts) / paths.count[starts, None])[holes]
    width = cv2.blur((writing.ink > INK // 2).astype(np.float32), (9, 9))[y, x] * 9 / UNIT_PX

    found = []
    for marks in _runs(layout):
        chosen = np.zeros(len(layout.boxes) + 1, bool)
        chosen[marks] = True
        at = np.flatnonzero(chosen[mark_of])
        xy = paths.xy[at]
        middle = _middle(xy)
        above = middle[0] * xy[:, 0] + middle[1] - xy[:, 1]
        zones = np.percentile(above, [2, 15, 85, 98]).astype(np.float32)
        standing = lowest[at] & (above < 0) & (above > zones[1] - 0.4 * UNIT_PX)
        boxes = layout.boxes[marks]
        reach = np.maximum.accumulate(boxes[:, 0] + boxes[:, 2])
        gaps = np.column_stack([reach[:-1], boxes[1:, 0]])
        widths = np.diff(gaps)[:, 0] / UNIT_PX
        wide = widths > WORD_GAP
        theirs = loops[chosen[mark_of[starts[holes]]]].astype(np.float32)
        pieces = boxes[layout.lengths[marks] > UNIT_PX / 2]
        length = layout.lengths[marks].sum() / UNIT_PX
        slant, spread, _ = _lean(heading[at[::3]], np.pi / 2)
        rise, _, level = _lean(heading[at[::3]], -0.15, reach=0.4)
        values = [
            slant,
            spread,
            np.average(np.r_[widths[wide].clip(max=4), WORD_GAP], weights=[*wide[wide], 0.2]),
            ((reach[-1] - boxes[0, 0]) / UNIT_PX - widths[wide].sum()) / length,
            np.std(above[standing]) / UNIT_PX if standing.any() else 0,
            (zones[2] - zones[1]) / UNIT_PX,
            (zones[3] - zones[2]) / UNIT_PX,
            (zones[1] - zones[0]) / UNIT_PX,
            np.median(width[at]),
            len(pieces) / length,
            len(theirs) / length,
            curved[at].mean(),
            level,
            -rise + np.degrees(0.15),
        ]
        lifts = (pieces[:, :2] + pieces[:, 2:] * (0, 0.5)).astype(np.float32)
        places = gaps[wide], xy[standing], theirs, lifts, xy[curved[at]], xy[flat[at]]
        found.append(Stretch(xy, middle, zones, *places, np.array(values, np.float32)))
    return found


def _runs(layout: Layout) -> Iterator[NDArray[np.intp]]:
    """Each line's marks, cut into runs of about equal ink. A scrap of a line is left out."""
    inks = [np.cumsum(layout.lengths[marks]) / UNIT_PX for marks in layout.lines]
    least = min(STRETCH_LENGTH / 2, max(ink[-1] for ink in inks))
    for marks, ink in zip(layout.lines, inks, strict=True):
        if ink[-1] >= least:
            count = max(1, round(ink[-1] / STRETCH_LENGTH))
            cuts = np.searchsorted(ink, ink[-1] * np.arange(1, count) / count) + 1
            runs = np.split(marks, cuts)
            yield from (run for run in runs if layout.lengths[run].sum() > least * UNIT_PX / 4)


def _middle(xy: Floats) -> Floats:
    """A straight line through the small letters, which ascenders and descenders pull little."""
    x, y = xy[::3].T
    slope, weights = 0.0, np.ones_like(x)
    for _ in range(3):
        across = weights * (x - weights @ x / weights.sum())
        slope = float(np.clip(across @ y / (across @ x + 1), -0.2, 0.2))
        level = y - slope * x
        weights = 1 / (np.abs(level - level.mean()) + UNIT_PX / 4)
    return np.array([slope, np.median(y - slope * x)], np.float32)


def _lean(heading: Floats, around: float, reach: float = 0.6) -> tuple[float, float, float]:
    """Of the strokes near a direction: degrees clockwise from it, their spread, and their share."""
    lean = 0.0
    for _ in range(2):
        off = (heading - around - lean + np.pi / 2) % np.pi - np.pi / 2
        weights = np.exp(-((off / reach) ** 2)) + 1e-9
        lean += float(np.average(off, weights=weights))
    spread = np.sqrt(np.average(off**2, weights=weights))
    return float(np.degrees(lean)), float(np.degrees(spread)), float(weights.mean())
