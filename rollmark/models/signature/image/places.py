"""Compares two signatures place by place, letting each place shift a little."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.image.ink import CANVAS

CELL_PX = 8
STEPS = 127
ROWS, COLUMNS = CANVAS[0] // CELL_PX, CANVAS[1] // CELL_PX
CENTRES = np.indices((ROWS, COLUMNS), np.float32).reshape(2, -1).T  # (places, row and column)
# What a match loses, in cosine similarity, for lying elsewhere on the canvas.
SHIFT_COSTS = np.array([0.01, 0.004], np.float32)  # for each squared row and column
SHIFT_COST = ((CENTRES[:, None] - CENTRES) ** 2) @ SHIFT_COSTS


def ink_shares(canvas: NDArray[np.float32]) -> NDArray[np.float32]:
    """How much each place counts: its share of the ink, with crowded places damped."""
    amounts = np.sqrt(canvas.reshape(ROWS, CELL_PX, COLUMNS, CELL_PX).sum(axis=(1, 3))).ravel()
    return np.asarray(amounts / amounts.sum(), np.float32)


@dataclass(frozen=True, slots=True)
class Places:
    descriptors: NDArray[np.int8]  # (places, 48): unit vectors times `STEPS`
    shares: NDArray[np.float32]  # (places,), summing to one

    @classmethod
    def of(cls, unit_vectors: NDArray[np.float32], shares: NDArray[np.float32]) -> Self:
        return cls(np.rint(unit_vectors * STEPS).astype(np.int8), shares)


def place_distances(
    probe: Places, references: Sequence[Places]
) -> tuple[NDArray[np.float64], float]:
    """The distance to each reference, and to a patchwork of the best places of all of them."""
    ours = probe.descriptors.astype(np.float32) / STEPS**2
    forth, back = [], []
    for reference in references:
        likeness = ours @ reference.descriptors.astype(np.float32).T
        likeness -= SHIFT_COST
        forth.append(likeness.max(axis=1))
        back.append(likeness.max(axis=0) @ reference.shares)
    each = 1 - (np.array(forth) @ probe.shares + np.array(back, float)) / 2
    return each, float(1 - np.max(forth, axis=0) @ probe.shares)
