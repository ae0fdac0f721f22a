"""Simulates an office scanner set to black and white, and a page written with another pen."""

import cv2
import numpy as np

from rollmark.samples import Image

FINER = 2  # the page is thresholded at about this many times its resolution
# Of a usual stroke's darkness. At the low end loops fill, as with a broad pen; at the high end
# hairlines break, as with a fine or dry one.
THRESHOLDS = (0.2, 0.85)


def black_and_white(page: Image, rng: np.random.Generator) -> Image:
    """The grey `page` with ragged edges, at another resolution. Half are then shrunk to greys."""
    zoom = FINER * rng.uniform(0.7, 1.1)
    dark = cv2.resize(255 - page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    soft = cv2.GaussianBlur(dark, (0, 0), rng.uniform(0.2, 0.6) * zoom)
    sparse = soft[::3, ::3]
    full = np.percentile(np.append(sparse[sparse > 50], 255), 70)  # the page may be blank
    flow = cv2.resize(rng.normal(1, 0.08, (20, 30)).astype(np.float32), soft.shape[::-1])
    grain = np.resize(
        rng.normal(0, rng.uniform(0.01, 0.05), 100_003).astype(np.float32), soft.shape
    )
    inked = soft > full * (rng.uniform(*THRESHOLDS) * flow + grain).clip(0.1)
    scan = np.where(inked, 0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        return scan
    shrink = rng.uniform(0.8, 1.1) / zoom
    return np.asarray(cv2.resize(scan, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA))
