"""Files that wait in memory between their upload and the click that confirms their preview."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rollmark.errors import NotFoundError

if TYPE_CHECKING:
    from rollmark.importing.rosters import Roster

KEPT_S = 30 * 60
KEPT_BYTES = 40 * 1024 * 1024
ENTRY_BYTES = 400  # about what a student takes in memory


@dataclass(frozen=True, slots=True)
class Upload:
    account: str
    course: str
    name: str
    content: bytes
    add: bool = False  # whoever or whatever the file leaves out stays as it is
    title: str = ""  # for a course that the file creates
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    at_s: float = field(default_factory=time.monotonic)
    readings: "dict[object, Roster]" = field(default_factory=dict)  # the latest, by its answers


class Uploads:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, Upload] = {}

    def keep(self, upload: Upload) -> None:
        with self._lock:
            self._kept[upload.id] = upload
            self._trim()

    def find(self, upload: str, account: str) -> Upload:
        with self._lock:
            self._trim()
            found = self._kept.get(upload)
        if found is None or found.account != account:
            raise NotFoundError("That file is no longer waiting here. Choose it again.")
        return found

    def drop(self, upload: Upload) -> None:
        with self._lock:
            self._kept.pop(upload.id, None)

    def _trim(self) -> None:
        size = 0
        for upload in reversed(list(self._kept.values())):
            size += len(upload.content) + 10_000  # so that empty files count for something too
            size += ENTRY_BYTES * sum(len(read.entries) for read in list(upload.readings.values()))
            if size > KEPT_BYTES or time.monotonic() - upload.at_s > KEPT_S:
                del self._kept[upload.id]
