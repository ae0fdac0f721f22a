"""What a phone or a scanner does to a sheet."""

import cv2
import numpy as np

from rollmark.samples import Image

COARSE_PX = 16


def exposed(picture: Image, rng: np.random.Generator) -> Image:
    """Unevenly lit, out of focus, sharpened, noisy and compressed."""
    height, width = picture.shape[:2]
    y, x = np.mgrid[0 : 1 : 1j * (height // 8 + 2), 0 : 1 : 1j * (width // 8 + 2)]
    light = cv2.resize(rng.uniform(0.75, 1, (3, 3)), x.shape[::-1], interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.5:
        edge = np.hypot(x - rng.uniform(0, 1), y - rng.uniform(0.7, 1.2)) - rng.uniform(0.2, 0.6)
        light *= 1 - rng.uniform(0.15, 0.5) * (1 - np.tanh(edge / rng.uniform(0.004, 0.06))) / 2
    tinted = light[..., None] * rng.uniform(0.7, 1) * rng.uniform(0.88, 1, 3)
    lit = cv2.resize((tinted * 255).clip(0, 255).astype(np.uint8), (width, height))
    photo = cv2.GaussianBlur(
        cv2.multiply(picture, lit, scale=1 / 255), (0, 0), rng.uniform(0.3, 1.15)
    )
    haze = rng.uniform(0, 0.3)
    photo = cv2.convertScaleAbs(photo, alpha=1 - haze, beta=haze * 150)
    grain = rng.normal(128, rng.uniform(0.5, 4), (96, 96, 1)).astype(np.uint8).repeat(3, axis=2)
    grain = np.tile(grain, (height // 96 + 1, width // 96 + 1, 1))[:height, :width]
    photo = cv2.addWeighted(photo, 1, grain, 1, -128)
    if rng.random() < 0.4:
        amount = rng.uniform(0.3, 1.2)
        photo = cv2.addWeighted(photo, 1 + amount, cv2.blur(photo, (5, 5)), -amount, 0)
    pale = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    fading = 1 if rng.random() < 0.12 else rng.uniform(0, 0.55)
    photo = cv2.addWeighted(photo, 1 - fading, pale, fading, 0)
    if rng.random() < 0.15:  # a scanning app whitens the paper and deepens the ink
        paper = cv2.blur(cv2.dilate(photo, np.ones((21, 21), np.uint8)), (21, 21))
        curve = np.interp(np.arange(256), [rng.uniform(40, 130), rng.uniform(215, 240)], [0, 255])
        photo = cv2.LUT(cv2.divide(photo, paper, scale=255), curve.astype(np.uint8))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
    return cv2.imdecode(cv2.imencode(".jpg", photo, quality)[1], cv2.IMREAD_COLOR)


def photographed(sheet: Image, rng: np.random.Generator, margin: float = 0.06) -> Image:
    """The sheet curled and creased on a cluttered desk, seen askew."""
    height, width = sheet.shape[:2]
    size = np.array([width, height])
    frame = (size * (1 + 2 * margin) // COARSE_PX * COARSE_PX).astype(int)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    angle = np.radians(np.clip(rng.normal(0, 2.5), -6, 6))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    seen = (corners - size / 2) * (
        1 - rng.uniform(0, 0.16) * np.array([(1, 0), (1, 0), (0, 0), (0, 0)])
    )
    seen = seen @ turn + frame / 2 + rng.uniform(-0.025, 0.025, (4, 2)) * size
    back = cv2.getPerspectiveTransform(np.float32(seen), np.float32(corners))
    nodes = np.mgrid[0 : frame[0] : COARSE_PX, 0 : frame[1] : COARSE_PX].T + (COARSE_PX - 1) / 2
    source = cv2.perspectiveTransform(nodes, back)
    u, v = np.moveaxis(source / size, -1, 0)
    curl = (
        rng.normal(0, 0.006)
        * np.sin(rng.uniform(2, 5) * u + rng.uniform(0, 6))
        * (v - rng.random() + 0.5)
    )
    lifted_edge = rng.normal(0, 0.008) * np.exp(-np.abs(u - rng.integers(2)) * 6)
    source[..., 1] += (curl + lifted_edge) * height
    crease = rng.normal(0, 0.012) * np.abs(v - rng.uniform(0.3, 0.7))
    source[..., 0] += (crease + rng.normal(0, 0.003) * np.sin(4 * v + rng.uniform(0, 6))) * width
    mapping = cv2.resize(source.astype(np.float32), frame)
    photo = _desk(rng, frame)
    cv2.remap(sheet, mapping, None, cv2.INTER_LINEAR, photo, cv2.BORDER_TRANSPARENT)
    return exposed(photo, rng)


def _desk(rng: np.random.Generator, size: np.ndarray) -> Image:
    grain = rng.normal(1, rng.uniform(0, 0.15), (*rng.permutation([300, 6]), 1))
    desk = cv2.resize(
        (grain * rng.uniform(30, 200) * rng.uniform(0.7, 1.2, 3)).clip(0, 255).astype(np.uint8),
        size,
    )
    for _ in range(rng.integers(6)):
        start, end = (rng.random((2, 2)) * size).astype(int).tolist()
        cv2.line(desk, start, end, rng.uniform(0, 255, 3).tolist(), int(rng.integers(2, 20)))
    return desk
