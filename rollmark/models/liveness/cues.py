"""The arrows, and which of them a turn of the head answers."""

import math
from typing import Literal

Cue = Literal["left", "right", "up", "down"]

# Where the nose goes in the camera's image. The screen is a mirror, so its left is the right here.
CUE_DIRECTIONS: dict[Cue, tuple[int, int]] = {
    "left": (1, 0),
    "right": (-1, 0),
    "up": (0, -1),
    "down": (0, 1),
}

# Real turns to one side have some nod in them, so the sides get the larger share of the compass.
_SIDE_SLOPE = math.tan(math.radians(55))
_LEAST_TURN_DEG, _LEAST_NOD_DEG = 7.0, 10.0


def answered(turned: complex) -> Cue | None:
    """The one arrow that this yaw + i pitch answers, or None while it is too small."""
    if abs(turned.imag) > _SIDE_SLOPE * abs(turned.real):
        return None if abs(turned.imag) < _LEAST_NOD_DEG else "down" if turned.imag > 0 else "up"
    return None if abs(turned.real) < _LEAST_TURN_DEG else "left" if turned.real > 0 else "right"
