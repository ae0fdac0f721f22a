"""The time, with what is needed to put it right if it turns out to be wrong."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Stamp:
    at: float  # seconds since 1970, UTC
    trusted: bool
    boot_id: str
    monotonic_s: float


class Clock(Protocol):
    def stamp(self) -> Stamp: ...


class SystemClock:
    def stamp(self) -> Stamp:
        boot_id = Path("/proc/sys/kernel/random/boot_id")
        synchronised = Path("/run/systemd/timesync/synchronized").exists()
        return Stamp(
            time.time(),
            synchronised or not Path("/run/systemd/timesync").exists(),
            boot_id.read_text().strip() if boot_id.exists() else "",
            time.monotonic(),
        )


@dataclass(slots=True)
class SimulatedClock:
    """Stands still until `at` is changed."""

    at: float
    trusted: bool = True

    def stamp(self) -> Stamp:
        return Stamp(self.at, self.trusted, "simulated", self.at)
