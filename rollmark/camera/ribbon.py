"""A Raspberry Pi's ribbon camera, which OpenCV cannot drive, read as JPEGs from `rpicam-vid`."""

import os
import select
import subprocess
import time
from collections.abc import Generator

import cv2
import numpy as np

from rollmark.camera.capture import HEIGHT_PX, WIDTH_PX
from rollmark.camera.sensor_modes import full_field_mode
from rollmark.errors import DeviceError
from rollmark.samples import Image

PROGRAM = "rpicam-vid"
ARGUMENTS = f"-t 0 -n --codec mjpeg --quality 90 --flush --width {WIDTH_PX} --height {HEIGHT_PX}"
STALL_S = 8.0  # libcamera takes a few seconds to start
LIST_S = 15.0  # it sets up every mode in turn, perhaps while the machine is still booting
MAX_JPEG_BYTES = 4_000_000
_START, _END = b"\xff\xd8\xff", b"\xff\xd9"


def newest_jpeg(stream: bytes) -> tuple[bytes | None, bytes]:
    """The last whole JPEG in these bytes, and those to keep for the next call."""
    head, end, rest = stream.rpartition(_END)
    _, start, body = head.rpartition(_START)
    return (start + body + end if start else None), rest[-MAX_JPEG_BYTES:]


def camera_listing() -> str:
    """What the program says is connected; empty if it is missing or does not answer."""
    try:
        asked = [PROGRAM, "--list-cameras"]
        ran = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True, timeout=LIST_S)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return ""
    return (ran.stdout + ran.stderr).decode(errors="replace")


def pictures(listing: str | None = None) -> Generator[Image, None, None]:
    # Left to choose for 640x480, the program takes a mode that crops the sensor.
    mode = full_field_mode(listing or camera_listing())
    try:
        process = subprocess.Popen(
            [PROGRAM, *ARGUMENTS.split(), *(["--mode", mode.argument] if mode else []), "-o", "-"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except FileNotFoundError:
        raise DeviceError(f"The ribbon camera needs {PROGRAM}, from rpicam-apps.") from None
    with process:
        assert process.stdout
        try:
            yield from _decoded(process.stdout.fileno())
        finally:
            process.kill()


def _decoded(pipe: int) -> Generator[Image, None, None]:
    kept, heard_s = b"", time.monotonic()
    while (left_s := heard_s + STALL_S - time.monotonic()) > 0:
        if not select.select([pipe], [], [], left_s)[0]:
            break
        if not (chunk := os.read(pipe, 1 << 20)):
            raise DeviceError("The ribbon camera is not connected, or another program has it.")
        jpeg, kept = newest_jpeg(kept + chunk)
        bgr = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
        if bgr is not None:
            heard_s = time.monotonic()
            yield np.asarray(bgr, np.uint8)
    raise DeviceError("The ribbon camera stopped sending pictures. Check its cable.")
