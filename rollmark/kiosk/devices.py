"""Builds a kiosk on the devices that the settings name."""

from rollmark.camera.sources import Camera, open_camera
from rollmark.kiosk.service import Kiosk
from rollmark.records.database import Records
from rollmark.samples import Frame
from rollmark.signature_pad.sources import open_pad


def open_kiosk(records: Records, camera: str | None = None, pad: str | None = None) -> Kiosk:
    devices = records.settings.devices
    opened_pad = open_pad(pad or devices.pad)
    return Kiosk(records, _CameraIfUsed(records, camera or devices.camera), opened_pad)


class _CameraIfUsed:
    """At a site that has turned faces off, the camera is not even switched on."""

    def __init__(self, records: Records, source: str) -> None:
        self._records, self._source = records, source
        self._camera: Camera | None = None
        self.newest()

    @property
    def fault(self) -> str | None:
        camera = self._camera
        return camera.fault if camera else None

    def newest(self) -> Frame | None:
        if not self._records.settings.door.uses_face:
            self.close()
            return None
        self._camera = self._camera or open_camera(self._source)
        return self._camera.newest()

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera:
            camera.close()
