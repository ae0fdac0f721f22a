"""What serial pads share: packets that open with the only byte whose top bit is set."""

import re
from collections.abc import Callable, Sequence

from rollmark.signature_pad.pen import PenPoint, PenState

SLOWEST_PERIOD_MS = 10  # no supported pad reports under 100 points a second
_RUN = re.compile(rb"[\x80-\xff][\x00-\x7f]*")


class Framer:
    """Cuts a stream into packets, dropping those cut short and whatever lies between packets."""

    def __init__(self, length_of: Callable[[int], int]) -> None:
        self._length_of = length_of  # from a packet's first byte
        self._partial = b""

    def feed(self, data: bytes) -> list[bytes]:
        packets = []
        stream, self._partial = self._partial + data, b""
        for run in _RUN.findall(stream):
            length = self._length_of(run[0])
            whole = len(run) >= length
            self._partial = b"" if whole else run
            if whole:
                packets.append(run[:length])
        return packets


class Pacer:
    """Times packets that carry no time, and that a USB adapter delivers in bursts."""

    def __init__(self, wire_ms: float) -> None:
        self._wire_ms = wire_ms  # what one packet takes to send
        self._last_ms = 0.0

    def timed(self, burst: Sequence[PenState], now_ms: float) -> list[PenPoint]:
        if not burst:
            return []
        step_ms = max(self._wire_ms, min((now_ms - self._last_ms) / len(burst), SLOWEST_PERIOD_MS))
        start_ms = max(self._last_ms, now_ms - len(burst) * step_ms)
        self._last_ms = start_ms + len(burst) * step_ms
        return [PenPoint(start_ms + n * step_ms, *state) for n, state in enumerate(burst, 1)]
