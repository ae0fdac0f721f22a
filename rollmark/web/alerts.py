"""What a lecturer should know about the door, the clock and sync."""

import time
from typing import TYPE_CHECKING, Literal, NamedTuple

from rollmark.records.clock_repair import held_count
from rollmark.records.database import Records
from rollmark.sync.status import target_names, target_statuses

if TYPE_CHECKING:
    from rollmark.kiosk.service import Kiosk

STALLED_S = 15  # the door's loop turns many times a second
TARGETS = {"folder": "Export folder", "postgresql": "Central database", "moodle": "Moodle"}


class Alert(NamedTuple):
    tone: Literal["warn", "bad"]
    text: str
    address: str = "/kiosk"  # where it can be put right


def site_alerts(records: Records, kiosk: "Kiosk | None") -> list[Alert]:
    alerts = []
    if kiosk is not None:
        health = kiosk.health()
        faults = {
            "The camera is not working": health.camera_fault,
            "The signature pad is not working": health.pad_fault,
            "Marks cannot be saved": health.storage_fault,
        }
        alerts += [Alert("bad", f"{what}: {why}") for what, why in faults.items() if why]
        if time.monotonic() - health.progress_s > STALLED_S:
            alerts.append(Alert("bad", "The door has stopped answering. Mark students here."))
    held = held_count(records)
    waiting = f"Check-ins waiting for a place on the register: {held}."
    if not records.clock.stamp().trusted:
        alerts.append(Alert("warn", f"This kiosk does not know the time. {waiting}"))
    elif held:
        alerts.append(Alert("warn", waiting))
    return alerts


class SyncLine(NamedTuple):
    target: str
    last_success: float | None
    last_error: str | None
    backlog: int


def sync_lines(records: Records) -> list[SyncLine]:
    """The export folder is on by default, so it is left out until sync has run."""
    has_run = records.value("SELECT 1 FROM sync_targets")
    if not has_run and target_names(records.settings) == ["folder"]:
        return []  # and its backlog, which is every mark, is not counted
    return [
        SyncLine(TARGETS[status.name], status.last_success, status.last_error, status.backlog)
        for status in target_statuses(records)
        if status.name != "folder" or status.last_success or status.last_error
    ]
