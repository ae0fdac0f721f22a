"""A page's handwriting, level, at one size, and reduced to the paths that the pen took."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.handwriting.cleaning import INK, TooLittleWritingError
from rollmark.models.handwriting.tilt import turned
from rollmark.models.signature.image.thinning import centre_lines
from rollmark.samples import Image

UNIT_PX = 20  # about the height of a small letter, once the writing is brought to size
SURVEY_STROKE_PX = 4  # the stroke width at which the size is measured
LEAST_LENGTH = 70  # of ink, in units: about one full line
LARGEST_AREA_PX = 9_000_000

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Paths:
    """A walk around every mark's centre line, so that each stroke is passed once each way."""

    xy: Floats  # (points, 2), smoothed, about a pixel apart
    first: NDArray[np.intp]  # (points,) where each point's walk starts
    count: NDArray[np.intp]  # (points,) how long that walk is

    @classmethod
    def around(cls, centres: NDArray[np.bool_]) -> "Paths":
        walks, _ = cv2.findContours(centres.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        counts = np.array([len(walk) for walk in walks])
        xy = np.concatenate(walks)[:, 0].astype(np.float32)
        rough = cls(xy, np.repeat(np.cumsum(counts) - counts, counts), np.repeat(counts, counts))
        before, after = rough.along(-1), rough.along(1)
        for _ in range(2):
            xy = np.divide(xy[before] + xy + xy[after], 3, dtype=np.float32)
        return cls(xy, rough.first, rough.count)

    def along(self, steps: int, at: NDArray[np.intp] | None = None) -> NDArray[np.intp]:
        """The points that lie `steps` further on than those `at` (by default, than all)."""
        at = np.arange(len(self.xy)) if at is None else at
        return np.asarray(self.first[at] + (at - self.first[at] + steps) % self.count[at], np.intp)

    def heading(self, back: int, on: int) -> Floats:
        """At each point, the angle of the chord between two nearby ones; y grows downward."""
        dx, dy = (self.xy[self.along(on)] - self.xy[self.along(back)]).T
        return np.asarray(np.arctan2(dy, dx))


@dataclass(frozen=True)
class Writing:
    ink: Image  # 0 is paper, `INK` a usual stroke

    @classmethod
    def of(cls, ink: Image, tilt_degrees: float) -> "Writing":
        survey_zoom = float(np.clip(SURVEY_STROKE_PX / _stroke_px(ink > INK // 2), 0.6, 1.5))
        unit_px = _unit_px(centre_lines(_strokes(turned(ink, tilt_degrees, survey_zoom))))
        zoom = min(UNIT_PX * survey_zoom / unit_px, (LARGEST_AREA_PX / ink.size) ** 0.5)
        level = turned(ink, tilt_degrees, zoom)
        x, y, width, height = cv2.boundingRect((level > INK // 4).view(np.uint8))
        writing = cls(np.pad(level[y : y + height, x : x + width], UNIT_PX))
        if writing.length < LEAST_LENGTH:
            raise TooLittleWritingError
        return writing

    @cached_property
    def centres(self) -> NDArray[np.bool_]:
        """The strokes, one pixel wide."""
        return centre_lines(_strokes(self.ink))[1:-1, 1:-1]

    @cached_property
    def length(self) -> float:
        """How much writing there is, in units of ink."""
        return np.count_nonzero(self.centres) / UNIT_PX

    @cached_property
    def paths(self) -> Paths:
        return Paths.around(self.centres)


def _strokes(ink: Image) -> NDArray[np.bool_]:
    """Sharpening first opens the loops that a broad pen or a blurred photo has filled."""
    sharp = cv2.addWeighted(ink, 3, cv2.GaussianBlur(ink, (9, 9), 1.8), -2, 0)
    return np.asarray(cv2.GaussianBlur(sharp, (3, 3), 0.6) > INK // 2)


def _stroke_px(strokes: NDArray[np.bool_]) -> float:
    edges = np.count_nonzero(strokes[1:] != strokes[:-1])
    edges += np.count_nonzero(strokes[:, 1:] != strokes[:, :-1])
    return max(1.0, 2.5 * int(np.count_nonzero(strokes)) / max(int(edges), 1))


def _unit_px(centres: NDArray[np.bool_]) -> float:
    """From the gaps between strokes and the heights of marks, which vary least with the text."""
    y, x = np.divmod(np.flatnonzero(centres), centres.shape[1])
    gaps = np.diff(x)[np.diff(y) == 0]
    gaps = gaps[gaps > 3]
    if len(gaps) < LEAST_LENGTH:
        raise TooLittleWritingError
    gap = np.percentile(gaps, 35)
    for _ in range(8):  # the mean of those that are not spaces between words
        gap = np.average(gaps, weights=np.exp(-((gaps / (2.5 * gap)) ** 2)))
    stats = cv2.connectedComponentsWithStats(centres.view(np.uint8))[2][1:]
    heights, lengths = stats[np.argsort(stats[:, 3]), 3:].T
    weights = np.sqrt(heights * lengths)
    rank = (np.cumsum(weights) - weights / 2) / weights.sum()
    middling = np.exp(-(((rank - 0.5) / 0.25) ** 2))
    height = np.exp(np.average(np.log(heights), weights=middling))
    return float(gap**0.65 * height**0.35)
