"""How two traces differ, and how a probe's differences from several references are summed up."""

import numpy as np

from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import TraceSample

# Where each group of channels starts: velocity, heading, speed, turning, acceleration, x, y, contact.
CHANNEL_GROUPS = (0, 2, 4, 5, 7, 9, 10, 11)
TOTALS = 5  # the last differences are signed: the probe's totals less the reference's
LEARNT_FLOOR = 0.01  # keeps the logarithm of a perfect match finite


def differences(probe: TraceSample, reference: TraceSample) -> Floats:
    """(networks, differences): each network's own distance, then what all networks share."""
    from dtaidistance import dtw_cc

    ours, theirs = (
        np.ascontiguousarray(sample.vectors.swapaxes(0, 1), np.float64)
        for sample in (probe, reference)
    )
    path, first = dtw_cc.warping_path_ndim(ours[0], theirs[0], ours.shape[2], include_distance=True)
    others = [dtw_cc.distance_ndim(a, b) for a, b in zip(ours[1:], theirs[1:], strict=True)]
    frames = ours.shape[1], theirs.shape[1]
    learnt = np.log(np.square([first, *others]) / sum(frames) + LEARNT_FLOOR)

    i, j = np.array(path).T
    apart = np.abs(probe.channels.astype(np.float32)[i] - reference.channels.astype(np.float32)[j])
    by_channel = np.add.reduceat(apart.mean(axis=0), CHANNEL_GROUPS)
    stalls = 2 * len(i) / sum(frames) - 1
    drift = np.abs(i / frames[0] - j / frames[1]).mean()
    totals = probe.totals - reference.totals
    sizes = np.r_[by_channel, stalls, 3 * drift, np.abs(totals)]
    shared = np.r_[np.log(sizes + 0.05), np.tanh(totals)]
    return np.column_stack([learnt, np.tile(shared, (len(learnt), 1))])


def summary(to_references: Floats, spread: Floats) -> Floats:
    """What the learnt combination weighs.

    `to_references` is (references, ..., differences), and `spread` (..., differences) is the mean
    over pairs of references, or zeros for a single one.
    """
    mean = to_references.mean(axis=0)
    nearest = to_references.min(axis=0)[..., :-TOTALS]
    own = np.broadcast_to(spread[..., :-TOTALS], nearest.shape)
    return np.concatenate([mean, nearest, own], axis=-1)
