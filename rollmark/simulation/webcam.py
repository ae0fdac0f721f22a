"""How the light and the camera spoil a frame."""

import math
import random
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rollmark.samples import Image
from rollmark.simulation.surfaces import HEIGHT, WIDTH

_GRAIN_LEVELS, _GRAIN_MARGIN_PX = 32, 64


@dataclass(frozen=True, slots=True)
class Webcam:
    light: float = 1.0
    blur_px: float = 0.0
    noise: float = 1.5  # grey levels
    exposure_s: float = 0.0
    veil: float = 0.0  # the grey levels of glare that a bright window spreads over everything
    shake_px: float = 0.0  # of a camera in the hand
    jpeg_quality: int | None = None

    def capture(self, canvas: Image, rng: random.Random, now_s: float = 0) -> Image:
        """`canvas` is 640x480 or smaller."""
        seen = self._shaken(canvas, now_s) if self.shake_px else canvas
        soft = cv2.GaussianBlur(seen, (0, 0), self.blur_px) if self.blur_px else seen
        row, column = rng.randrange(_GRAIN_MARGIN_PX), rng.randrange(_GRAIN_MARGIN_PX)
        grain = _grain()[row : row + canvas.shape[0], column : column + canvas.shape[1]]
        gain = self.noise / _GRAIN_LEVELS
        frame = cv2.addWeighted(soft, self.light, grain, gain, self.veil - 128 * gain)
        if self.jpeg_quality:
            _, jpeg = cv2.imencode(".jpg", frame, (cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality))
            return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
        return np.asarray(frame, np.uint8)

    def _shaken(self, canvas: Image, now_s: float) -> Image:
        roll_deg = self.shake_px / 8 * math.sin(4.3 * now_s)
        moved = np.array(cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), roll_deg, 1), np.float64)
        moved[:, 2] += [
            self.shake_px * (math.sin(sway * now_s) + 0.25 * math.sin(tremor * now_s))
            for sway, tremor in ((2.9, 19), (3.7, 26))
        ]
        size = canvas.shape[1::-1]
        return np.asarray(
            cv2.warpAffine(canvas, moved, size, borderMode=cv2.BORDER_REPLICATE), np.uint8
        )


@cache
def _grain() -> Image:
    size = (HEIGHT + _GRAIN_MARGIN_PX, WIDTH + _GRAIN_MARGIN_PX, 1)
    grey = np.random.default_rng(0).normal(128, _GRAIN_LEVELS, size)
    return np.repeat(grey.clip(0, 255).astype(np.uint8), 3, axis=2)
