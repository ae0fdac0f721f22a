"""OpenCV's Haar cascade: quick, and blind to tilted or badly lit faces."""

import re
import threading
from collections.abc import Iterator
from pathlib import Path

import cv2

from rollmark.models.face.geometry import Detection, bordered, grey, scaled, square
from rollmark.samples import Image

_CASCADE = Path(cv2.__file__).with_name("data") / "haarcascade_frontalface_alt2.xml"
_WINDOW_PX = 20
_MARGIN_PX = 3  # lets it see a face that fills an ID photo, or that the picture's edge cuts


class HaarDetector:
    def __init__(self, stages: int | None = None) -> None:
        """With only the first `stages` of its 20, it passes more faces and much else."""
        text = _CASCADE.read_text(encoding="utf-8")
        if stages:
            starts = [stage.start() for stage in re.finditer(r"<_>\s*<maxWeakCount>", text)]
            text = text[: starts[stages]] + text[text.index("</stages>") :]
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        self._cascade = cv2.CascadeClassifier()
        self._cascade.read(storage.getFirstTopLevelNode())
        self._lock = threading.Lock()  # a cascade keeps its scratch space in itself

    def octaves(
        self,
        picture: Image,
        smallest_px: float,
        largest_px: float | None = None,
        step: float = 1.19,
    ) -> Iterator[tuple[float, list[Detection]]]:
        """An octave of sizes at a time, largest first: its smallest, and its face-like windows.

        OpenCV tries four times as many places once a face is twice its window, so each octave
        gets a picture of its own size.
        """
        largest_px = largest_px or 1.1 * min(picture.shape[:2])
        levels = [grey(scaled(picture, _WINDOW_PX / smallest_px))]
        while smallest_px * 2 ** len(levels) < largest_px:
            levels.append(scaled(levels[-1], 0.5))
        for level in reversed(levels):
            with self._lock:
                windows = self._cascade.detectMultiScale(
                    bordered(level, _MARGIN_PX), step, 0, maxSize=(39, 39)
                )
            zoom_x, zoom_y = picture.shape[1] / level.shape[1], picture.shape[0] / level.shape[0]
            found = []
            for x, y, side, _ in sorted(map(tuple, windows)):
                inset = side / 2 - _MARGIN_PX
                box = square((x + inset) * zoom_x, (y + inset) * zoom_y, side * zoom_x)
                found.append(Detection(box, 1))
            yield _WINDOW_PX * zoom_x, found


def grouped(windows: list[Detection], least_votes: int) -> list[Detection]:
    """Windows on one face averaged into one detection, whose score is their number."""
    # OpenCV drops any group of one, so each window is given twice.
    boxes, votes = cv2.groupRectangles([found.box for found in windows] * 2, 2 * least_votes - 1)
    return [
        Detection((int(x), int(y), int(width), int(height)), int(count) / 2)
        for (x, y, width, height), count in zip(boxes, votes, strict=True)
    ]
