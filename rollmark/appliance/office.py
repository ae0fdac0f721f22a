"""An office has no door to run. It keeps in step with the centre while its pages are served."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rollmark.accounts.actor import Actor
from rollmark.appliance.door_faults import own_faults
from rollmark.errors import RollmarkError
from rollmark.sync.actions import sync_with_centre

SYNC_EVERY_S = 120

log = logging.getLogger(__name__)


@contextmanager
def keeping_in_step(actor: Actor) -> Iterator[None]:
    stop = threading.Event()

    def run() -> None:
        wait_s = 0
        while actor.records.settings.sync.postgresql and not stop.wait(wait_s):
            wait_s = SYNC_EVERY_S
            with suppress(RollmarkError):  # another sync is running, or the disk is full
                if error := sync_with_centre(actor, lambda: own_faults(actor, None)).error:
                    log.warning("Sync failed: %s", error)
        actor.records.close()

    # Not joined: a server that has gone quiet must not hold up stopping, and sync is safe to kill.
    threading.Thread(target=run, name="sync", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
