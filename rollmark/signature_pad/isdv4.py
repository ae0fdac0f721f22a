"""Wacom's serial ISDv4 digitisers: nine-byte pen packets, scaled by the reply to a query."""

from typing import NamedTuple

from rollmark.signature_pad.packets import Framer
from rollmark.signature_pad.pen import PenState

PACKET_BYTES = 9
BAUDS = (38400, 19200)
STOP, START, QUERY = b"0", b"1", b"*"

_REPLY, _IN_RANGE, _FINGER, _ERASER, _TIP = 0x40, 0x20, 0x10, 0x04, 0x01


class Counts(NamedTuple):
    x: int
    y: int
    pressure: int


class Isdv4Decoder:
    """Reports nothing until it has been fed the reply that gives the pad's `maxima`."""

    def __init__(self) -> None:
        self.maxima: Counts | None = None
        self._framer = Framer(lambda first: 11 if first & _REPLY else PACKET_BYTES)
        self._in_range = self._erasing = False

    def feed(self, data: bytes) -> list[PenState]:
        states = []
        for packet in self._framer.feed(data):
            status, counts = packet[0], _counts(packet)
            if status & _REPLY:  # only the first: noise that looks like one must not rescale ink
                self.maxima = self.maxima or (counts if all(counts) else None)
            elif self.maxima and not status & _FINGER:
                if not self._in_range:  # later on, the same bit is the second button
                    self._erasing = bool(status & _ERASER)
                self._in_range = bool(status & _IN_RANGE)
                if counts.x <= self.maxima.x and counts.y <= self.maxima.y:
                    width = self.maxima.x
                    pressure = min(1.0, counts.pressure / self.maxima.pressure)
                    down = self._in_range and bool(status & _TIP) and not self._erasing
                    states.append(PenState(counts.x / width, counts.y / width, pressure, down))
        return states


def _counts(packet: bytes) -> Counts:
    low_bits = packet[6]
    return Counts(
        x=packet[1] << 9 | packet[2] << 2 | low_bits >> 5 & 3,
        y=packet[3] << 9 | packet[4] << 2 | low_bits >> 3 & 3,
        pressure=(low_bits & 7) << 7 | packet[5],
    )
