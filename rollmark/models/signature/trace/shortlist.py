"""Finds the few students of a class who are worth comparing in full."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.trace.alignment import align
from rollmark.models.signature.trace.sample import TraceSample
from rollmark.models.signature.trace.template import TraceTemplate

PARTS = 12
WARPED = 24
KEPT = 3


class Shortlist:
    """One matrix product ranks the class, and one time warp each reorders the first WARPED."""

    def __init__(self, templates: Sequence[TraceTemplate]) -> None:
        self._references = [reference for t in templates for reference in t.references]
        self._sketches = np.stack([sketch(reference) for reference in self._references])
        self._bounds = np.cumsum([0, *(len(template.references) for template in templates)])

    def nearest(self, probe: TraceSample) -> NDArray[np.intp]:
        """Indices of the KEPT templates, likeliest first."""
        alike = self._sketches @ sketch(probe)
        likeliest = np.argsort(-np.maximum.reduceat(alike, self._bounds[:-1]))[:WARPED]
        spans = zip(self._bounds[likeliest], self._bounds[likeliest + 1], strict=True)
        nearest = (self._references[start + alike[start:end].argmax()] for start, end in spans)
        aligned = align(probe.unit_vectors()[:1], [each.unit_vectors()[:1] for each in nearest])
        distances = [alignment.distance[0] for alignment in aligned]
        return likeliest[np.argsort(distances)[:KEPT]]


def sketch(sample: TraceSample) -> NDArray[np.float32]:
    """A unit vector: the first network's vectors, averaged over overlapping parts of the trace."""
    frames = len(sample.vectors)
    centres = (np.arange(PARTS)[:, None] + 0.5) / PARTS
    windows = np.exp(-0.5 * ((np.linspace(0, 1, frames) - centres) * PARTS / 0.6) ** 2)
    vectors = sample.vectors[:, 0].astype(np.float32)
    parts = windows.astype(np.float32) @ (vectors - 0.5 * vectors.mean(axis=0))
    parts /= np.linalg.norm(parts, axis=1, keepdims=True) * PARTS**0.5
    return np.asarray(parts.ravel(), np.float32)
