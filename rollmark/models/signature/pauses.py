"""A pen that stops in the middle of a signature."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rollmark.models.signature.trace.sample import TraceSample
from rollmark.samples import Trace

PAUSE_S = 1.6  # longer than the gap between a given and a family name
_USUAL_LIFT_MS = 200
# Of the ink time of the writer's shortest reference. None of 1,192 whole signatures was below it.
_FRAGMENT_SHARE = 0.75


def without_pauses(trace: Trace) -> Trace:
    """A pause is an interruption and no part of a hand's rhythm, so it counts as a usual lift."""
    inked = np.flatnonzero(trace.pen_down)
    gaps_ms = np.diff(trace.t_ms[inked])
    paused = gaps_ms >= 1000 * PAUSE_S
    if not paused.any():
        return trace
    shortened = np.r_[0, np.cumsum(np.where(paused, _USUAL_LIFT_MS, gaps_ms))]
    return replace(trace, t_ms=np.interp(trace.t_ms, trace.t_ms[inked], shortened))


def is_fragment(probe: TraceSample, references: Iterable[TraceSample]) -> bool:
    """Whether it has too little ink to be the whole of this writer's signature."""
    return probe.ink_ms < _FRAGMENT_SHARE * min((each.ink_ms for each in references), default=0)
