"""Prints how doors are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rollmark.cli.console import print_json, print_table

if TYPE_CHECKING:
    from rollmark.sync.campus import DoorState


def print_doors(doors: Sequence["DoorState"], as_json: bool) -> None:
    from rollmark.records.times import iso_utc

    table = []
    for door in doors:
        last_sync = None if door.last_sync is None else iso_utc(door.last_sync)
        if as_json:
            fields: dict[str, Any] = door.model_dump(exclude={"silent_s"})
            print_json(fields | {"last_sync": last_sync, "silent": door.is_silent})
        faults = ["It has stopped syncing."] * door.is_silent
        faults += [f"{fault.check.capitalize()}: {fault.detail}" for fault in door.faults]
        allowed = "no" if not door.allowed else "as an office" if door.office else "yes"
        table.append((door.door, allowed, door.place, last_sync, " ".join(faults)))
    if not as_json:
        print_table(["Door", "Allowed", "Place", "Last sync", "Faults"], table)
