"""Finds the pen strokes in a scan or a photo of one signature."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.models.signature.image.ink import Ink, thin, working_scale
from rollmark.samples import Image

LARGEST_AREA_PX = 700_000
LEAST_DARKNESS = 30  # of 255, against the paper; paper grain and JPEG noise stay below it
FAINT_SHARE = 0.6  # of the ink threshold: fainter pixels count where they continue a stroke
FAR_SIGMAS = 3.5
STRAY_SHARE = 0.04

Mask = NDArray[np.bool_]


def clean(image: Image) -> Ink:
    """The signature's centre lines, without shadows, ruled lines or specks."""
    darkness = _darkness(image)
    strokes = _without_strays(_strokes(darkness))
    x, y, width, height = cv2.boundingRect(strokes.view(np.uint8))
    scale = working_scale(width, height)
    inside = np.s_[y : y + height, x : x + width]
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    zoomed = cv2.resize(strokes[inside].view(np.uint8) * 255, size, interpolation=how)
    return thin(cv2.GaussianBlur(zoomed, (3, 3), 0) > 100 * min(scale, 1))


def _darkness(image: Image) -> Image:
    """How much darker than the paper around it each pixel is, whatever the pen's colour."""
    grey = image if image.ndim == 2 else image.min(axis=2)
    side = max(9, round(grey.size**0.5 / 12)) | 1
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return np.asarray(cv2.divide(cv2.subtract(paper, grey), paper, scale=255), np.uint8)


def _strokes(darkness: Image) -> Mask:
    level, _ = cv2.threshold(darkness, 0, 255, cv2.THRESH_OTSU)
    sure = darkness > max(level, LEAST_DARKNESS)
    if not sure.any():
        raise SampleError("The picture shows no ink.")
    count, labels = cv2.connectedComponents(
        (darkness > max(level, LEAST_DARKNESS) * 0.8).view(np.uint8)
    )
    return np.asarray((np.bincount(labels[sure], minlength=count) > 0)[labels])


def _without_strays(strokes: Mask) -> Mask:
    _, labels, stats, centres = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA].astype(float)
    areas[0] = 0
    main = areas >= areas.max() / 10
    y, x = np.nonzero(main[labels])
    far = (np.abs(centres - [x.mean(), y.mean()]) > FAR_SIGMAS * np.array([x.std(), y.std()])).any(
        axis=1
    )
    keep = (areas > areas.sum() / 2000) & ~(far & (areas < STRAY_SHARE * areas.sum()))
    return np.asarray(keep[labels])
