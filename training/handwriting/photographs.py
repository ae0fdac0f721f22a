"""Simulates an exam script: a clean page in another pen, on ruled paper, photographed askew."""

import cv2
import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont

from rollmark.samples import Image

PENS = [(130, 45, 25), (35, 30, 30), (160, 70, 40), (85, 85, 85)]  # BGR: blues, black, pencil
RULES = [(225, 190, 160), (175, 175, 175), (205, 160, 130), (130, 130, 130)]
QUESTIONS = [
    "Question 3. Explain the causes of the events described above. [10 marks]",
    "2 (b) Discuss, with examples, whether the method remains reliable.",
    "Answer in the space below and state the reasons for your conclusion.",
]


def photographed(page: Image, rng: np.random.Generator) -> bytes:
    """A JPEG of the grey `page`, under a printed question."""
    zoom = rng.uniform(0.95, 1.35)
    top, side = round(90 * zoom), round(45 * zoom)
    ink = cv2.copyMakeBorder(_reinked(page, zoom, rng), top, side, side, side, cv2.BORDER_CONSTANT)
    sheet = _stationery(ink.shape, top, zoom, rng)
    pen = PENS[rng.integers(len(PENS))]
    sheet = cv2.multiply(sheet, _tinted(ink, pen), scale=1 / 255)
    photo = _askew(sheet, rng)
    size = photo.shape[1::-1]
    light = cv2.resize(rng.uniform(165, 255, (3, 3)).astype(np.uint8), size)
    photo = cv2.multiply(photo, cv2.merge([light] * 3), scale=1 / 255)
    photo = cv2.GaussianBlur(photo, (3, 3), rng.uniform(0.4, 0.9))
    grain = np.resize(rng.normal(8, 2.5, 100_003).clip(0).astype(np.uint8), photo.shape)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 90))]
    return cv2.imencode(".jpg", cv2.subtract(photo, grain), quality)[1].tobytes()


def _reinked(page: Image, zoom: float, rng: np.random.Generator) -> Image:
    """How much ink covers each pixel, from a pen between a little finer and twice as broad."""
    dark = cv2.resize(255 - page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    full = np.percentile(dark[::2, ::2][dark[::2, ::2] > 60], 70)
    soft = cv2.GaussianBlur(dark, (0, 0), 0.6 * zoom)
    edge = rng.uniform(0.14, 0.5)
    cover = np.clip((np.arange(256) / full - edge) / min(0.4, 1.8 * edge) + 0.5, 0, 1)
    flow = cv2.resize(rng.uniform(200, 255, (20, 30)).astype(np.uint8), dark.shape[::-1])
    return cv2.multiply(cv2.LUT(soft, (255 * cover).astype(np.uint8)), flow, scale=1 / 255)


def _tinted(cover: Image, colour: tuple[int, int, int]) -> Image:
    share = np.arange(256) / 255
    return cv2.merge([cv2.LUT(cover, (255 - share * (255 - c)).astype(np.uint8)) for c in colour])


def _stationery(shape: tuple[int, int], top: int, zoom: float, rng: np.random.Generator) -> Image:
    squared = rng.random() < 0.3
    pitch = round((rng.uniform(22, 30) if squared else rng.uniform(34, 52)) * zoom)
    lines = np.zeros(shape, np.uint8)
    for offset in range(rng.integers(1, 3)):
        lines[top - 8 + offset :: pitch] = 255
        lines[top - 8 :, 20 + offset :: pitch if squared else shape[1]] = 255
    heading = Picture.new("L", (shape[1], top - 10), 255)
    font = ImageFont.load_default(round(rng.uniform(16, 22) * zoom))
    ImageDraw.Draw(heading).text((45, top // 3), str(rng.choice(QUESTIONS)), 20, font)
    sheet = _tinted(lines, RULES[rng.integers(len(RULES))])
    sheet[: top - 10] = np.asarray(heading)[..., None]
    return sheet


def _askew(sheet: Image, rng: np.random.Generator) -> Image:
    """Turned by up to 7 degrees and tipped. Half show the desk; the rest show only paper."""
    height, width = sheet.shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-7, 7), 1)[:, :2]
    seen = (corners + rng.uniform(-0.025, 0.025, (4, 2)) * (width, height)) @ turn.T
    seen += 20 - seen.min(axis=0)
    around = (70, 90, 120) if rng.random() < 0.5 else (255, 255, 255)
    warp = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    size = (seen.max(axis=0) + 20).astype(int).tolist()
    return cv2.warpPerspective(sheet, warp, size, borderValue=around)


def drifted(ink: Image, rng: np.random.Generator) -> Image:
    """Part of cleaned writing, leaning and stretched as on another day. The amounts are guesses."""
    height, width = ink.shape
    share = np.exp(rng.uniform(np.log(min(1, 70_000 / ink.size)), 0))
    tall = min(height, max(round(height * share), 150))
    wide = min(width, round(share * ink.size / tall))
    top, left = rng.integers(height - tall + 1), rng.integers(width - wide + 1)
    lean, stretch = rng.normal(0, 0.06), np.exp(rng.normal(0, 0.07))
    warp = 1.2 * np.array([[stretch, lean, abs(lean) * tall], [0, 1, 0]])
    size = round(1.2 * (stretch * wide + 2 * abs(lean) * tall)), round(1.2 * tall)
    return cv2.warpAffine(ink[top : top + tall, left : left + wide], warp, size)
