"""Walks a technician through each device. It opens no database and keeps nothing.

The report is meant to be sent on, so it tells of the devices and never of who used them.
"""

import os
import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

from rollmark.appliance import doctor
from rollmark.appliance.health import HealthCheck
from rollmark.appliance.tryout.card import try_card_reader
from rollmark.appliance.tryout.face import try_camera
from rollmark.appliance.tryout.pen import try_pad
from rollmark.enrollment.matchers import Matchers
from rollmark.settings import Settings

_BOARD = Path("/sys/firmware/devicetree/base/model")
_STOP_THE_DOOR = (
    "Run `sudo systemctl stop rollmark`, try again, and then `sudo systemctl start rollmark`."
)


def try_devices(
    settings: Settings,
    say: Callable[[str], None],
    keys: TextIO,
    camera: str | None = None,
    pad: str | None = None,
) -> Iterator[HealthCheck]:
    """`say` shows an instruction at once, and `keys` is where a card reader types."""
    yield HealthCheck("machine", "ok", _machine())
    matchers, door = Matchers(settings), doctor.running_door(settings)
    yield from doctor.models(matchers)
    for name, attempt, asked, used in (
        ("camera", partial(try_camera, mount=settings.devices), camera, settings.door.uses_face),
        ("pad", try_pad, pad, settings.door.uses_signature),
    ):
        source = asked or getattr(settings.devices, name)
        if not (asked or used):
            yield HealthCheck(name, "ok", "This site does not use one.")
        elif door and not asked and source != "screen":
            yield HealthCheck(name, "failed", "The running door has it.", _STOP_THE_DOOR)
        else:
            yield from doctor.guarded(name, partial(attempt, source, matchers, say))
    yield try_card_reader(keys, say)


def _machine() -> str:
    board = _BOARD.read_text(encoding="utf-8").strip("\0") if _BOARD.exists() else "A computer"
    return (
        f"{board} with {os.cpu_count()} cores, {platform.platform()}, "
        f"Python {platform.python_version()}, Rollmark {version('rollmark')}."
    )
