"""What a network learns from: one writer's signatures and forgeries, each rewritten a little."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.trace.motion import Floats, channels_of, motion_of
from rollmark.samples import Trace
from training.trace.distortions import on_touch_screen
from training.trace.writers import Writer

GENUINE, FORGED = 4, 4  # in an episode
MIRRORED = 0.3  # the chance, for each axis, that a whole episode is mirrored
BACKWARDS = 0.15
ON_TOUCH_SCREEN = 0.35
INVENTED_FORGERIES = 0.15
MOST_STEPS = 600

_channels = numba.njit(channels_of, fastmath=True)


@dataclass(frozen=True, slots=True)
class Looseness:
    """Standard deviations of the random changes that a network is taught to overlook."""

    slant: float
    pace: float
    rhythm: float
    shape: float


@dataclass(frozen=True, slots=True)
class Hand:
    """A writer's (steps, x y and contact) paths, as recorded and as a touch screen sees them."""

    genuine: list[tuple[Floats, Floats]]
    forged: list[tuple[Floats, Floats]]

    @classmethod
    def of(cls, writer: Writer, rng: np.random.Generator) -> Self:
        genuine, forged = (
            [(_path(t), _path(on_touch_screen(t, rng, rng.uniform(35, 130)))) for t in traces]
            for traces in (writer.genuine, writer.forged)
        )
        return cls(genuine, forged)

    @property
    def usual_steps(self) -> float:
        return sum(len(path) for path, _ in self.genuine) / len(self.genuine)

    @property
    def worth(self) -> float:
        """Many signatures teach the most, and so do forgers who keep up with the writer's pace."""
        brisk = sum(len(path) < 1.5 * self.usual_steps for path, _ in self.forged)
        return len(self.genuine) * (2 + min(len(self.forged), 20)) ** 0.7 * (1 + brisk / 10)


def episode(
    hand: Hand, loose: Looseness, rng: np.random.Generator
) -> Iterator[NDArray[np.float32]]:
    """The channels of GENUINE then FORGED signatures. One change to them all invents a writer."""
    style = _slant(rng, 0.15) * np.where(rng.random(2) < MIRRORED, -1, 1)
    pace = rng.lognormal(0, 0.15)
    direction = -1 if rng.random() < BACKWARDS else 1

    def written(
        paths: tuple[Floats, Floats], slower: float, rhythm: float, shape: float
    ) -> NDArray[np.float32]:
        path = np.ascontiguousarray(paths[rng.random() < ON_TOUCH_SCREEN][::direction])
        steps = min(max(len(path) * pace * slower * rng.lognormal(0, loose.pace), 12), MOST_STEPS)
        knots = rng.normal(size=(3, int(steps) // 15 + 2)) * [[rhythm], [shape], [shape / 2]]
        xy, down = _rewritten(path, int(steps), knots)
        return _channels(xy @ (style @ _slant(rng, loose.slant)), down)

    for index in np.resize(rng.permutation(len(hand.genuine)), GENUINE):
        yield written(hand.genuine[index], 1, loose.rhythm, loose.shape)
    usual_steps = hand.usual_steps
    for _ in range(FORGED):
        if not hand.forged or rng.random() < INVENTED_FORGERIES:
            own = hand.genuine[rng.integers(len(hand.genuine))]
            yield written(own, rng.uniform(1, 1.5), 0.45, 0.3)
        else:
            # Most recorded forgers are slow. At the writer's pace, they stand for better ones.
            forgery = hand.forged[rng.integers(len(hand.forged))]
            hurry = (usual_steps / len(forgery[0])) ** min(rng.uniform(0, 1.5), 1)
            yield written(forgery, hurry, loose.rhythm, loose.shape)


def _path(trace: Trace) -> Floats:
    motion = motion_of(trace)
    return np.column_stack([motion.xy, motion.down])


def _slant(rng: np.random.Generator, amount: float) -> Floats:
    """A random (2, 2) turn, shear and stretch."""
    turn, shear, stretch = rng.normal(0, amount, 3)
    cos, sin, wider = np.cos(turn), np.sin(turn), np.exp(stretch)
    return np.array([[wider, 0], [shear, 1 / wider]]) @ [[cos, sin], [-sin, cos]]


@numba.njit(fastmath=True)
def _rewritten(path: Floats, steps: int, knots: Floats) -> tuple[Floats, Floats]:
    """Positions and contact. The rows of `knots` slowly vary speed, size and heading."""
    places, knot_places = np.linspace(0, 1, steps), np.linspace(0, 1, knots.shape[1])
    speed, size, turn = [np.interp(places, knot_places, row) for row in knots]
    clock = np.cumsum(np.exp(speed))
    clock = (clock - clock[0]) * (len(path) - 1.001) / (clock[-1] - clock[0])
    xy, down = np.empty((steps, 2)), np.empty(steps)
    pen, last = 0j, complex(path[0, 0], path[0, 1])
    for step, moment in enumerate(clock):
        row, part = int(moment), moment % 1
        x = path[row, 0] * (1 - part) + path[row + 1, 0] * part
        y = path[row, 1] * (1 - part) + path[row + 1, 1] * part
        down[step] = path[row, 2] * (1 - part) + path[row + 1, 2] * part
        pen += (complex(x, y) - last) * np.exp(size[step]) * complex(1, turn[step])
        last = complex(x, y)
        xy[step, 0], xy[step, 1] = pen.real, pen.imag
    return xy, down
