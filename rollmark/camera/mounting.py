"""A camera that is mounted on its side or upside down, or that mirrors its picture."""

import cv2
import numpy as np

from rollmark.samples import Frame, Image
from rollmark.settings.devices import DeviceSettings

ROTATIONS = (0, 90, 180, 270)

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def rotated(bgr: Image, clockwise_deg: int) -> Image:
    return np.asarray(cv2.rotate(bgr, _TURNS[clockwise_deg]), np.uint8) if clockwise_deg else bgr


def upright(frame: Frame, mount: DeviceSettings) -> Frame:
    """As a camera that is the right way up, and does not mirror, would have taken it."""
    bgr = rotated(frame.bgr, mount.rotation)
    if mount.mirrored:
        bgr = np.asarray(cv2.flip(bgr, 1), np.uint8)
    return frame if bgr is frame.bgr else Frame(bgr, frame.taken_at_s)
