"""The door's pad: its points as they come, and plain words while it is down."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import Protocol

from rollmark.device_thread import DeviceThread
from rollmark.errors import InputError
from rollmark.samples import MAX_TRACE_POINTS
from rollmark.signature_pad.pen import PenPoint

__all__ = ["Pad", "PenPoint", "ThreadedPad", "open_pad", "pad_driver"]

# Opens the device and yields its points. The event asks it to wipe its screen.
Driver = Callable[[threading.Event], Generator[list[PenPoint], None, None]]

TOPAZ_BAUDS = ("9600", "19200", "38400", "57600", "115200")


class Pad(Protocol):
    @property
    def fault(self) -> str | None:
        """What is wrong, in plain words, for as long as it is."""

    def points(self) -> list[PenPoint]:
        """The points since the last call; never blocks. Each stroke ends with a pen-up point."""

    def clear(self) -> None:
        """Wipes an LCD pad, from which the next student could trace the signature."""

    def close(self) -> None: ...


def open_pad(source: str) -> "ThreadedPad | None":
    driver = pad_driver(source)
    return ThreadedPad(driver) if driver else None


def pad_driver(source: str) -> Driver | None:
    """`topaz:PORT[,BAUD[,PARITY]]`, `isdv4:PORT` or `evdev[:PATH]`; None for `screen`."""
    if source == "screen":
        return None
    kind, _, path = source.partition(":")
    if kind == "evdev" and sys.platform == "linux":
        from rollmark.signature_pad.tablet import tablet_points

        return lambda wipe: tablet_points(path)
    if kind == "isdv4" and path:
        from rollmark.signature_pad.serial_pads import isdv4_points

        return lambda wipe: isdv4_points(path)
    if kind == "topaz" and path:
        return _topaz(*path.split(",", 2))
    raise InputError(
        f"A pad is screen, topaz:PORT, isdv4:PORT or, on Linux, evdev[:PATH]; not '{source}'."
    )


def _topaz(port: str, baud: str = "19200", parity: str = "odd") -> Driver:
    from rollmark.signature_pad.serial_pads import PARITIES, topaz_points

    if baud not in TOPAZ_BAUDS or parity not in PARITIES:
        raise InputError(
            f"In topaz:PORT,BAUD,PARITY the baud rate is one of {', '.join(TOPAZ_BAUDS)}, "
            f"and the parity one of {', '.join(PARITIES)}."
        )
    return partial(topaz_points, port, baud=int(baud), parity=parity)


class ThreadedPad:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._points: deque[PenPoint] = deque(maxlen=MAX_TRACE_POINTS)
        self._wipe = threading.Event()
        self._thread = DeviceThread("pad", self._session)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        return self._thread.fault

    def points(self) -> list[PenPoint]:
        return [self._points.popleft() for _ in range(len(self._points))]

    def clear(self) -> None:
        self._wipe.set()

    def wait_until_tried(self, timeout_s: float) -> None:
        """Waits for the first try at opening the pad. Before it, `fault` says nothing."""
        self._thread.tried.wait(timeout_s)

    def close(self) -> None:
        self._thread.close()

    def _session(self) -> Generator[None, None, None]:
        """Hovering is dropped: only some pads report it, and a pen left lying would never stop."""
        touching: PenPoint | None = None
        try:
            with closing(self._driver(self._wipe)) as bursts:
                for burst in bursts:
                    yield
                    for point in burst:
                        if point.pen_down:
                            self._points.append(point)
                        elif touching:  # a pen out of range reports a stale or empty position
                            self._points.append(point._replace(x=touching.x, y=touching.y))
                        touching = point if point.pen_down else None
        finally:
            if touching:  # unplugged in mid-stroke
                self._points.append(touching._replace(pen_down=False))
