"""A ribbon camera's sensor modes, as `rpicam-vid --list-cameras` prints them."""

import re
from dataclasses import dataclass

SMOOTH_FPS = 15  # the full-resolution modes are slower, and cost the most to scale down

_CAMERA = re.compile(r"^\d+ : (.*)", re.MULTILINE)
_SIZE = re.compile(r"\[(\d+)x(\d+)")
_FORMAT_OR_MODE = re.compile(
    r"'[A-Z]+(?P<bits>\d+)(?P<packing>\w*)'"
    r"|(?P<width>\d+)x(?P<height>\d+) +\[(?P<fps>[\d.]+) fps"
    r" - \(.*?\)/(?P<across>\d+)x(?P<down>\d+)"
)


@dataclass(frozen=True, slots=True)
class SensorMode:
    width: int
    height: int
    bits: int
    packed: bool
    fps: float
    field: int  # how many of the sensor's pixels it spans

    @property
    def argument(self) -> str:
        return f"{self.width}:{self.height}:{self.bits}:{'P' if self.packed else 'U'}"


def has_camera(listing: str) -> bool:
    return any("/usb" not in camera for camera in _CAMERA.findall(listing))


def full_field_mode(listing: str) -> SensorMode | None:
    """The first camera's smallest mode of those that see the most."""
    return max(
        _modes(listing),
        key=lambda mode: (mode.fps >= SMOOTH_FPS, mode.field, -mode.width, mode.bits),
        default=None,
    )


def _modes(listing: str) -> list[SensorMode]:
    parts = _CAMERA.split(listing)
    if len(parts) < 3 or not (size := _SIZE.search(parts[1])):
        return []
    sensor_width, sensor_height = map(int, size.groups())
    modes, bits, packed = [], 0, False
    for found in _FORMAT_OR_MODE.finditer(parts[2]):
        if found["bits"]:
            bits, packed = int(found["bits"]), bool(found["packing"])
            continue
        width, height = int(found["width"]), int(found["height"])
        field = int(found["across"]) * int(found["down"])
        if not 0 < field <= sensor_width * sensor_height:
            # A camera in use lists no true crops. A mode that divides the sensor evenly is whole.
            whole = sensor_width % width == sensor_height % height == 0
            field = sensor_width * sensor_height if whole else width * height
        modes.append(SensorMode(width, height, bits, packed, float(found["fps"]), field))
    return modes
