"""Any USB pen tablet that Linux knows, grabbed so that its pen cannot click the page.

The evdev package has no wheel for Arm, so the five ioctls that this needs are made directly.
"""

import errno
import fcntl
import os
import select
import struct
import time
from collections.abc import Generator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from rollmark.errors import DeviceError
from rollmark.signature_pad import input_events as events
from rollmark.signature_pad.pen import PenPoint

POLL_S = 0.2
NODES = Path("/dev/input")

# From <linux/input.h>; the same on x86-64 and Arm.
EVIOCGRAB, EVIOCSCLOCKID, EVIOCGABS = 0x40044590, 0x400445A0, 0x80184540
KEYS_PRESSED, KEYS_PRESENT, KEY_BYTES = 0x80604518, 0x80604521, 96
AXIS = struct.Struct("6i")

_FAULTS: dict[int | None, str] = {
    errno.ENOENT: "The pad is not plugged in.",
    errno.ENODEV: "The pad is not plugged in.",
    errno.EACCES: "This account may not use the pad. `rollmark install` sets that up.",
    errno.EBUSY: "Another program is using the pad.",
    errno.ENOTTY: "The pad's path is not that of an input device.",
    errno.EINVAL: "The pad's path names a device that has no pen.",
}


class Axis(NamedTuple):
    value: int
    least: int
    most: int
    fuzz: int
    flat: int
    per_mm: int


def tablet_points(path: str) -> Generator[list[PenPoint], None, None]:
    """With an empty path, the first tablet that has a pen."""
    try:
        with _opened(Path(path) if path else _first_pen()) as device:
            surface = _surface(device)
            fcntl.ioctl(device, EVIOCGRAB, 1)
            # Otherwise events carry the wall clock, which may be stepped in mid-signature.
            fcntl.ioctl(device, EVIOCSCLOCKID, struct.pack("i", time.CLOCK_MONOTONIC))
            decoder = events.EventDecoder(surface, lambda: _state(device))
            while True:
                if not select.select([device], [], [], POLL_S)[0]:
                    yield []
                elif data := os.read(device.fileno(), 256 * events.EVENT.size):
                    yield decoder.feed(data)
                else:
                    raise DeviceError(_FAULTS[errno.ENODEV])
    except OSError as error:
        fault = _FAULTS.get(error.errno, "The pad stopped answering. Check its cable.")
        raise DeviceError(fault) from error


def _opened(node: Path) -> FileIO:
    return FileIO(os.open(node, os.O_RDONLY | os.O_NONBLOCK))


def _first_pen() -> Path:
    """A tablet has several nodes: its buttons and its touch surface have no pen."""
    for node in sorted(NODES.glob("event*")):
        with suppress(OSError), _opened(node) as device:  # keyboards are closed to this account
            if _keys(device, KEYS_PRESENT) >> events.BTN_TOOL_PEN & 1:
                return node
    raise DeviceError("No pen tablet is plugged in, or this account may not use it.")


def _keys(device: FileIO, request: int) -> int:
    """One bit for each key code."""
    return int.from_bytes(fcntl.ioctl(device, request, bytes(KEY_BYTES)), "little")


def _axis(device: FileIO, code: int) -> Axis:
    return Axis(*AXIS.unpack(fcntl.ioctl(device, EVIOCGABS + code, bytes(AXIS.size))))


def _surface(device: FileIO) -> events.Surface:
    x, y, pressure = (_axis(device, code) for _, code in events.AXES)
    if x.most <= x.least:
        raise DeviceError(_FAULTS[errno.EINVAL])
    y_scale = x.per_mm / y.per_mm if x.per_mm and y.per_mm else 1.0
    return events.Surface(x.least, y.least, x.most - x.least, y_scale, pressure.most)


def _state(device: FileIO) -> events.State:
    pressed = _keys(device, KEYS_PRESSED)
    axes = {axis: _axis(device, axis[1]).value for axis in events.AXES}
    return axes | {key: pressed >> key[1] & 1 for key in (events.TOUCH, events.RUBBER)}
