"""The time, and whether it is known or only the machine's guess."""

import ctypes
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rollmark.atomic import replacing
from rollmark.errors import InputError

TOLD_FILE = "clock.txt"
HARDWARE_AGREES_S = 120
MAX_CORRECTION_DAYS = 300  # a mistyped year must not make every template expire

# Signs of a machine that may start from the time it saved before it was switched off.
_RESUMES_SAVED_TIME = ("run/systemd/timesync", "etc/fake-hwclock.data", "proc/device-tree/model")


@dataclass(frozen=True, slots=True)
class Stamp:
    at: float  # seconds since 1970, UTC
    trusted: bool
    boot_id: str
    monotonic_s: float


class Clock(Protocol):
    def stamp(self) -> Stamp: ...

    def tell(self, at: float) -> None:
        """Sets the time from a person's reading. It holds until the next boot."""


def known_time(clock: Clock) -> float:
    """The time, or an error while it is only a guess."""
    stamp = clock.stamp()
    if not stamp.trusted:
        raise InputError(
            "This kiosk does not know the time. Set it on the Kiosk page or with "
            "`rollmark clock set`, then try again."
        )
    return stamp.at


class SystemClock:
    """A time server is believed first, then a person, then a battery-backed clock."""

    def __init__(self, home: Path | None = None, root: Path = Path("/")) -> None:
        self._told = home and home / TOLD_FILE
        self._root = root
        self._boot_id = _text(root / "proc/sys/kernel/random/boot_id")
        self._vouched = not any((root / sign).exists() for sign in _RESUMES_SAVED_TIME)
        self._synchronised = self._vouched

    def stamp(self) -> Stamp:
        # Asked before the time is read, or a step between the two would vouch for the old time.
        self._synchronised = self._synchronised or self._hears_time_server()
        at, monotonic_s = time.time(), _since_boot_s()
        if not self._synchronised:
            if (booted_at := self._told_boot_time()) is not None:
                return Stamp(booted_at + monotonic_s, True, self._boot_id, monotonic_s)
            self._vouched = self._vouched or self._hardware_agrees(at)
        return Stamp(at, self._synchronised or self._vouched, self._boot_id, monotonic_s)

    def tell(self, at: float) -> None:
        self.stamp()
        if self._synchronised or self._told is None:
            raise InputError("This machine keeps its own time. Change it in the system's settings.")
        if not abs(at - time.time()) < MAX_CORRECTION_DAYS * 86400:
            raise InputError(
                f"That is over {MAX_CORRECTION_DAYS} days from the machine's own date. Check the "
                "year; if it is right, set the system's date first."
            )
        with replacing(self._told, private=True) as scratch:
            scratch.write_text(f"{self._boot_id} {at - _since_boot_s()}\n", encoding="ascii")

    def _hears_time_server(self) -> bool:
        return (self._root / "run/systemd/timesync/synchronized").exists() or kernel_synchronised()

    def _told_boot_time(self) -> float | None:
        with suppress(ValueError):
            boot_id, booted_at = (_text(self._told) if self._told else "").split()
            if boot_id == self._boot_id:
                return float(booted_at)
        return None

    def _hardware_agrees(self, at: float) -> bool:
        """A clock chip with no battery restarts years back, and the saved time overrides it."""
        chip = _text(self._root / "sys/class/rtc/rtc0/since_epoch")
        return chip.isdecimal() and abs(int(chip) - at) < HARDWARE_AGREES_S


def kernel_synchronised() -> bool:
    """What chrony and ntpd report, which leave no file. With no modes set, adjtimex only reads."""
    time_error = 5
    timex = ctypes.create_string_buffer(512)
    return sys.platform == "linux" and ctypes.CDLL(None).adjtimex(timex) in range(time_error)


def _since_boot_s() -> float:
    """Unlike `time.monotonic`, the boot clock goes on through a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) if sys.platform == "linux" else time.monotonic()


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="ascii").strip()
    except OSError:
        return ""


@dataclass(slots=True)
class SimulatedClock:
    """Stands still until `at`, the true time, is changed. It shows `behind_s` less than that."""

    at: float
    trusted: bool = True
    behind_s: float = 0.0
    boot_id: str = "simulated"

    def stamp(self) -> Stamp:
        return Stamp(self.at - self.behind_s, self.trusted, self.boot_id, self.at)

    def tell(self, at: float) -> None:
        self.trusted, self.behind_s = True, self.at - at
