"""Time warping that a gradient can pass through, along each pair's cheapest path."""

from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Singles = NDArray[np.float32]


class WarpedCosts(torch.autograd.Function):
    """Each pair's summed squared distance. Trace n is `lengths[n]` unit vectors at `starts[n]`."""

    @staticmethod
    def forward(
        context: Any, vectors: torch.Tensor, starts: Indices, lengths: Indices, pairs: Indices
    ) -> torch.Tensor:
        context.vectors = vectors.detach().numpy()
        costs, context.cells = _cheapest_paths(context.vectors, starts, lengths, pairs)
        return torch.from_numpy(costs)

    @staticmethod
    def backward(context: Any, by_pair: torch.Tensor) -> tuple[torch.Tensor, None, None, None]:
        gradient = _gradient(context.vectors, context.cells, by_pair.contiguous().numpy())
        return torch.from_numpy(gradient), None, None, None


@numba.njit(fastmath=True)
def _cheapest_paths(
    vectors: Singles, starts: Indices, lengths: Indices, pairs: Indices
) -> tuple[Singles, Indices]:
    """The costs, and the paths' cells as two rows of `vectors` and the number of their pair."""
    costs = np.empty(len(pairs), np.float32)
    cells = np.empty((2 * len(pairs) * lengths.max(), 3), np.int64)
    best = np.full((lengths.max() + 1, lengths.max() + 1), 1e9, np.float32)
    best[0, 0] = 0
    count = 0
    for pair, (a, b) in enumerate(pairs):
        i, j = lengths[a], lengths[b]
        alike = vectors[starts[a] : starts[a] + i] @ vectors[starts[b] : starts[b] + j].T
        for row in range(i):
            above, here, cost = best[row], best[row + 1], np.float32(1e9)
            for column in range(j):
                apart = np.float32(1) - alike[row, column]
                cost = here[column + 1] = min(above[column], above[column + 1], cost) + apart
        costs[pair] = 2 * best[i, j]
        while i and j:
            cells[count] = starts[a] + i - 1, starts[b] + j - 1, pair
            count += 1
            diagonal, up, back = best[i - 1, j - 1], best[i - 1, j], best[i, j - 1]
            if diagonal <= min(up, back):
                i, j = i - 1, j - 1
            elif up < back:
                i -= 1
            else:
                j -= 1
    return costs, cells[:count]


@numba.njit(fastmath=True)
def _gradient(vectors: Singles, cells: Indices, by_pair: Singles) -> Singles:
    gradient = np.zeros_like(vectors)
    for a, b, pair in cells:
        for axis in range(vectors.shape[1]):
            gradient[a, axis] -= 2 * by_pair[pair] * vectors[b, axis]
            gradient[b, axis] -= 2 * by_pair[pair] * vectors[a, axis]
    return gradient
