"""Reads a device on a thread of its own, and opens it again whenever it fails."""

import logging
import threading
from collections.abc import Callable, Generator
from contextlib import closing

from rollmark.errors import RollmarkError

FIRST_RETRY_S = 0.1
SLOWEST_RETRY_S = 2.0

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # a command reports the fault itself, and once is enough


class DeviceThread:
    """`session` opens the device, and yields each time that it is seen to work."""

    def __init__(self, name: str, session: Callable[[], Generator[None, None, None]]) -> None:
        self.fault: str | None = None
        self.closing = threading.Event()
        self.tried = threading.Event()  # it has worked, or failed, at least once
        self._name = name
        self._session = session
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self.closing.set()
        self._thread.join(timeout=3)  # a driver stuck in the kernel must not hold up the exit

    def _run(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self.closing.is_set():
            try:
                with closing(self._session()) as working:
                    for _ in working:
                        self._report(None)
                        retry_s = FIRST_RETRY_S
                        if self.closing.is_set():
                            return
            except RollmarkError as error:
                self._report(str(error))
            except Exception as error:  # whatever a driver raises, the door must hear of it
                fault = f"The {self._name} stopped working ({type(error).__name__})."
                if fault != self.fault:
                    log.exception("The %s's driver failed.", self._name)
                self._report(fault)
            self.closing.wait(retry_s)
            retry_s = min(2 * retry_s, SLOWEST_RETRY_S)

    def _report(self, fault: str | None) -> None:
        if fault != self.fault:
            self.fault = fault
            log.warning("%s", fault or f"The {self._name} works again.")
        self.tried.set()
