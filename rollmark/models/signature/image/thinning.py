"""Guo and Hall's thinning. It visits ink pixels only, which is several times OpenCV's speed."""

import numpy as np
from numpy.typing import NDArray

# Clockwise from the north, as (row, column) steps.
RING = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
BITS = (1 << np.arange(8, dtype=np.uint8))[:, None]


def _removable() -> NDArray[np.bool_]:
    """For each of the two passes and each pattern of neighbours, whether the pixel may go."""
    ring = (np.arange(256) & BITS) > 0
    n, ne, e, se, s, sw, w, nw = ring
    sides, corners = ring[::2], ring[1::2]
    crossings = (~sides & (corners | np.roll(sides, -1, axis=0))).sum(axis=0)
    neighbours = np.minimum(
        (sides | corners).sum(axis=0), (sides | np.roll(corners, 1, axis=0)).sum(axis=0)
    )
    simple = (crossings == 1) & (neighbours >= 2) & (neighbours <= 3)
    return np.stack([simple & ~((s | sw | ~nw) & w), simple & ~((n | ne | ~se) & e)])


REMOVABLE = _removable()


def centre_lines(strokes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The strokes worn down to one pixel, with a margin of one pixel added."""
    lines = np.ascontiguousarray(np.pad(strokes, 1))
    pixels = lines.reshape(-1)
    around = (RING @ [lines.shape[1], 1])[:, None]
    left = np.flatnonzero(pixels)
    before = None
    while before != len(left):
        before = len(left)
        for removable in REMOVABLE:
            patterns = (pixels.take(left + around).view(np.uint8) * BITS).sum(
                axis=0, dtype=np.uint8
            )
            going = removable.take(patterns)
            pixels[left[going]] = False
            left = left[~going]
    return lines
