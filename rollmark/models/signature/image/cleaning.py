"""Finds the pen strokes in a scan or a photo of one signature."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.signature.image.ink import Ink, thin, working_scale
from rollmark.models.signature.image.ruling import without_ruling
from rollmark.samples import Image

LARGEST_AREA_PX = 400_000  # a larger picture is shrunk to this, which bounds the time taken
SMALLEST_SIDE_PX = 8
SHORTEST_SIGNATURE_PX = 24
# Darkness runs from 0, the paper, to 255.
LEAST_DARKNESS = 30  # paper grain and JPEG noise stay below it
FAINT_SHARE = 0.45  # of the ink threshold: fainter pixels count where they continue a stroke
DIMMEST_PAPER = 0.35  # of the brightest paper; a hard shadow leaves about half
MOST_INK = 0.45  # of the paper; bold research signatures, cropped tight, cover a fifth
FAR_SIGMAS = 3.5
STRAY_SHARE = 0.04
# The upper quartile of boldness over the lower. Lines that a computer drew stay below this, and
# 98% of real pens' lie above it.
EVEN_BOLDNESS = 1.075

Mask = NDArray[np.bool_]


def clean(image: Image) -> Ink:
    """The signature's centre lines, without shadows, ruled lines or specks."""
    if min(image.shape[:2]) < SMALLEST_SIDE_PX:
        raise SampleError(Message("ink-picture-too-small", pixels=SMALLEST_SIDE_PX))
    strokes = _strokes(image)
    box = np.array(cv2.boundingRect(strokes))
    shrunk_by = image.shape[1] / strokes.shape[1]
    if shrunk_by > 1.5 and box[2] * box[3] < strokes.size / 8:
        # A small signature on a large page is read again, with all the pixels that it has.
        margin = max(box[2:]) // 4
        x, y, width, height = np.rint((box + margin * np.array([-1, -1, 2, 2])) * shrunk_by)
        strokes = _strokes(image[max(int(y), 0) : int(y + height), max(int(x), 0) : int(x + width)])
    left, top, wide, high = cv2.boundingRect(strokes)
    if max(wide, high) < SHORTEST_SIGNATURE_PX:
        raise SampleError(Message("ink-too-small", pixels=SHORTEST_SIGNATURE_PX))
    scale = working_scale(wide, high)
    zoomed = _zoomed(strokes[top : top + high, left : left + wide], scale)
    lines = thin(cv2.GaussianBlur(zoomed, (3, 3), 0) > 100 * min(scale, 1)).lines
    return Ink(lines, _boldness(np.pad(zoomed, 1), lines))


def _boldness(strokes: Image, lines: Mask) -> NDArray[np.uint8] | None:
    """The blur grows with the pen, so that a broad one does not come out evenly black."""
    pen_px = cv2.sumElems(strokes)[0] / 255 / np.count_nonzero(lines)
    boldness = np.asarray(
        cv2.GaussianBlur(strokes, (0, 0), max(1.0, pen_px / 2.5))[lines], np.uint8
    )
    light, heavy = np.sort(boldness)[[len(boldness) // 4, len(boldness) * 3 // 4]]
    return boldness if heavy > EVEN_BOLDNESS * light else None


def _zoomed(image: Image, scale: float) -> Image:
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=how), np.uint8)


def _strokes(image: Image) -> Image:
    """255 along the signature's strokes, fading to 0 at their edges."""
    scale = (LARGEST_AREA_PX / (image.shape[0] * image.shape[1])) ** 0.5
    darkness = without_ruling(
        _darkness(_zoomed(image, scale) if scale < 1 else image), LEAST_DARKNESS * 0.6
    )
    level = max(cv2.threshold(darkness, 0, 255, cv2.THRESH_OTSU)[0], LEAST_DARKNESS)
    sure = darkness > level
    if not sure.any():
        raise SampleError(Message("no-ink"))
    # Each stroke is measured against its own middle, so that light and heavy ones come out alike.
    middles = cv2.dilate(darkness, np.ones((5, 5), np.uint8))
    relative = cv2.divide(darkness, np.maximum(middles, np.uint8(level)), scale=255)
    kept = _signature(relative > 255 * FAINT_SHARE, sure)
    near = cv2.dilate(kept.view(np.uint8), np.ones((3, 3), np.uint8))
    # Doubling the contrast keeps the loops of a blurred signature open.
    return np.asarray(cv2.addWeighted(relative * near, 2, near, 0, -170), np.uint8)


def _darkness(image: Image) -> Image:
    """How much darker than the paper around it each pixel is, whatever the pen's colour."""
    grey = image
    if image.ndim == 3:
        grey = np.minimum(np.minimum(image[..., 0], image[..., 1]), image[..., 2])
    side = max(11, round(grey.size**0.5 / 12)) | 1
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    darkness = cv2.divide(cv2.subtract(paper, grey), paper, scale=255)
    # Wide dark areas are blots of ink, but those that reach the picture's edge are the table.
    dark = np.pad(paper < DIMMEST_PAPER * paper.max(), 1, constant_values=True).astype(np.uint8)
    darkness[dark[1:-1, 1:-1] > 0] = 255
    cv2.floodFill(dark, None, (0, 0), (2,))
    off_paper = cv2.dilate(dark[1:-1, 1:-1], np.ones((side, side), np.uint8)) == 2
    darkness[off_paper] = 0
    if np.count_nonzero(darkness > 100) > MOST_INK * np.count_nonzero(~off_paper):
        raise SampleError(Message("ink-not-dark"))
    grain = np.median(darkness[::3, ::3])
    return np.asarray(cv2.addWeighted(darkness, 1, darkness, 0, -float(grain)), np.uint8)


def _signature(strokes: Mask, sure: Mask) -> Mask:
    """The strokes that hold some sure ink, less specks and small marks far from the rest."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA] * (np.bincount(labels[sure], minlength=count) > 0)
    areas[0] = 0
    if not areas.any():
        raise SampleError(Message("no-ink"))
    main = (areas >= areas.max() / 10).take(labels)
    points = np.column_stack(np.divmod(np.flatnonzero(main), main.shape[1])[::-1])
    # Along the signature's own axes, since one that climbs the page is wide both ways.
    variances, axes = np.linalg.eigh(np.cov(points.T, bias=True))
    far = (((centres - points.mean(axis=0)) @ axes) ** 2 > FAR_SIGMAS**2 * variances).any(axis=1)
    keep = (areas > areas.sum() / 2000) & ~(far & (areas < STRAY_SHARE * areas.sum()))
    if not keep.any():
        raise SampleError(Message("ink-is-specks"))
    return np.asarray(keep.take(labels))
