"""Finds the direction in which ink lines up, be it ruled lines or lines of writing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.samples import Image

MOST_POINTS = 6000
Points = NDArray[np.float32]  # (points, 2) as x and y


def points_of(mask: NDArray[np.bool_], most: int = MOST_POINTS) -> Points:
    found = np.flatnonzero(mask)
    if len(found) > most:  # at random, since a regular stride would line points up by itself
        found = found[np.random.default_rng(0).integers(len(found), size=most)]
    y, x = np.divmod(found, mask.shape[1])
    return np.column_stack([x, y]).astype(np.float32)


def alignment(heights: NDArray[np.float32], band_px: float, context: int) -> NDArray[np.float64]:
    """For each row of `heights`, how sharply they bunch into bands, against `context` bands."""
    bands = ((heights - heights.min(axis=1, keepdims=True)) / band_px).astype(np.intp) + context
    count = int(bands.max()) + context + 1
    bands += np.arange(len(bands))[:, None] * count
    profiles = np.bincount(bands.ravel(), minlength=len(bands) * count).reshape(-1, count)
    smooth = cv2.blur(profiles.astype(np.float32), (context | 1, 1))
    return np.asarray(((profiles - smooth) ** 2).sum(axis=1), np.float64)


def best_turn(
    points: Points, degrees: NDArray[np.float64], band_px: float, context: int
) -> tuple[float, float]:
    """The clockwise slope among `degrees` along which the points line up best, and how well."""
    radians = np.radians(degrees)
    normals = np.column_stack([-np.sin(radians), np.cos(radians)]).astype(np.float32)
    sharpness = alignment(normals @ points.T, band_px, context)
    return float(degrees[sharpness.argmax()]), float(sharpness.max())


def turned(picture: Image, degrees: float, zoom: float = 1) -> Image:
    """Turned anticlockwise and zoomed, on a canvas that holds all of it."""
    if zoom < 0.7:  # a warp alone would skip over thin strokes
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.4 / zoom), np.uint8)
    height, width = picture.shape
    warp = cv2.getRotationMatrix2D((0, 0), degrees, zoom)
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ warp[:, :2].T
    warp[:, 2] = -corners.min(axis=0)
    size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    return np.asarray(cv2.warpAffine(picture, warp, size), np.uint8)
