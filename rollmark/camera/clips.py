"""Reads a recorded clip: a video file, or a folder of frames."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from rollmark.camera.photos import read_photo
from rollmark.errors import InputError
from rollmark.samples import Frame

ASSUMED_FPS = 10  # for a folder, and for a video that does not state its rate
_HIGHEST_FPS = 240  # a browser's recording states 1,000, its clock's rate
_FRAME_SUFFIXES = {
    ".bmp", ".heic", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"
}  # fmt: skip


def read_clip(path: Path) -> Iterator[Frame]:
    """The clip's frames, timed from 0. In a folder, `frame2` comes before `frame10`."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    frames = _folder_frames(path) if path.is_dir() else _video_frames(path)
    first = next(frames, None)
    if first is None:
        raise InputError(f"{path} is neither a readable video nor a folder of pictures.")
    yield first
    yield from frames


def _folder_frames(folder: Path) -> Iterator[Frame]:
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _FRAME_SUFFIXES and not file.name.startswith(".")
    ]
    files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name))
    for count, file in enumerate(files):
        yield Frame(read_photo(file), count / ASSUMED_FPS)


def _video_frames(file: Path) -> Iterator[Frame]:
    video = cv2.VideoCapture(str(file.resolve()), cv2.CAP_FFMPEG)
    try:
        fps = video.get(cv2.CAP_PROP_FPS)
        fps = fps if 0 < fps <= _HIGHEST_FPS else ASSUMED_FPS
        count = 0
        while video.grab():
            read, bgr = video.retrieve()
            if read:
                yield Frame(np.asarray(bgr, np.uint8), count / fps)
            count += 1
    finally:
        video.release()
