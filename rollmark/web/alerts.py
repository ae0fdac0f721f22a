"""What a lecturer should know about the door and the clock."""

import time
from typing import TYPE_CHECKING, Literal, NamedTuple

from starlette.datastructures import State

from rollmark.accounts.actor import Actor
from rollmark.appliance.clock_repair import count_held
from rollmark.appliance.health import decisions_waiting

if TYPE_CHECKING:
    from rollmark.kiosk.service import Kiosk

STALLED_S = 15  # the door's loop turns many times a second


class Alert(NamedTuple):
    tone: Literal["warn", "bad"]
    text: str
    address: str = "/kiosk"  # where it can be put right


def site_alerts(state: State) -> list[Alert]:
    kiosk: Kiosk | None = state.kiosk
    alerts = []
    if state.phone_fault:
        alerts.append(Alert("warn", "Phones cannot reach these pages: see Settings.", "/settings"))
    if kiosk is not None:
        health = kiosk.health()
        faults = {
            "The camera is not working": None if health.lacks_a_camera else health.camera_fault,
            "The signature pad is not working": health.pad_fault,
            "Marks cannot be saved": health.storage_fault,
        }
        alerts += [Alert("bad", f"{what}: {why}") for what, why in faults.items() if why]
        if health.camera_fault and health.lacks_a_camera:
            offer = "Enrolment and the door screen offer “Use this device's camera”."
            alerts.append(Alert("warn", f"No camera is set up. {health.camera_fault} {offer}"))
        if time.monotonic() - health.progress_s > STALLED_S:
            alerts.append(Alert("bad", "The door has stopped answering. Mark students here."))
    held = count_held(state.rollmark)
    waiting = f"Check-ins waiting for a place on the register: {held}."
    if not state.records.clock.stamp().trusted:
        alerts.append(Alert("warn", f"This kiosk does not know the time. {waiting}"))
    elif held:
        alerts.append(Alert("warn", waiting))
    return alerts


def administrators_alerts(actor: Actor) -> list[Alert]:
    return [Alert("warn", check.detail) for check in decisions_waiting(actor)]
