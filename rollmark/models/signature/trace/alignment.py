"""Time warping: which moment of a reference answers each moment of a probe.

It is written in NumPy because dtaidistance has no compiled wheel for a Raspberry Pi. The tests
hold it to dtaidistance's answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.trace.motion import Floats

FLOOR = 0.01  # keeps the logarithm of a perfect match finite

Singles = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Alignment:
    distance: Floats  # (networks,) log of the mean squared distance along the path
    frames: NDArray[np.intp]  # (networks, the probe's frames): frames of the reference


def align(probe: Singles, references: Sequence[Singles]) -> list[Alignment]:
    """Each is (networks, frames, dimensions), and each network finds its own paths."""
    if not references:
        return []
    networks, count, dimensions = probe.shape
    lengths = np.array([reference.shape[1] for reference in references])
    # With two more columns a squared distance is a dot product, and so is a running sum of them.
    theirs = np.zeros((len(references), networks, 1 + lengths.max(), dimensions + 2), np.float32)
    for place, reference in zip(theirs, references, strict=True):
        squares = (reference**2).sum(axis=2, keepdims=True)
        place[:, 1 : 1 + reference.shape[1]] = np.dstack([reference, squares, squares * 0 + 1])
    squares = (probe**2).sum(axis=2, keepdims=True)
    ours = np.dstack([-2 * probe, squares * 0 + 1, squares])
    sums = (ours @ theirs.cumsum(axis=2).mT).reshape(len(references) * networks, count, -1)
    totals, frames = _cheapest_paths(sums.swapaxes(0, 1), np.repeat(lengths - 1, networks))
    means = totals.reshape(-1, networks) / (count + lengths[:, None])
    return list(map(Alignment, np.log(means + FLOOR), frames.T.reshape(-1, networks, count)))


def _cheapest_paths(sums: Singles, ends: NDArray[np.intp]) -> tuple[Singles, NDArray[np.intp]]:
    """From each table's first corner to its last row's column in `ends`.

    `sums` is (rows, tables, 1 + columns): each row's running cost, from zero. Returns each path's
    cost, and the middle of the columns that it visits in each row.
    """
    rows, tables, columns = sums[..., 1:].shape
    best = np.full((rows + 1, tables, columns + 1), np.inf, np.float32)
    best[0, :, 0] = 0
    # A path enters a row at some column and runs along it. Less the row's running cost, the
    # cheapest entry so far is a running minimum, so a whole row takes a few array operations.
    cheapest = np.empty((rows, tables, columns), np.float32)
    steps = cheapest, best[:-1, :, 1:], best[:-1, :, :-1], sums[..., :-1], sums[..., 1:]
    for entry, above, diagonal, before, after, below in zip(*steps, best[1:, :, 1:], strict=True):
        np.fmin.accumulate(np.minimum(above, diagonal) - before, axis=1, out=entry)
        np.add(entry, after, out=below)
    slanted = best[..., :-1] <= best[..., 1:]
    table, last = np.arange(tables), ends
    spans = np.empty((rows, tables), np.intp)
    for row in reversed(range(rows)):
        first = (cheapest[row] <= cheapest[row, table, last, None]).argmax(axis=1)
        spans[row] = first + last
        last = first - slanted[row, table, first]
    return best[-1, table, ends + 1], np.rint(spans / 2).astype(np.intp)
