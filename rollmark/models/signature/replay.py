"""Knows a copy of an earlier signature, even one that was moved, resized, turned or resampled."""

import numpy as np

from rollmark.models.signature.template import SignatureSample, SignatureTemplate
from rollmark.models.signature.trace.sample import Halves

# In ink radii. The trace benchmark reports how near writers come to their own earlier attempts.
SAME_OUTLINE = 0.025


def outline_gaps(outline: Halves, earlier: Halves) -> np.ndarray:
    """The root-mean-square distance to each earlier outline, after the best turn and zoom."""
    ours, theirs = (points.astype(np.float64) @ (1, 1j) for points in (outline, earlier))
    ours, theirs = ours - ours.mean(), theirs - theirs.mean(axis=1, keepdims=True)
    cosine = np.abs(theirs @ ours.conj()) / np.linalg.norm(theirs, axis=1) / np.linalg.norm(ours)
    return np.asarray(np.sqrt(np.maximum(1 - cosine**2, 0)))


def is_replay(probe: SignatureSample, template: SignatureTemplate) -> bool:
    if probe.trace is None:
        lines = probe.image.ink.lines
        return any(np.array_equal(lines, sample.image.ink.lines) for sample in template.references)
    references = template.traces.references if template.traces else ()
    earlier = np.concatenate([template.remembered, *(r.outline[None] for r in references)])
    return bool((outline_gaps(probe.trace.outline, earlier) < SAME_OUTLINE).any())
