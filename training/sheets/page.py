"""A sheet of paper to print and write on, measured in millimetres."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Canvas
from PIL import ImageDraw

from rollmark.samples import Image
from training.sheets.fonts import open_font
from training.sheets.scrawls import Scrawl

Colour = tuple[float, float, float]  # blue, green, red
BLACK, WHITE = (25, 25, 25), (255, 255, 255)
INKS = {"blue": (160, 60, 35), "black": (45, 38, 38), "red": (70, 50, 215), "green": (80, 130, 30)}
TYPE_PX = 36


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> NDArray[np.float64]:
        return np.array([self.x + self.width / 2, self.y + self.height / 2])

    def at(self, across: float, down: float) -> NDArray[np.float64]:
        return np.array([self.x + across * self.width, self.y + down * self.height])


@dataclass(frozen=True, slots=True)
class Pen:
    colour: Colour
    width_mm: float
    strength: float

    @classmethod
    def any(cls, rng: np.random.Generator, red: float = 0.06) -> Self:
        shares = np.array([0.66 * (1 - red), 0.29 * (1 - red), red, 0.05 * (1 - red)])
        colour = np.clip(INKS[rng.choice(list(INKS), p=shares)] + rng.normal(0, 16, 3), 0, 255)
        width_mm = rng.uniform(0.5, 0.8) if rng.random() < 0.1 else rng.uniform(0.22, 0.5)
        return cls(tuple(colour), width_mm, rng.uniform(0.55, 1))


class Page:
    def __init__(self, pixels: Image, px_per_mm: float, rng: np.random.Generator) -> None:
        self.pixels, self.px_per_mm, self.rng = pixels, px_per_mm, rng

    @classmethod
    def blank(cls, width: float, height: float, px_per_mm: float, rng: np.random.Generator) -> Self:
        shape = round(height * px_per_mm), round(width * px_per_mm), 3
        return cls(np.full(shape, 255, np.uint8), px_per_mm, rng)

    def fill(self, rect: Rect, colour: Colour) -> None:
        x, y, right, bottom = np.rint(np.r_[rect.at(0, 0), rect.at(1, 1)] * self.px_per_mm).astype(
            int
        )
        cv2.rectangle(self.pixels, (x, y), (max(right - 1, x), max(bottom - 1, y)), colour, -1)

    def rule(self, rect: Rect, thickness: float, colour: Colour = BLACK) -> None:
        """Along a rectangle with no width or no height. A hairline comes out grey."""
        cover = min(1, thickness * self.px_per_mm)
        x, y = rect.x - thickness / 2, rect.y - thickness / 2
        shade = tuple(255 - (255 - level) * cover for level in colour)
        self.fill(Rect(x, y, rect.width + thickness, rect.height + thickness), shade)

    def frame(self, rect: Rect, thickness: float) -> None:
        for side in (0, 1):
            self.rule(Rect(*rect.at(0, side), rect.width, 0), thickness)
            self.rule(Rect(*rect.at(side, 0), 0, rect.height), thickness)

    def type(
        self,
        rect: Rect,
        text: str,
        font: str,
        size: float,
        align: float = 0,
        colour: Colour = BLACK,
    ) -> None:
        """`align` runs from 0, left, to 1, right. Text that is too long is set smaller."""
        mask = typeset(text, font)
        room = np.maximum([rect.width - 2, rect.height - 0.6], 1) * self.px_per_mm
        zoom = min(size * self.px_per_mm / TYPE_PX, *(room / mask.shape[::-1]))
        shape = np.maximum(np.rint(np.multiply(mask.shape[::-1], zoom)), 1).astype(int)
        mask = cv2.resize(mask, shape, interpolation=cv2.INTER_AREA)
        x = (rect.x + 1) * self.px_per_mm + align * (room[0] - shape[0])
        y = rect.centre[1] * self.px_per_mm - shape[1] / 2
        self._blend(mask / np.float32(255), round(x), round(y), colour)

    def barcode(self, rect: Rect) -> None:
        bars = np.repeat(np.arange(60) % 2 == 0, self.rng.integers(1, 4, 60)).astype(np.float32)
        x, y, *size = (max(1, round(length * self.px_per_mm)) for length in rect)
        self._blend(cv2.resize(bars[None], size, interpolation=cv2.INTER_AREA), x, y, BLACK)

    def portrait(self, rect: Rect) -> None:
        """Blotches in place of a student's photo."""
        x, y, *size = (round(length * self.px_per_mm) for length in rect)
        self._blend(cv2.resize(self.rng.random((7, 5), np.float32), size), x, y, BLACK)

    def write(self, scrawl: Scrawl, pen: Pen, blur_mm: float = 0) -> None:
        points = scrawl.points * self.px_per_mm
        x, y = np.floor(points.min(axis=0)).astype(int) - 6
        width, height = np.ceil(points.max(axis=0) - (x, y)).astype(int) + 6
        mask = np.zeros((2 * height, 2 * width), np.uint8)
        strokes = np.split(np.rint((points - (x, y)) * 32).astype(np.int32), scrawl.starts)
        thickness = max(1, round(2 * pen.width_mm * self.px_per_mm - 0.5))
        cv2.polylines(mask, strokes, False, 255, thickness, cv2.LINE_8, 4)
        mask = cv2.resize(mask, (width, height), interpolation=cv2.INTER_AREA)
        if blur_mm:
            mask = cv2.GaussianBlur(mask, (0, 0), blur_mm * self.px_per_mm)
        pressure = self.rng.uniform(0.6, 1.1, (height // 12 + 2, width // 12 + 2)).clip(max=1)
        pressure = cv2.resize(np.float32(pressure * pen.strength / 255), (width, height))
        self._blend(mask * pressure, x, y, pen.colour)

    def _blend(self, alpha: NDArray[np.float32], x: int, y: int, colour: Colour) -> None:
        alpha = alpha[max(-y, 0) :, max(-x, 0) :]
        under = self.pixels[max(y, 0) :, max(x, 0) :][: alpha.shape[0], : alpha.shape[1]]
        if under.size:
            alpha = np.ascontiguousarray(alpha[: under.shape[0], : under.shape[1]])
            ink = cv2.merge([np.full(alpha.shape, level, np.uint8) for level in colour])
            under[:] = cv2.blendLinear(under, ink, 1 - alpha, alpha)


@lru_cache(maxsize=2000)
def typeset(text: str, font: str) -> Image:
    """White on black, `TYPE_PX` to the em."""
    lines = [np.hstack([_letter(c, font) for c in line]) for line in text.split("\n")]
    width = max(line.shape[1] for line in lines)
    return np.vstack([np.pad(line, ((0, 0), (0, width - line.shape[1]))) for line in lines])


@cache
def _letter(character: str, font: str) -> Image:
    face = open_font(font, TYPE_PX)
    canvas = Canvas.new("L", (max(1, round(face.getlength(character))), round(1.15 * TYPE_PX)))
    ImageDraw.Draw(canvas).text((0, 0.9 * TYPE_PX), character, 255, face, anchor="ls")
    return np.asarray(canvas)
