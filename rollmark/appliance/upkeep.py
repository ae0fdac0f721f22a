"""Work beside the door, on a thread of its own: clock repair, expiry, templates and reports."""

import logging
import threading
import time
from typing import Self

from rollmark.accounts.actor import Actor
from rollmark.appliance.clock_repair import repair
from rollmark.appliance.expiry import expire
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers
from rollmark.records.audit import System
from rollmark.records.database import Records
from rollmark.reports.grids import catch_up

TURN_S = 0.5
EXPIRE_EVERY_S = 3600
CATCH_UP_EVERY_S = 15
RETRY_S = 30

log = logging.getLogger(__name__)


class Upkeep:
    """As a context manager, it runs `step` in the background until the block ends."""

    def __init__(self, records: Records, matchers: Matchers | None = None) -> None:
        """With the door's `matchers`, a rebuild loads no second copy of their models."""
        self._records = records
        self._galleries = Galleries(records, matchers)
        self._rebuilding = True  # one a turn, which leaves the processor to the door
        self._expire_at_s = self._catch_up_at_s = float("-inf")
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
            self._expire_at_s, self._rebuilding = now_s + EXPIRE_EVERY_S, True
        if self._rebuilding and self._records.settings.door.uses_signature:
            self._rebuilding = self._galleries.rebuild_a_signature()
        if now_s >= self._catch_up_at_s and not catch_up(self._records):
            self._catch_up_at_s = now_s + CATCH_UP_EVERY_S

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
