"""OpenCV's Haar cascade: quick, and blind to tilted or badly lit faces."""

import threading
from collections.abc import Iterator
from pathlib import Path

import cv2

from rollmark.models.face.geometry import Detection, grey, scaled, square
from rollmark.samples import Image

_WINDOW_PX = 20


class HaarDetector:
    def __init__(self) -> None:
        folder = Path(cv2.__file__).with_name("data")
        self._cascade = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self._lock = threading.Lock()  # a cascade keeps its scratch space in itself

    def octaves(
        self,
        picture: Image,
        smallest_px: float,
        largest_px: float | None = None,
        step: float = 1.19,
    ) -> Iterator[list[Detection]]:
        """Every window that looks like a face, an octave of sizes at a time, largest first.

        OpenCV tries four times as many places once a face is twice its window, so each octave
        gets a picture of its own size.
        """
        largest_px = largest_px or min(picture.shape[:2])
        levels = [grey(scaled(picture, _WINDOW_PX / smallest_px))]
        while smallest_px * 2 ** len(levels) < largest_px:
            levels.append(scaled(levels[-1], 0.5))
        for level in reversed(levels):
            with self._lock:
                windows = self._cascade.detectMultiScale(level, step, 0, maxSize=(39, 39))
            zoom_x, zoom_y = picture.shape[1] / level.shape[1], picture.shape[0] / level.shape[0]
            yield [
                Detection(
                    square((x + side / 2) * zoom_x, (y + side / 2) * zoom_y, side * zoom_x), 1
                )
                for x, y, side, _ in sorted(map(tuple, windows))
            ]


def grouped(windows: list[Detection], least_votes: int) -> list[Detection]:
    """Windows on one face averaged into one detection, whose score is their number."""
    # OpenCV drops any group of one, so each window is given twice.
    boxes, votes = cv2.groupRectangles([found.box for found in windows] * 2, 2 * least_votes - 1)
    return [
        Detection((int(x), int(y), int(width), int(height)), int(count) / 2)
        for (x, y, width, height), count in zip(boxes, votes, strict=True)
    ]
