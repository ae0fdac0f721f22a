"""How a simulated person moves a head, or a picture of one, and answers the door's cue."""

import cmath
import math
import random

from rollmark.models.liveness import CUE_DIRECTIONS, Cue

_SCREEN_DELAY_S = (0.05, 0.1)
# A choice among arrows, answered with the neck. One answer in twenty starts after 0.55 s.
_MEDIAN_REACTION_S, _REACTION_SPREAD = 0.36, 0.26
# As in real clips: turns of 16 to 39 degrees, the quickest past 15 within 0.13 s and the slowest in
# 0.9, and with up to as much nod as turn.
_TURN_DEG, _NOD_DEG = (16, 39), (14, 24)
_TURN_S = (0.22, 1.1)
_SKEW_DEG = 16  # the spread of a turn's heading about the arrow's


class Movement:
    """Yaw + i pitch over time: smooth moves towards where one means to look, and a slight sway."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._moves: list[tuple[float, float, complex]] = []  # start, duration, change
        self._aim = 0j
        self._sees_screen_s = -math.inf
        self._cue: Cue | None = None
        self._waves = [(rng.uniform(0.8, 3.0), rng.uniform(0, math.tau)) for _ in range(6)]
        self.lean = rng.gauss(0, 0.15)  # degrees of roll for each degree of yaw

    def aim(self, start_s: float, duration_s: float, degrees: complex) -> None:
        self._moves.append((start_s, duration_s, degrees - self._aim))
        self._aim = degrees
        self._sees_screen_s = start_s + duration_s / 2

    def follow(self, now_s: float, cue: Cue | None) -> None:
        """Turns towards a new cue, and back when it has gone, once the eyes are on the screen."""
        if cue == self._cue:
            return
        self._cue, rng = cue, self._rng
        seen_s = max(now_s + rng.uniform(*_SCREEN_DELAY_S), self._sees_screen_s)
        start_s = seen_s + _MEDIAN_REACTION_S * rng.lognormvariate(0, _REACTION_SPREAD)
        degrees = 0j
        if cue is not None:
            size = rng.uniform(*(_TURN_DEG if cue in ("left", "right") else _NOD_DEG))
            skew = math.radians(rng.gauss(0, _SKEW_DEG if cue in ("left", "right") else 7))
            degrees = complex(*CUE_DIRECTIONS[cue]) * cmath.rect(size, skew)
        quickest_s, slowest_s = _TURN_S
        self.aim(start_s, quickest_s * (slowest_s / quickest_s) ** rng.random(), degrees)

    def angles(self, now_s: float) -> complex:
        total = 0j
        for start_s, duration_s, change in self._moves:
            done = min(max((now_s - start_s) / duration_s, 0), 1)
            total += change * done * done * (3 - 2 * done)
        return total

    def sway(self, now_s: float) -> list[float]:
        """Six slow waves between -1 and 1."""
        return [math.sin(speed * now_s + phase) for speed, phase in self._waves]
