"""What cameras and pads hand to the matchers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError

Image = NDArray[np.uint8]  # (height, width, 3) BGR, or (height, width) grey
Box = tuple[int, int, int, int]  # x, y, width, height in pixels

# A slow signature takes 20 s, and the fastest pads send 400 points a second.
MAX_TRACE_POINTS = 30_000
MAX_TRACE_S = 120


@dataclass(frozen=True, slots=True)
class Frame:
    bgr: Image  # (height, width, 3), not mirrored
    taken_at_s: float  # monotonic
    # False if the screen had no arrow up just then. A station's learns of one over the network.
    arrow_shown: bool = True


@dataclass(frozen=True, slots=True)
class Trace:
    """A pen's path in its device's own units. Rows with the pen up are lifts or hovering."""

    t_ms: NDArray[np.float64]  # (points,), never decreasing
    xy: NDArray[np.float64]  # (points, 2); y grows downward
    pen_down: NDArray[np.bool_]  # (points,)
    pressure: NDArray[np.float64] | None = None  # (points,), 0 to 1

    def __post_init__(self) -> None:
        if len(self.t_ms) > MAX_TRACE_POINTS:
            raise SampleError(f"The trace has more than {MAX_TRACE_POINTS:,} points.")
        if not (np.isfinite(self.t_ms).all() and np.isfinite(self.xy).all()):
            raise SampleError("The trace holds a time or position that is not a number.")
        if (np.diff(self.t_ms) < 0).any():
            raise SampleError("The trace's times go backwards.")
        if len(self.t_ms) and self.t_ms[-1] - self.t_ms[0] > MAX_TRACE_S * 1000:
            raise SampleError(f"The trace lasts longer than {MAX_TRACE_S} seconds.")
