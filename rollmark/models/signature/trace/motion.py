"""A trace with its device taken out: no pressure, hovering, sampling rate, size or position."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.samples import Trace

Floats = NDArray[np.float64]

STEP_MS = 10
FINE_STEPS = 4  # smoothing is done at 400 Hz, so that fast pads do not alias
SMOOTHING_MS = 12.0
LONGEST_GAP_MS = 250  # a longer lift or rest is shortened to this
LONGEST_PAUSE_MS = 2000  # and counts for no more than this in the duration
MAX_STEPS = 1200  # a slower signature is sped up, which bounds the cost of time warping
MIN_POINTS = 8
MIN_INK_MS = 100
CHANNELS = 12
STRIDE = 3  # steps to each of the network's vectors


@dataclass(frozen=True, slots=True)
class Motion:
    xy: Floats  # (steps, 2), centred, the ink's root-mean-square radius being 1
    down: Floats  # (steps,), 1 on the pad and 0 in the air, where the path is a straight line
    duration_ms: float  # from first to last ink, with the pauses
    ink_ms: float
    strokes: int


def motion_of(trace: Trace) -> Motion:
    rows = np.flatnonzero(trace.pen_down)
    if not len(rows):
        raise SampleError(Message("trace-empty"))
    t_ms, xy = trace.t_ms[rows], trace.xy[rows]
    xy = xy / (np.abs(xy).max() or 1)  # squares of huge units would overflow
    extent = float(np.ptp(xy, axis=0).max())
    if len(rows) < MIN_POINTS or extent < 1e-9:
        raise SampleError(Message("trace-is-a-dot"))
    # Rows that arrived in one burst share a time; they are spread up to the next one.
    fresh = np.flatnonzero(np.diff(t_ms, prepend=-np.inf) > 0)
    gaps_ms = np.diff(np.interp(np.arange(len(rows)), fresh, t_ms[fresh]))
    period_ms = float(np.median(gaps_ms))
    # Some devices show a lift only by falling silent and resuming elsewhere.
    jumped = np.linalg.norm(np.diff(xy, axis=0), axis=1) > 0.02 * extent
    lifted = (np.diff(rows) > 1) | (jumped & (gaps_ms > 2.5 * period_ms + 20))
    ink_ms = float(gaps_ms[~lifted].sum())
    if ink_ms < MIN_INK_MS:
        raise SampleError(Message("trace-too-quick"))

    clock_ms = np.r_[0, np.cumsum(np.minimum(gaps_ms, LONGEST_GAP_MS))]
    steps = int(np.clip(clock_ms[-1] // STEP_MS + 1, MIN_POINTS, MAX_STEPS))
    fine_ms = np.linspace(0, clock_ms[-1], (steps - 1) * FINE_STEPS + 1)
    # Joining slow samples by straight lines has already done a part of the smoothing.
    sigma_ms = np.sqrt(max(SMOOTHING_MS**2 - period_ms**2 / 6, 25))
    sigma = sigma_ms * FINE_STEPS / STEP_MS
    gap = np.minimum(np.searchsorted(clock_ms, fine_ms, side="right") - 1, len(lifted) - 1)
    fine = (*(np.interp(fine_ms, clock_ms, axis) for axis in xy.T), 1.0 - lifted[gap])
    x, y, down = (smoothed(series, sigma)[::FINE_STEPS] for series in fine)
    path = np.column_stack([x, y])
    weights = down + 1e-6
    path -= np.average(path, axis=0, weights=weights)
    radius = np.sqrt(np.average((path**2).sum(axis=1), weights=weights))
    path /= max(radius, 1e-3 * extent)
    duration_ms = float(np.minimum(gaps_ms, LONGEST_PAUSE_MS).sum())
    return Motion(path, down, duration_ms, ink_ms, 1 + int(lifted.sum()))


def smoothed(series: Floats, sigma: float) -> Floats:
    reach = int(3 * sigma) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.concatenate([np.full(reach, series[0]), series, np.full(reach, series[-1])])
    return np.convolve(padded, kernel / kernel.sum(), mode="valid")


def channels_of(xy: Floats, down: Floats) -> NDArray[np.float32]:
    """(steps, CHANNELS): velocity, heading, speed, turning, acceleration, position and contact.

    Training compiles this with numba, which knows only a part of numpy.
    """
    steps = np.arange(len(xy))
    after, before = np.minimum(steps + 1, len(xy) - 1), np.maximum(steps - 1, 0)
    path = xy[:, 0] + 1j * xy[:, 1]
    path -= np.average(path, weights=down + 1e-6)
    velocity = (path[after] - path[before]) / (after - before)
    speed = np.sqrt(velocity.real**2 + velocity.imag**2)
    usual = np.average(speed, weights=down + 1e-6) + 1e-9
    velocity, speed = velocity / usual, speed / usual
    heading = velocity / (speed + 0.05)
    push = 4 * (velocity[after] - velocity[before]) / (after - before) * np.conj(heading)
    eased = velocity / np.sqrt(speed + 0.3)  # one fast flourish must not drown the letters
    columns = (
        1.4 * eased.real,
        1.4 * eased.imag,
        1.4 * heading.real,
        1.4 * heading.imag,
        1.4 * np.log(speed + 0.1),
        np.arcsinh(push.imag / (speed + 0.15)),
        np.arcsinh(push.real / (speed + 0.15)),
        np.arcsinh(push.imag),
        np.arcsinh(push.real),
        path.real / (path.real.std() + 0.02),
        path.imag / (path.imag.std() + 0.02),
        2 * (1 - down),
    )
    return np.column_stack(columns).astype(np.float32)
