"""What every pad's decoder reports."""

from typing import NamedTuple


class PenState(NamedTuple):
    x: float  # in pad widths
    y: float  # in the same unit, growing downward
    pressure: float | None  # 0 to 1
    pen_down: bool


class PenPoint(NamedTuple):
    t_ms: float  # monotonic
    x: float
    y: float
    pressure: float | None
    pen_down: bool
