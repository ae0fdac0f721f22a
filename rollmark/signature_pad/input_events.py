"""Linux input events from a pen tablet, turned into points."""

import struct
from collections.abc import Callable
from dataclasses import dataclass

from rollmark.signature_pad.pen import PenPoint

EVENT = struct.Struct("llHHi")  # seconds, microseconds, type, code, value

EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_REPORT, SYN_DROPPED = 0, 3
ABS_X, ABS_Y, ABS_PRESSURE = 0, 1, 0x18
BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOUCH = 0x140, 0x141, 0x14A

AXES = X, Y, PRESSURE = (EV_ABS, ABS_X), (EV_ABS, ABS_Y), (EV_ABS, ABS_PRESSURE)
TOUCH, RUBBER = (EV_KEY, BTN_TOUCH), (EV_KEY, BTN_TOOL_RUBBER)

State = dict[tuple[int, int], int]  # the value of each (type, code) above


@dataclass(frozen=True, slots=True)
class Surface:
    left: int
    top: int
    width: int
    y_scale: float  # x counts in one y count: many tablets count 0 to 32767 along both sides
    full_pressure: int  # 0 if it senses none


class EventDecoder:
    """The kernel sends only what changed, so `current_state` gives the values to start from."""

    def __init__(self, surface: Surface, current_state: Callable[[], State]) -> None:
        self._surface = surface
        self._current_state = current_state
        self._state = current_state()
        self._partial = b""
        self._overflowed = False
        self._last_ms = 0.0

    def feed(self, data: bytes) -> list[PenPoint]:
        stream = self._partial + data
        whole = len(stream) - len(stream) % EVENT.size
        self._partial = stream[whole:]
        points = []
        for seconds, microseconds, kind, code, value in EVENT.iter_unpack(stream[:whole]):
            if (kind, code) == (EV_SYN, SYN_DROPPED):
                self._overflowed = True
            elif (kind, code) == (EV_SYN, SYN_REPORT):
                self._last_ms = max(self._last_ms, 1000 * seconds + microseconds / 1000)
                points.append(self._point())
                if self._overflowed:
                    self._state, self._overflowed = self._current_state(), False
            elif (kind, code) in self._state and not self._overflowed:
                self._state[kind, code] = value
        return points

    def _point(self) -> PenPoint:
        """The current point. After an overflow the pen is lifted, so no line spans the gap."""
        surface, state = self._surface, self._state
        full = surface.full_pressure
        return PenPoint(
            t_ms=self._last_ms,
            x=(state[X] - surface.left) / surface.width,
            y=(state[Y] - surface.top) * surface.y_scale / surface.width,
            pressure=min(max(state[PRESSURE] / full, 0.0), 1.0) if full else None,
            pen_down=bool(state[TOUCH]) and not state[RUBBER] and not self._overflowed,
        )
