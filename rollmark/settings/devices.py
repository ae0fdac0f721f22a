"""The camera and the pad."""

from pydantic import Field

from rollmark.settings.section import Section


class DeviceSettings(Section):
    camera: str = "auto"
    rotation: int = Field(0, ge=0, le=270, multiple_of=90)  # clockwise, to stand the picture up
    mirrored: bool = False  # the camera swaps left and right
    pad: str = "screen"
