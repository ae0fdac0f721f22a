"""Any USB pen tablet that Linux knows, grabbed so that its pen cannot click the page."""

import errno
import fcntl
import os
import select
import struct
import time
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any

import evdev

from rollmark.errors import DeviceError
from rollmark.signature_pad import input_events as events
from rollmark.signature_pad.pen import PenPoint

POLL_S = 0.2
EVIOCSCLOCKID = 0x400445A0

_FAULTS: dict[int | None, str] = {
    errno.ENOENT: "The pad is not plugged in.",
    errno.ENODEV: "The pad is not plugged in.",
    errno.EACCES: "This account may not use the pad. `rollmark install` sets that up.",
    errno.EBUSY: "Another program is using the pad.",
    errno.ENOTTY: "The pad's path is not that of an input device.",
}


def tablet_points(path: str) -> Generator[list[PenPoint], None, None]:
    """With an empty path, the first tablet that has a pen."""
    try:
        with closing(evdev.InputDevice(path) if path else _first_pen()) as device:
            decoder = events.EventDecoder(_surface(device), lambda: _state(device))
            device.grab()
            # Otherwise events carry the wall clock, which may be stepped in mid-signature.
            fcntl.ioctl(device.fd, EVIOCSCLOCKID, struct.pack("i", time.CLOCK_MONOTONIC))
            while True:
                if not select.select([device.fd], [], [], POLL_S)[0]:
                    yield []
                elif data := os.read(device.fd, 256 * events.EVENT.size):
                    yield decoder.feed(data)
                else:
                    raise DeviceError(_FAULTS[errno.ENODEV])
    except OSError as error:
        fault = _FAULTS.get(error.errno, "The pad stopped answering. Check its cable.")
        raise DeviceError(fault) from error


def _first_pen() -> Any:
    for path in sorted(evdev.list_devices()):
        with suppress(OSError):  # some other device, gone since the listing
            device = evdev.InputDevice(path)
            if events.BTN_TOOL_PEN in device.capabilities().get(events.EV_KEY, []):
                return device
            device.close()
    raise DeviceError("No pen tablet is plugged in, or this account may not use it.")


def _surface(device: Any) -> events.Surface:
    axes = dict(device.capabilities().get(events.EV_ABS, []))
    x, y, pressure = (axes.get(a) for a in (events.ABS_X, events.ABS_Y, events.ABS_PRESSURE))
    if not (x and y and x.max > x.min):
        raise DeviceError("The pad's path names a device that has no pen.")
    y_scale = x.resolution / y.resolution if x.resolution and y.resolution else 1.0
    return events.Surface(x.min, y.min, x.max - x.min, y_scale, pressure.max if pressure else 0)


def _state(device: Any) -> events.State:
    pressed = device.active_keys()
    axes = {axis: device.absinfo(axis[1]).value for axis in (events.X, events.Y, events.PRESSURE)}
    return axes | {key: key[1] in pressed for key in (events.TOUCH, events.RUBBER)}
