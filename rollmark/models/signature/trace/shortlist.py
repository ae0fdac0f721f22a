"""Finds the few students worth time warping, by one matrix product over the whole class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.trace.sample import TraceSample
from rollmark.models.signature.trace.template import TraceTemplate

PARTS = 12


class Shortlist:
    def __init__(self, templates: Sequence[TraceTemplate]) -> None:
        self._sketches = np.stack([_sketch(r) for t in templates for r in t.references])
        self._starts = np.cumsum([0, *(len(t.references) for t in templates[:-1])])

    def nearest(self, probe: TraceSample, count: int) -> NDArray[np.intp]:
        """Indices of templates, likeliest first."""
        alike = np.maximum.reduceat(self._sketches @ _sketch(probe), self._starts)
        return np.argsort(-alike)[:count]


def _sketch(sample: TraceSample) -> NDArray[np.float32]:
    """A unit vector: the learnt vectors averaged over overlapping parts of the signature."""
    frames = len(sample.vectors)
    centres = (np.arange(PARTS)[:, None] + 0.5) / PARTS
    windows = np.exp(-0.5 * ((np.linspace(0, 1, frames) - centres) * PARTS / 0.6) ** 2)
    vectors = sample.vectors.reshape(frames, -1).astype(np.float32)
    parts = windows.astype(np.float32) @ (vectors - 0.5 * vectors.mean(axis=0))
    parts /= np.linalg.norm(parts, axis=1, keepdims=True) * PARTS**0.5
    return np.asarray(parts.ravel(), np.float32)
