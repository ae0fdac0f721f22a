"""What the shape of a cell's print tells without OCR: a number, or "Signature"."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.weights import SHIPPED, shared_network
from rollmark.samples import Image

NETWORK = SHIPPED / "sheet-lettering.onnx"
VIEW = (24, 128)
LEAST_CONTRAST = 0.15  # of the cell's brightest level
BAR_PX = 6
RULE_SHARE = 0.9  # a row or column of pixels this full is what is left of a rule


class Lettering(IntEnum):
    OTHER = 0
    SIGNATURE_HEADING = 1
    NUMBER = 2  # an index number, a date or a numbered lecture


def print_in(cell: Image) -> Image:
    """From 0 to 255: a grey cell's print, dark on light or light on dark, but no barcode."""
    away = cv2.absdiff(cell, np.full_like(cell, np.median(cell)))
    peak = max(float(np.percentile(away, 99.5)), LEAST_CONTRAST * float(cell.max()), 1)
    strength = np.asarray(cv2.convertScaleAbs(away, alpha=255 / peak), np.uint8)
    marked = strength > 90
    strength[marked.mean(axis=1) > RULE_SHARE] = 0
    strength[:, marked.mean(axis=0) > RULE_SHARE] = 0
    # A barcode is many rows of pixels that are all crowded and all alike.
    above, below = strength[:-BAR_PX] > 110, strength[BAR_PX:] > 110
    alike = (above & below).sum(axis=1) > 0.85 * (above | below).sum(axis=1)
    barred = np.flatnonzero(alike & (np.diff(above).sum(axis=1) > 24))
    if len(barred) >= BAR_PX:
        bars = np.flatnonzero(above[barred].mean(axis=0) > 0.85)
        rows = slice(max(barred[0] - 3, 0), barred[-1] + BAR_PX + 4)
        for bar in bars:
            strength[rows, max(bar - 12, 0) : bar + 13] = 0
    return strength


def print_box(strength: Image) -> tuple[int, int, int, int]:
    """The print's x, y, width and height, all zero in an empty cell."""
    x, y, width, height = cv2.boundingRect((cv2.blur(strength, (3, 3)) > 100).view(np.uint8))
    return x, y, width, height


def view(cell: Image) -> Image:
    """The network's input: the print stretched to `VIEW`, or the start of a long line."""
    strength = print_in(cell)
    x, y, width, height = print_box(strength)
    if not width:
        return np.zeros(VIEW, np.uint8)
    line = strength[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + min(width, 14 * height) + 1]
    wide = min(VIEW[1], round(1.5 * VIEW[0] * line.shape[1] / line.shape[0]) + 1)
    small = cv2.resize(line, (wide, VIEW[0]), interpolation=cv2.INTER_AREA)
    return np.pad(np.asarray(small, np.uint8), ((0, 0), (0, VIEW[1] - wide)))


def lettering(cells: list[Image]) -> NDArray[np.float32]:
    """(cells, one chance for each `Lettering`)."""
    batch = np.stack([view(cell) for cell in cells])[..., None].astype(np.float32)
    return np.asarray(shared_network(NETWORK).run(None, {"views": batch})[0], np.float32)
