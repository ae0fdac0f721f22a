"""Changes to a trace that imitate other devices and better forgers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rollmark.samples import Trace


def on_touch_screen(trace: Trace, rng: np.random.Generator, rate_hz: float = 60) -> Trace:
    """As a screen would report it: another rate, size and place, whole pixels, an unsteady clock,
    and neither pressure nor hovering."""
    rows = np.flatnonzero(trace.pen_down)
    pixels = rng.uniform(250, 600) / np.ptp(trace.xy[rows], axis=0).max()
    points = []
    for stroke in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        t_ms = trace.t_ms[stroke]
        ticks = np.arange(t_ms[0], t_ms[-1] + 1e-6, 1000 / rate_hz)
        x, y = (np.interp(ticks, t_ms, axis) for axis in trace.xy[stroke].T)
        points += [np.column_stack([ticks, x, y, np.ones_like(x)]), [[t_ms[-1], x[-1], y[-1], 0]]]
    table = np.concatenate(points)
    t_ms = np.maximum.accumulate(np.round(table[:, 0] + rng.normal(0, 1, len(table))))
    xy = table[:, 1:3] * pixels + rng.uniform(0, 300, 2) + rng.normal(0, 0.3, (len(table), 2))
    return Trace(t_ms, np.round(xy), table[:, 3] > 0)


def hurried(forgery: Trace, genuine: Sequence[Trace]) -> Trace:
    """The forgery played at a pace that gives it the writer's usual duration."""
    usual_ms = np.median([np.ptp(trace.t_ms[trace.pen_down]) for trace in genuine])
    return replace(forgery, t_ms=forgery.t_ms * usual_ms / np.ptp(forgery.t_ms[forgery.pen_down]))
