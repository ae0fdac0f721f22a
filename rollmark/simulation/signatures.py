"""Invented signatures, moved the way a hand moves: overlapping strokes with lognormal speed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rollmark.samples import Trace

Floats = NDArray[np.float64]

# The points that the pen aims for, in x-heights, with y upward.
CAPITALS = (
    ((0, 0), (1.2, 3.2), (1.7, -0.2), (0.1, 1.2), (2.2, 1.0)),
    ((0.3, 3), (0.1, -0.2), (0.2, 3.2), (2.0, 2.6), (0.2, 1.4), (2.2, 0.6), (0.3, -0.2)),
    ((1.6, 2.4), (1.3, 3.4), (-0.4, 1.8), (0.3, -0.4), (1.9, 0.5)),
    ((0, 0), (0.6, 3.2), (1.1, 0.6), (2.0, 3.2), (2.2, -0.1)),
    ((0, 0.2), (1.8, 2.8), (0.9, 3.4), (0.2, 2.2), (1.9, 0.6), (0.1, -0.3)),
    ((0, 2.2), (1.5, 3.4), (1.2, -1.6), (-0.2, -1.1), (1.8, 0.8)),
    ((0.3, 0), (0.4, 3.2), (2.1, 2.6), (0.2, 1.2), (2.0, -0.1)),
    ((0, 2), (1.6, 3.0), (0.9, 3.4), (0.4, -0.2), (-0.4, 0.5), (2.1, -0.1)),
)
LETTERS = (
    ((0.9, 1.1), (0, 0.8), (0.2, -0.2), (0.9, 1.0), (1.0, -0.1)),
    ((0.9, 0.8), (0.3, 1.3), (0.4, -0.2)),
    ((1.0, 2.2), (0.4, 2.9), (0.5, -0.2)),
    ((0.4, 1.2), (0.3, -0.1), (1.0, 1.3), (1.1, -0.1)),
    ((0.4, 1.1), (0.4, -0.2), (1.1, 1.1), (1.2, -0.1)),
    ((0.8, 1.1), (0, 0.3), (0.9, 0.9), (0.7, -1.9), (-0.1, -1.4), (1.0, 0.3)),
    ((0.6, 1.3), (1.0, 0.1), (0.2, 0)),
    ((0.9, 2.7), (0.3, 2.4), (0.3, -0.1), (1.0, 1.2), (1.1, -0.1)),
)
STEP_MS = 10
PIXELS_PER_X_HEIGHT = 24


@dataclass(frozen=True, slots=True)
class _Plan:
    aims: Floats  # (aims, 2)
    gaps_ms: Floats  # (aims - 1,) from one stroke's start to the next one's
    lifted: NDArray[np.bool_]  # (aims - 1,) strokes made in the air


def invented_signature(writer: int, attempt: int) -> Trace:
    """A writer's own signature, a little different at each attempt."""
    rng = np.random.default_rng([1, writer, attempt])
    plan = _varied(_habit(writer), rng, shape=0.11, rhythm=0.08)
    return _write(plan, rng, pace=rng.normal(1, 0.03))


def forged_signature(writer: int, attempt: int) -> Trace:
    """A friend's practised imitation: it looks right, but is slower and has the friend's rhythm."""
    rng = np.random.default_rng([2, writer, attempt])
    learnt = _varied(_habit(writer), np.random.default_rng([3, writer]), shape=0.2, rhythm=0.35)
    return _write(_varied(learnt, rng, shape=0.11, rhythm=0.15), rng, pace=rng.uniform(1.6, 2.0))


def _habit(writer: int) -> _Plan:
    rng = np.random.default_rng([0, writer])
    aims: list[Floats] = []
    lifted: list[bool] = []
    left = 0.0
    for letters in rng.integers(2, 5, size=2):
        glyphs: list[tuple[tuple[float, float], ...]] = [CAPITALS[rng.integers(len(CAPITALS))]]
        glyphs += [LETTERS[index] for index in rng.integers(len(LETTERS), size=letters)]
        for place, glyph in enumerate(glyphs):
            points = np.array(glyph) * rng.uniform(0.85, 1.25, 2) + (left, 0)
            aims.extend(points)
            lifted += [place == 0] + [False] * (len(points) - 1)
            left = points[:, 0].max() + 0.25
        left += 0.8
    aims += [np.array([left, 0.4]), np.array([rng.uniform(0, left / 2), rng.uniform(-1.6, -0.7)])]
    lifted += [False, False]
    lean = np.array([[rng.uniform(0.9, 1.4), rng.uniform(-0.03, 0.12)], [rng.uniform(0, 0.5), 1]])
    placed = (np.array(aims) + rng.normal(0, 0.1, (len(aims), 2))) @ lean
    in_air = np.array(lifted[1:])
    reach = np.linalg.norm(np.diff(placed, axis=0), axis=1)
    gaps_ms = rng.uniform(55, 75) * (1 + reach) ** 0.35 * rng.lognormal(0, 0.15, len(reach))
    return _Plan(placed, gaps_ms + 90 * in_air, in_air)


def _varied(plan: _Plan, rng: np.random.Generator, shape: float, rhythm: float) -> _Plan:
    spacing = np.cumsum(rng.normal(0, shape, len(plan.aims)))[:, None] * (1, 0)
    return replace(
        plan,
        aims=plan.aims + spacing + rng.normal(0, shape, plan.aims.shape),
        gaps_ms=plan.gaps_ms * rng.lognormal(0, rhythm, len(plan.gaps_ms)),
    )


def _write(plan: _Plan, rng: np.random.Generator, pace: float) -> Trace:
    gaps_ms = plan.gaps_ms * pace
    starts_ms = np.cumsum(gaps_ms) - gaps_ms
    t_ms = np.arange(0, gaps_ms.sum() + gaps_ms[-1] / 2, STEP_MS, dtype=np.float64)
    age = np.maximum((t_ms[:, None] - starts_ms) / gaps_ms + 1.5, 1e-6)
    speed = np.exp(-0.5 * (np.log(age / 2) / 0.2) ** 2) / age
    done = np.cumsum(speed, axis=0) / speed.sum(axis=0)
    xy = done @ np.diff(plan.aims, axis=0) * (1, -1) * PIXELS_PER_X_HEIGHT * rng.uniform(0.9, 1.1)
    pen_down = ~plan.lifted[np.searchsorted(starts_ms, t_ms, side="right") - 1]
    return Trace(t_ms, np.round(xy - xy.min(axis=0) + rng.uniform(20, 50, 2), 1), pen_down)
