"""The plain way to compare pen traces: time warping of their derivatives, by dtaidistance."""

from collections.abc import Sequence

import numpy as np
from dtaidistance import dtw_ndim

from rollmark.models.signature.trace.motion import Floats
from rollmark.samples import Trace

NAME = "dtaidistance on derivatives"


def features(trace: Trace) -> Floats:
    moves = np.diff(trace.xy[trace.pen_down], axis=0)
    return np.ascontiguousarray((moves - moves.mean(axis=0)) / moves.std(axis=0))


def distance(probe: Floats, references: Sequence[Floats]) -> float:
    """The mean over the references, each for the length of the pair."""
    each = [dtw_ndim.distance_fast(probe, r) ** 2 / (len(probe) + len(r)) for r in references]
    return float(np.mean(each))
