"""Pen strokes, and the ways a hand bends them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]  # (points, 2); y grows downward


@dataclass(frozen=True, slots=True)
class Scrawl:
    points: Points
    starts: NDArray[np.int64]  # where each stroke after the first begins

    @classmethod
    def of(cls, strokes: Sequence[ArrayLike]) -> Self:
        return cls(np.concatenate(strokes, dtype=float), np.cumsum([len(s) for s in strokes])[:-1])

    @classmethod
    def traced(cls, lines: NDArray[np.bool_]) -> Self:
        """From centre lines one pixel wide."""
        outlines, _ = cv2.findContours(lines.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        return cls.of([np.r_[line[::3, 0], line[:1, 0]] for line in outlines])

    @property
    def strokes(self) -> list[Points]:
        return np.split(self.points, self.starts)

    @property
    def size(self) -> Points:
        return np.maximum(np.ptp(self.points, axis=0), 1e-6)

    def __add__(self, other: "Scrawl") -> "Scrawl":
        starts = np.r_[self.starts, len(self.points), other.starts + len(self.points)]
        return Scrawl(np.r_[self.points, other.points], starts.astype(int))

    def moved(self, by: ArrayLike = 0, scale: ArrayLike = 1) -> "Scrawl":
        return Scrawl(self.points * scale + by, self.starts)

    def fitted(self, centre: ArrayLike, size: ArrayLike) -> "Scrawl":
        """Stretched to this size, with the bulk of its ink near this place."""
        middle = (self.points.min(axis=0) + self.size / 2 + self.points.mean(axis=0)) / 2
        return Scrawl((self.points - middle) * (size / self.size) + centre, self.starts)

    def turned(self, radians: float, lean: float = 0) -> "Scrawl":
        cos, sin = np.cos(radians), np.sin(radians)
        turn = np.array([[1, 0], [-lean, 1]]) @ [[cos, -sin], [sin, cos]]
        centre = self.points.mean(axis=0)
        return Scrawl((self.points - centre) @ turn + centre, self.starts)

    def wobbled(self, rng: np.random.Generator, share: float) -> "Scrawl":
        """Bent smoothly, by about this share of its height."""
        height = self.size[1]
        waves = np.sin(self.points @ rng.normal(0, 2.5 / height, (2, 3)) + rng.uniform(0, 7, 3))
        return self.moved(waves @ rng.normal(0, share * height, (3, 2)))


def curve(aims: ArrayLike) -> Points:
    """A smooth stroke that cuts the corners between these points. A repeated point stays sharp."""
    points = np.asarray(aims, float)
    for _ in range(2):
        cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
        points = np.r_[points[:1], cuts.reshape(-1, 2), points[-1:]]
    return points


def line(rng: np.random.Generator, start: ArrayLike, end: ArrayLike, bend: float = 0.02) -> Scrawl:
    """As straight as a hand draws it."""
    aims = np.linspace(start, end, 4)
    length = min(np.linalg.norm(aims[-1] - aims[0]), 40)
    return Scrawl.of([curve(aims + rng.normal(0, bend * length, (4, 2)))])
