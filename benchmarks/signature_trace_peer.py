"""The plain way to compare pen traces: time warping of their derivatives, by dtaidistance."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from dtaidistance import dtw_ndim

from rollmark.models.signature.trace.motion import Floats
from rollmark.samples import Trace

NAME = "dtaidistance on derivatives"


def features(trace: Trace) -> Floats:
    moves = np.gradient(trace.xy[trace.pen_down], axis=0)
    return np.ascontiguousarray((moves - moves.mean(axis=0)) / moves.std(axis=0))


def distance(probe: Floats, references: Sequence[Floats]) -> float:
    return float(np.mean([dtw_ndim.distance_fast(probe, each) for each in references]))


def spread(references: Sequence[Floats]) -> float:
    """What a writer's distances are divided by, so that one threshold serves everyone."""
    pairs = [distance(a, [b]) for a, b in combinations(references, 2)]
    return float(np.mean(pairs)) if pairs else len(references[0]) ** 0.5
