"""The head on the texture: a linear map, the same for both pages, that keeps what is personal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rollmark.models.handwriting.writing import Floats

# With an alphabet left out of training, 98% of its pages lay below this, and 99% of others above.
CLEAR = 0.5


@dataclass(frozen=True, slots=True)
class Likeness:
    """Every array is (probes, references)."""

    cosine: Floats  # seen from the average hand of their alphabet
    distance: Floats  # squared; it needs no average hand
    familiar: NDArray[np.bool_]  # whether such an average is known
    two_alphabets: NDArray[np.bool_]  # such as one in Latin letters and one in Arabic


@dataclass(frozen=True)
class Metric:
    mean: Floats  # (width,)
    gains: Floats  # (width,) so that each kind of feature counts alike
    axes: NDArray[np.int8]  # (rank, width) along which text, pen and camera move a page most
    shrinks: Floats  # (rank,) how much of each is taken away
    alphabets: Floats  # (alphabets, width) the average hand of each, mapped

    @cached_property
    def _axes(self) -> Floats:
        axes = self.axes.astype(np.float32)
        return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))

    def project(self, textures: Floats) -> Floats:
        scaled = (textures - self.mean) * self.gains
        return np.asarray(scaled - (scaled @ self._axes.T * self.shrinks) @ self._axes, np.float32)

    def clarity(self, textures: Floats) -> Floats:
        """About 1 for a hand in a known alphabet, and 0 for one midway between two."""
        distances = _distances(textures, self.alphabets)
        nearest, following = distances.argsort(axis=1).T[:2]
        lead = np.diff(np.sort(distances, axis=1)[:, :2])[:, 0]
        return np.asarray(lead / _distances(self.alphabets, self.alphabets)[nearest, following])

    def likeness(self, probes: Floats, references: Floats, local: Floats | None) -> Likeness:
        """`local` is the class's own average hand, which stands in for an unknown alphabet's."""
        centres = self.alphabets if local is None else np.r_[self.alphabets, local[None]]
        from_probes, from_references = (_distances(x, centres) for x in (probes, references))
        clarities = self.clarity(probes)[:, None], self.clarity(references)
        strange = (clarities[0] + clarities[1]) / 2 < CLEAR
        known = len(self.alphabets)
        nearest = (from_probes[:, None, :known] + from_references[:, :known]).argmin(axis=2)
        if local is not None:
            nearest[strange] = known
        a = np.take_along_axis(from_probes, nearest, axis=1)
        b = np.take_along_axis(from_references, nearest.T, axis=1).T
        distance = _distances(probes, references)
        theirs = from_probes[:, :known].argmin(axis=1), from_references[:, :known].argmin(axis=1)
        return Likeness(
            (a + b - distance) / (2 * np.sqrt(a * b)),
            distance,
            ~strange | (local is not None),
            (theirs[0][:, None] != theirs[1]) & (np.minimum(*clarities) >= CLEAR),
        )


def _distances(these: Floats, those: Floats) -> Floats:
    squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1)
    return np.asarray(np.maximum(squares - 2 * these @ those.T, 1e-6), np.float32)
