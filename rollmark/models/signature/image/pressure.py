"""Where a hand presses and where it eases off, as the changing boldness of its strokes shows.

A forger copies a signature's shape but not this rhythm. Boldness is only ever ranked within one
signature, so a broader or darker pen changes nothing.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.image.ink import Ink, levelled, spread_out
from rollmark.models.signature.image.places import COLUMNS, ROWS, SHIFT_COSTS, STEPS, Places

POINTS = 200
TILE_PX = 8  # points are picked tile by tile, which spreads them evenly along the strokes
REACH_PX = 4  # of the patch that gives a stroke's direction
DIRECTIONS = 8
TURN_COST = 0.15  # in cosine similarity, of matching a stroke with one at 45 degrees to it
RARE_SHARE = 0.025  # of the ink; a direction with less than this counts for less

_AROUND = np.indices((2 * REACH_PX + 1,) * 2).reshape(2, -1) - REACH_PX
_STEPS = _AROUND[1] + 1j * _AROUND[0]
# Squaring doubles each angle, so that a stroke has one direction whichever way the pen ran.
_DOUBLED = _STEPS**2 * np.exp(-(np.abs(_STEPS) ** 2) / 18)
_MOMENTS = np.column_stack([_DOUBLED.real, _DOUBLED.imag, np.abs(_DOUBLED)]).astype(np.float32)
_COMPASS = np.exp(-2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS).astype(np.complex64)

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Pressure:
    keys: Floats  # (POINTS, 52): the same point of two signatures has nearly the same key
    ranks: Floats  # (POINTS,) of boldness, with a mean of 0 and a deviation of 1
    directions: NDArray[np.complex64]  # (POINTS,) on the page, as doubled angles
    by_direction: Floats  # (DIRECTIONS,) the mean rank of the strokes that run each way

    @classmethod
    def of(cls, ink: Ink, boldness: NDArray[np.uint8], places: Places) -> Self:
        y, x = np.divmod(np.flatnonzero(ink.lines), ink.lines.shape[1])
        ranks, directions = _ranks(boldness), _directions(ink, x, y)
        nearness = np.exp(2 * (directions[:, None] * _COMPASS).real)
        by_direction = ranks @ nearness / (nearness.sum(axis=0) + np.e**2 * RARE_SHARE * len(x))

        level, slope = levelled(np.column_stack([x, y]).astype(np.float32)[:, None].repeat(2, 1))
        by_tile = np.lexsort((x, y, x // TILE_PX, y // TILE_PX))
        picked = by_tile[np.linspace(0, len(x) - 1, POINTS).astype(int)]
        cells = ((spread_out(level)[picked, 0] + 1) * (COLUMNS, ROWS) - 1) / 2
        turns = directions[picked] * np.exp(-2j * slope) * TURN_COST**0.5
        where = cells * np.sqrt(2 * SHIFT_COSTS[::-1])
        keys = np.column_stack([_described(places, cells), turns.real, turns.imag, where])
        return cls(
            keys.astype(np.float32), _ranks(boldness[picked]), directions[picked], by_direction
        )

    def distances(self, other: "Pressure") -> tuple[float, float, float]:
        """In boldness point by point, in boldness by direction, and in direction point by point."""
        products = self.keys @ other.keys.T
        ours, theirs = ((each.keys**2).sum(axis=1) / 2 for each in (self, other))
        forth, back = (products - theirs).argmax(axis=1), (products - ours[:, None]).argmax(axis=0)
        agreement = self.ranks @ other.ranks[forth] + self.ranks[back] @ other.ranks
        turns = [
            self.directions - other.directions[forth],
            self.directions[back] - other.directions,
        ]
        return (
            float(1 - agreement / (2 * POINTS)),
            float(np.linalg.norm(self.by_direction - other.by_direction)),
            float(np.abs(turns).mean()),
        )


def _ranks(boldness: NDArray[np.uint8]) -> Floats:
    """Equal values share a rank."""
    counts = np.bincount(boldness)
    ranks = (np.cumsum(counts) - counts / 2)[boldness]
    return np.asarray((ranks - ranks.mean()) / max(ranks.std(), 1), np.float32)


def _directions(ink: Ink, x: NDArray[np.intp], y: NDArray[np.intp]) -> NDArray[np.complex64]:
    """Of length 1 on a straight stroke, and less at a bend or a crossing."""
    padded = np.pad(ink.lines, REACH_PX)
    width = padded.shape[1]
    middles = (y + REACH_PX) * width + x + REACH_PX
    cos, sin, total = (padded.take(middles[:, None] + (width, 1) @ _AROUND) @ _MOMENTS).T
    return np.asarray((cos + 1j * sin) / (total + 1e-3), np.complex64)


def _described(places: Places, cells: Floats) -> Floats:
    """The network's descriptors between its places, at (column, row)."""
    grid = places.descriptors.reshape(ROWS, COLUMNS, -1) / np.float32(STEPS)
    across, down = cells.astype(np.float32).T[:, None].copy()
    (found,) = cv2.remap(grid, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(found / np.linalg.norm(found, axis=1, keepdims=True), np.float32)
