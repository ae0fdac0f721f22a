"""Rubs out ruled lines and a form's frame, and keeps the strokes that cross them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.samples import Image

MOST_TILT_RAD = 0.14
SHORTEST_SHARE = 0.6  # of the picture's width
SHORTEST_PX = 60  # over a shorter way, a hand is as straight as a ruler
LEAST_COVER = 0.93  # of the way between a line's ends
LEAST_BARE = 0.2  # of that way, with no stroke on or beside the line
# A ruler's line against a hand's.
MOST_BOW = 0.003  # of the length: paper is never quite flat under a phone
MOST_WOBBLE_PX = 0.4
MOST_CANDIDATES = 40


def without_ruling(darkness: Image, faintest: float) -> Image:
    """`darkness` with every long, ruler-straight line darker than `faintest` taken out."""
    across = darkness.copy()
    lines = _rub_out(across, faintest, SHORTEST_SHARE)
    if lines == 1 and _span(across != darkness) < _span(across > darkness.max() // 2):
        across = darkness.copy()  # a lone line that is shorter than the signature underlines it
    # Tall letters are often straight, so a lone upright line must run from edge to edge.
    down = cv2.transpose(across)
    _rub_out(np.asarray(down), faintest, SHORTEST_SHARE / 2 if lines >= 2 else 0.98)
    return np.asarray(cv2.transpose(down), np.uint8)


def _span(marked: NDArray[np.bool_]) -> int:
    return cv2.boundingRect(marked.view(np.uint8))[2]


def _rub_out(darkness: Image, faintest: float, shortest_share: float) -> int:
    """Removes the level lines in place, and counts them."""
    height, width = darkness.shape
    shortest = max(SHORTEST_PX, round(width * shortest_share))
    found = cv2.HoughLines(
        (darkness > faintest).view(np.uint8),
        rho=1,
        theta=2 / width,
        threshold=round(shortest * 0.6),
        min_theta=np.pi / 2 - MOST_TILT_RAD,
        max_theta=np.pi / 2 + MOST_TILT_RAD,
    )
    reach = max(5, width // 100)
    x, offsets = np.arange(width), np.arange(-reach, reach + 1)[:, None]
    removed = 0
    tried: list[NDArray[np.float64]] = []
    for distance, angle in [] if found is None else found[:, 0]:
        y = (distance - x * np.cos(angle)) / np.sin(angle)
        if any(abs(y[width // 2] - other[width // 2]) < reach for other in tried):
            continue
        if len(tried) == MOST_CANDIDATES:
            break
        tried.append(y)
        rows = np.rint(y).astype(int) + offsets
        strip = darkness[rows.clip(0, height - 1), x] * ((rows >= 0) & (rows < height))
        if (line := _ruled_line(strip, rows, faintest, shortest)) is not None:
            _erase(darkness, *line)
            removed += 1
    return removed


def _ruled_line(
    strip: Image, rows: NDArray[np.int64], faintest: float, shortest: int
) -> tuple[NDArray[np.int64], NDArray[np.float64], float] | None:
    """The x, y and thickness of the ruled line along the middle of a strip, if there is one."""
    middle = len(strip) // 2
    inked = strip[middle - 2 : middle + 3].max(axis=0) > faintest
    x = np.flatnonzero(inked)
    if len(x) < max(shortest, LEAST_COVER * np.ptp(x) if len(x) else 0):
        return None
    weights = np.maximum(strip[:, x] - np.float32(faintest / 2), 0)
    mass = weights.sum(axis=0)
    usual = np.percentile(mass, 15)
    bare = np.abs(mass - usual) < 0.3 * usual  # where no stroke crosses or runs beside it
    if bare.mean() < LEAST_BARE:
        return None
    centres = ((weights * rows[:, x]).sum(axis=0) / mass)[bare]
    curve = np.polynomial.Polynomial.fit(x[bare], centres, 2)
    wobble = np.percentile(np.abs(curve(x[bare]) - centres), 80)
    thickness = usual / np.median(weights[:, bare].max(axis=0))
    if wobble > MOST_WOBBLE_PX or abs(curve.coef[2]) > MOST_BOW * len(x):
        return None
    along = np.arange(max(x[0] - 2, 0), min(x[-1] + 3, strip.shape[1]))
    return along, curve(along), float(thickness)


def _erase(darkness: Image, x: NDArray[np.int64], y: NDArray[np.float64], thickness: float) -> None:
    half = int(np.ceil(thickness / 2 + 1))
    rows = (np.rint(y).astype(int) + np.arange(-half - 1, half + 2)[:, None]).clip(
        0, len(darkness) - 1
    )
    band = darkness[rows, x]
    above, below = cv2.dilate(band[[0, -1]], np.ones((1, 2 * half + 1), np.uint8))
    crossing = np.minimum(band, np.minimum(above, below))
    darker = band > 1.3 * np.median(band.max(axis=0)) + 10
    darkness[rows[1:-1], x] = np.where(darker, band, crossing)[1:-1]
