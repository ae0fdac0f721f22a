"""Time warping: which moment of a reference answers each moment of a probe."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.trace.motion import Floats

FLOOR = 0.01  # keeps the logarithm of a perfect match finite


@dataclass(frozen=True, slots=True)
class Alignment:
    distance: Floats  # (networks,) log of the mean squared distance along the path
    frames: NDArray[np.intp]  # (networks, the probe's frames): frames of the reference


def align(probe: Floats, reference: Floats) -> Alignment:
    """Both are (networks, frames, dimensions), and each network finds its own path."""
    from dtaidistance import dtw_cc

    distances, frames = [], []
    for ours, theirs in zip(probe, reference, strict=True):
        path, cost = dtw_cc.warping_path_ndim(ours, theirs, ours.shape[1], include_distance=True)
        rows, columns = zip(*path, strict=True)
        distances.append(cost**2 / (len(ours) + len(theirs)))
        frames.append(np.bincount(rows, columns) / np.bincount(rows))
    return Alignment(np.log(np.add(distances, FLOOR)), np.rint(frames).astype(np.intp))
