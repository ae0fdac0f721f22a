"""Cameras that OpenCV opens: USB webcams and RTSP streams."""

import os
import sys
import time
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from rollmark.errors import DeviceError
from rollmark.samples import Image

WIDTH_PX, HEIGHT_PX = 640, 480
SETTLE_S = 0.5  # while the exposure finds its level
STREAM_TIMEOUT_MS = 5000
STABLE_NAMES = Path("/dev/v4l/by-id")


def usb_webcams() -> list[Path]:
    """The stable device paths of USB webcams. A camera's second node has only metadata."""
    return sorted(STABLE_NAMES.glob("*-video-index0"))


def webcam_pictures(device: int | Path) -> Generator[Image, None, None]:
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "2")  # a stall would block for 10 s
    if sys.platform == "linux":
        node = Path(f"/dev/video{device}") if isinstance(device, int) else device
        if not node.exists():
            raise DeviceError("The camera is not plugged in.")
        if not os.access(node, os.R_OK | os.W_OK):
            raise DeviceError("This account may not use the camera: it is not in the video group.")
        video = cv2.VideoCapture(str(node), cv2.CAP_V4L2)
    else:
        video = cv2.VideoCapture(device if isinstance(device, int) else str(device))
    video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # must precede the size
    video.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH_PX)
    video.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT_PX)
    yield from _read(video, SETTLE_S, "The camera gives no picture. Another program may have it.")


def stream_pictures(address: str) -> Generator[Image, None, None]:
    """No message names the address, which often holds the camera's password."""
    os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, STREAM_TIMEOUT_MS]
    timeouts += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, STREAM_TIMEOUT_MS]
    video = cv2.VideoCapture(address, cv2.CAP_FFMPEG, timeouts)
    yield from _read(video, 0, "The network camera does not answer, or refuses its password.")


def _read(video: cv2.VideoCapture, settle_s: float, silent: str) -> Generator[Image, None, None]:
    try:
        if not video.grab():  # an open device proves nothing: a busy one opens too
            raise DeviceError(silent)
        settled_s = time.monotonic() + settle_s
        while (result := video.read())[0]:
            if time.monotonic() >= settled_s:
                yield np.asarray(result[1], np.uint8)
        raise DeviceError("The camera stopped sending pictures. Check its cable.")
    finally:
        video.release()
