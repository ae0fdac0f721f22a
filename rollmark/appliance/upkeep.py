"""Site-wide work that runs beside the door, on a thread of its own: clock repair and expiry."""

import logging
import threading
import time
from typing import Self

from rollmark.accounts.actor import Actor
from rollmark.appliance.clock_repair import repair
from rollmark.appliance.expiry import expire
from rollmark.records.audit import System
from rollmark.records.database import Records

TURN_S = 0.5
EXPIRE_EVERY_S = 3600
RETRY_S = 30

log = logging.getLogger(__name__)


class Upkeep:
    """As a context manager, it runs `step` in the background until the block ends."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._expire_at_s = float("-inf")
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def step(self, now_s: float) -> None:
        """One turn, at this monotonic time."""
        repair(self._records)
        if now_s >= self._expire_at_s and expire(Actor(self._records, System.EXPIRY)):
            self._expire_at_s = now_s + EXPIRE_EVERY_S

    def _run(self) -> None:
        wait_s = 0.0
        while not self._stop.wait(wait_s):
            try:
                self.step(time.monotonic())
                wait_s = TURN_S
            except Exception:  # a full disk, say; upkeep must resume once it is mended
                log.exception("Upkeep failed, and will be tried again.")
                wait_s = RETRY_S
        self._records.close()
