"""Frames that a station's browser sends as JPEG."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image as Pillow

from rollmark.errors import InputError
from rollmark.samples import Frame

MAX_BYTES = 200_000  # a page sends about 30,000
SIDES_PX = range(120, 961)  # a page sends 640 at most


@dataclass(frozen=True, slots=True)
class SentFrame:
    """Only its header is read at first, since it may never be needed."""

    jpeg: bytes
    arrow_shown: bool = False  # on the station's screen, at the moment of capture

    def __post_init__(self) -> None:
        if len(self.jpeg) > MAX_BYTES:
            raise InputError(f"A frame holds at most {MAX_BYTES // 1000} kB.")
        try:
            size = Pillow.open(io.BytesIO(self.jpeg), formats=["JPEG"]).size
        except (OSError, Pillow.DecompressionBombError) as error:
            raise InputError("A frame must be a JPEG picture.") from error
        if not all(side in SIDES_PX for side in size):
            raise InputError(f"A frame's sides are {SIDES_PX[0]} to {SIDES_PX[-1]} pixels long.")

    def decoded(self, taken_at_s: float) -> Frame | None:
        """None if it is damaged."""
        bgr = cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR)
        if bgr is None:
            return None
        return Frame(np.asarray(bgr, np.uint8), taken_at_s, self.arrow_shown)
