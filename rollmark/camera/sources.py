"""The door's camera: only the newest frame is used, and every failure has plain words."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from rollmark.camera import capture, ribbon, sensor_modes
from rollmark.camera.clips import ASSUMED_FPS, read_clip
from rollmark.device_thread import DeviceThread
from rollmark.errors import DeviceError, InputError
from rollmark.samples import Frame, Image

Pictures = Generator[Image, None, None]

STALE_S = 1.0  # an older frame could show the previous student
SILENT_S = 5.0
BLACK_S = 2.0  # longer than a sleeve takes to pass the lens
FROZEN_S = 2.0  # sensor noise makes every real frame differ
STREAM_FROZEN_S = 30.0  # but a video encoder repeats a still scene until its next key frame
BLACK_LEVEL = 24  # of 255; video black is 16
MAX_SIDE_PX = 1280
SILENT = "The camera is sending no picture."


class Camera(Protocol):
    @property
    def fault(self) -> str | None:
        """What is wrong, in plain words, for as long as it is."""

    def newest(self) -> Frame | None:
        """The latest frame not yet handed out. An older one could show the previous student."""

    def close(self) -> None: ...


def open_camera(source: str) -> Camera:
    return ThreadedCamera(*camera_source(source))


def camera_source(source: str) -> tuple[Callable[[], Pictures], float | None]:
    """`auto`, an index, a path under /dev, `picamera`, an rtsp:// address, a video or a folder.

    Returns what opens it, and after how long one unchanging picture means that it is frozen.
    """
    if source == "auto":
        return _first_found, FROZEN_S
    if source == "picamera":
        return ribbon.pictures, FROZEN_S
    if source.isdecimal() and len(source) <= 3:
        return partial(capture.webcam_pictures, int(source)), FROZEN_S
    if source.startswith("/dev/") and not source.startswith("/dev/shm/"):
        return partial(capture.webcam_pictures, Path(source)), FROZEN_S
    if source.lower().startswith(("rtsp://", "rtsps://")):
        return partial(capture.stream_pictures, source), STREAM_FROZEN_S
    if not source or "://" in source:
        raise InputError(
            "A camera is auto, an index, a path under /dev, picamera, an rtsp:// address, "
            "a video file or a folder of frames."
        )
    path = Path(source).expanduser()
    if not path.is_dir():  # a folder may be filled later
        next(read_clip(path))
    return partial(_played, path), None


class ThreadedCamera:
    """Reads without pause, so that no queue of old frames builds up in the driver."""

    def __init__(self, pictures: Callable[[], Pictures], frozen_s: float | None) -> None:
        self._pictures = pictures
        self._frozen_s = frozen_s
        self._lock = threading.Lock()
        self._waiting: Frame | None = None
        # These outlive a reopening, so that a camera that comes back as it was is still at fault.
        self._previous: Image | None = None
        self._heard_s = self._changed_s = self._lit_s = time.monotonic()
        self._thread = DeviceThread("camera", self._session)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        if self._thread.fault is None and time.monotonic() - self._heard_s > SILENT_S:
            return SILENT
        return self._thread.fault

    def newest(self) -> Frame | None:
        with self._lock:
            frame, self._waiting = self._waiting, None
        if frame is None or time.monotonic() - frame.taken_at_s > STALE_S:
            return None
        scale = MAX_SIDE_PX / max(frame.bgr.shape)
        if scale >= 1:
            return frame
        smaller = cv2.resize(frame.bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return Frame(np.asarray(smaller, np.uint8), frame.taken_at_s)

    def close(self) -> None:
        self._thread.close()

    def _session(self) -> Generator[None, None, None]:
        opened_s = None
        with closing(self._pictures()) as pictures:
            for bgr in pictures:
                now_s = self._heard_s = time.monotonic()
                opened_s = opened_s or now_s
                lit = bool((bgr[::8, ::8] > BLACK_LEVEL).mean() > 0.002)
                repeated = self._repeats(bgr)
                self._lit_s = now_s if lit else self._lit_s
                self._changed_s = self._changed_s if repeated else now_s
                if now_s - max(self._lit_s, opened_s) > BLACK_S:
                    raise DeviceError("The camera's picture is black. Uncover it, or add light.")
                if self._frozen_s and now_s - max(self._changed_s, opened_s) > self._frozen_s:
                    raise DeviceError("The camera's picture is frozen.")
                if not repeated and (lit or self._thread.fault is None):
                    yield
                    with self._lock:
                        self._waiting = Frame(bgr, now_s)
                elif self._thread.closing.is_set():
                    return

    def _repeats(self, bgr: Image) -> bool:
        previous, self._previous = self._previous, bgr
        if self._frozen_s is None or previous is None:
            return False
        return np.array_equal(bgr[::16], previous[::16]) and np.array_equal(bgr, previous)


def _first_found() -> Pictures:
    """Looks again at each opening, because a replugged camera may have another number."""
    if webcams := capture.usb_webcams():
        return capture.webcam_pictures(webcams[0])
    # Raspberry Pi OS has the ribbon camera's program whether or not it has such a camera.
    if sensor_modes.has_camera(listing := ribbon.camera_listing()):
        return ribbon.pictures(listing)
    return capture.webcam_pictures(0)


def _played(path: Path) -> Pictures:
    """At the clip's own rate, over and over. A folder is listed afresh each time round."""
    while True:
        started_s = time.monotonic()
        last_s, gap_s = 0.0, 1 / ASSUMED_FPS
        for frame in read_clip(path):
            gap_s, last_s = (frame.taken_at_s - last_s) or gap_s, frame.taken_at_s
            time.sleep(max(0, started_s + last_s - time.monotonic()))
            yield frame.bgr
        time.sleep(max(0, started_s + last_s + gap_s - time.monotonic()))
