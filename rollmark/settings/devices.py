"""The camera and the pad."""

from rollmark.settings.section import Section


class DeviceSettings(Section):
    camera: str = "auto"
    pad: str = "screen"
