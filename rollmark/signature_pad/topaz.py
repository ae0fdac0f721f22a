"""Topaz SigLite and SignatureGem pads: five-byte packets."""

from rollmark.signature_pad.packets import Framer
from rollmark.signature_pad.pen import PenState

PACKET_BYTES = 5
CLEAR_SCREEN = b"\x04\x14"  # wipe, then keep ink until the next wipe; pads with no LCD ignore both

# The models' writing areas all start near here and are about this wide. Nothing is clipped.
LEFT, TOP, WIDTH = 400, 350, 2250
_POSITION_TYPES, _PRESSURE_TYPE = (0, 1, 4), 7
_NEAR_AND_TOUCHING = 0x41
_NOISE = 4095


class TopazDecoder:
    def __init__(self) -> None:
        self._framer = Framer(lambda first: PACKET_BYTES)
        self._pressure: float | None = None  # most models never send any

    def feed(self, data: bytes) -> list[PenState]:
        states = []
        for status, x_low, x_high, y_low, y_high in self._framer.feed(data):
            kind = status >> 2 & 7
            x, y = x_high << 7 | x_low, y_high << 7 | y_low
            if kind == _PRESSURE_TYPE:
                self._pressure = (y & 1023) / 1023
            elif kind in _POSITION_TYPES and max(x, y) <= _NOISE and min(x, y) < _NOISE:
                down = status & _NEAR_AND_TOUCHING == _NEAR_AND_TOUCHING
                states.append(PenState((x - LEFT) / WIDTH, (y - TOP) / WIDTH, self._pressure, down))
        return states
