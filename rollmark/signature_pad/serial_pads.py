"""Opens serial pads and reads them. Each driver yields points, or none, every few milliseconds."""

import errno
import termios
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import serial

from rollmark.errors import DeviceError
from rollmark.signature_pad import isdv4, topaz
from rollmark.signature_pad.packets import Pacer
from rollmark.signature_pad.pen import PenPoint

POLL_S = 0.05
ISDV4_STOP_S = 0.25
ISDV4_REPLY_S = 1.0
PARITIES = {"odd": serial.PARITY_ODD, "even": serial.PARITY_EVEN, "none": serial.PARITY_NONE}

_FAULTS: dict[int | None, str] = {
    errno.ENOENT: "The pad is not plugged in.",
    errno.EACCES: "This account may not use the pad: it is not in the dialout group.",
    errno.EBUSY: "Another program is using the pad.",
    errno.EAGAIN: "Another program is using the pad.",
}


def topaz_points(
    path: str, wipe: threading.Event, *, baud: int, parity: str
) -> Generator[list[PenPoint], None, None]:
    bits = 10 if parity == "none" else 11
    decoder, pacer = topaz.TopazDecoder(), Pacer(1000 * topaz.PACKET_BYTES * bits / baud)
    with _opened(path, baud, PARITIES[parity]) as port:
        wipe.set()  # the last signature before a crash or an unplugging may still be showing
        while True:
            if wipe.is_set():
                wipe.clear()
                port.write(topaz.CLEAR_SCREEN)
            yield pacer.timed(decoder.feed(_burst(port)), 1000 * time.monotonic())


def isdv4_points(path: str) -> Generator[list[PenPoint], None, None]:
    for baud in isdv4.BAUDS:
        decoder, pacer = isdv4.Isdv4Decoder(), Pacer(1000 * isdv4.PACKET_BYTES * 10 / baud)
        with _opened(path, baud, serial.PARITY_NONE) as port:
            port.write(isdv4.STOP)
            time.sleep(ISDV4_STOP_S)
            port.reset_input_buffer()
            port.write(isdv4.QUERY)
            give_up_s = time.monotonic() + ISDV4_REPLY_S
            while decoder.maxima is None and time.monotonic() < give_up_s:
                decoder.feed(_burst(port))
            if decoder.maxima:
                port.write(isdv4.START)
                while True:
                    yield pacer.timed(decoder.feed(_burst(port)), 1000 * time.monotonic())
    raise DeviceError("The pad does not answer as a Wacom ISDv4 digitiser.")


def _burst(port: serial.Serial) -> bytes:
    first = port.read(1)
    return first + port.read(port.in_waiting)


@contextmanager
def _opened(path: str, baud: int, parity: str) -> Iterator[serial.Serial]:
    try:
        with serial.Serial(
            path, baud, parity=parity, timeout=POLL_S, write_timeout=1, exclusive=True
        ) as port:
            yield port
    except (OSError, termios.error) as error:
        fault = _FAULTS.get(getattr(error, "errno", None))
        raise DeviceError(fault or "The pad stopped answering. Check its cable.") from error
