"""Simulated scanners and phones, which show a clean signature as a worse picture."""

import cv2
import numpy as np

from rollmark.samples import Image

PENS_BGR = ((35, 30, 30), (150, 60, 30), (60, 50, 190), (70, 120, 30), (120, 120, 120))
RULING_BGR = ((225, 190, 160), (170, 170, 170), (70, 70, 70))


def rescanned(picture: Image, rng: np.random.Generator) -> Image:
    """The same signature in another pen, through a worse camera: small, blurred and noisy."""
    grey = cv2.copyMakeBorder(picture, 12, 12, 12, 12, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    if rng.random() < 0.4:
        grey = cv2.erode(grey, np.ones((2, 2), np.uint8))
    zoom = min(1.0, (rng.uniform(9_000, 50_000) / (grey.shape[0] * grey.shape[1])) ** 0.5)
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    soft = cv2.GaussianBlur(small.astype(np.float32), (0, 0), rng.uniform(0.3, 0.8))
    faded = 235 - (255 - soft) * rng.uniform(0.5, 0.85)
    return (
        (faded + rng.normal(0, rng.uniform(1, 5), faded.shape[:2] + (1,) * (faded.ndim - 2)))
        .clip(0, 255)
        .astype(np.uint8)
    )


def off_a_sheet(picture: Image, rng: np.random.Generator) -> Image:
    """As lifted from a crowded sheet: it may have lost a stroke to a neighbour, or gained one."""
    ink = picture if picture.ndim == 2 else picture.min(axis=2)
    height, width = ink.shape
    sheet = np.pad(ink, ((height // 4,) * 2, (0, 0)), constant_values=255)
    for rows, own in ((sheet, ink), (sheet[::-1], ink[::-1])):
        depth, luck = round(height * rng.uniform(0.1, 0.25)), rng.random()
        if luck < 0.25:
            rows[: height // 4 + depth] = 255
        elif luck < 0.5:
            left = rng.integers(width * 2 // 3)
            scrap = own[-depth - height // 8 : -height // 8, ::-1][:, left : left + width // 3]
            place = rows[height // 8 :][: len(scrap), left : left + scrap.shape[1]]
            np.minimum(place, scrap, out=place)
    return rescanned(sheet, rng)


def photographed(picture: Image, rng: np.random.Generator, ruled: bool = True) -> Image:
    """A phone's JPEG of the signature: any pen, with skips, on tilted paper under a shadow."""
    zoom = rng.uniform(350, 700) / max(picture.shape[:2])
    grey = picture if picture.ndim == 2 else picture.min(axis=2)
    ink = 1 - cv2.resize(grey, None, fx=zoom, fy=zoom) / np.float32(255)
    ink = np.pad(ink, rng.integers(30, 110, (2, 2)))
    height, width = ink.shape
    flow = cv2.resize(rng.random((height // 14, width // 14), np.float32), (width, height))
    ink *= np.clip(0.3 + 1.3 * flow, 0, 1)

    page = np.full((height, width, 3), rng.uniform(225, 250, 3), np.float32)
    if ruled:
        colour, gap = RULING_BGR[rng.integers(len(RULING_BGR))], int(rng.integers(60, 130))
        for y in range(int(rng.integers(gap)), height, gap):
            page[y : y + 2] = colour
    page *= 1 - ink[..., None] * (1 - np.float32(PENS_BGR[rng.integers(len(PENS_BGR))]) / 255)

    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    seen = corners + np.float32([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * rng.uniform(0, 24, (4, 2))
    view = cv2.getPerspectiveTransform(seen.astype(np.float32), corners)
    page = cv2.warpPerspective(page, view, (width, height), borderMode=cv2.BORDER_REPLICATE)

    y, x = np.indices((height, width), np.float32)
    angle, edge_px = rng.uniform(0, 2 * np.pi), rng.uniform(6, 60)
    beyond = (x - width * rng.random()) * np.cos(angle) + (y - height / 2) * np.sin(angle)
    page *= (1 - rng.uniform(0.1, 0.25) * (1 + np.tanh(beyond / edge_px)))[..., None]
    page = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.5, 1.2))
    page += rng.uniform(1, 5) * rng.standard_normal((height, width, 1), np.float32)
    _, jpeg = cv2.imencode(
        ".jpg", page.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 75]
    )
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
