"""A second look at each cell's own ink, lifted off the sheet: is it a signature, or "AB"?

The cell network sees colour and surroundings, but letters at any size. This one sees only shape,
always at one size, and their mistakes differ.
"""

from dataclasses import replace

import cv2
import numpy as np

from rollmark.models.weights import SHIPPED, calibration, shared_network
from rollmark.paper.cells.contents import Chances
from rollmark.paper.cells.extraction import lift_ink
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.samples import Image

NETWORK = SHIPPED / "sheet-shapes.onnx"
BLEND = "sheet-blend"
VIEW = (32, 80)
STRAY_SHARE = 0.01  # of the ink at each end does not count towards its size
MOST_STRETCH = 2.5
LEAST_CHANCE = 1e-3


def view(ink: Image) -> Image:
    """The network's input, from black ink on white."""
    dark = 255 - ink
    box = []
    for profile in (dark.sum(axis=1), dark.sum(axis=0)):
        start, end = np.searchsorted(
            np.cumsum(profile), np.array([STRAY_SHARE, 1 - STRAY_SHARE]) * profile.sum()
        )
        box.append(slice(max(start - 3, 0), end + 4))
    dark = dark[tuple(box)]
    width = min(VIEW[1], round(1.2 * VIEW[0] * dark.shape[1] / len(dark)) + 1)
    height = min(VIEW[0], round(MOST_STRETCH * width * len(dark) / dark.shape[1]) + 1)
    small = cv2.resize(dark, (width, height), interpolation=cv2.INTER_AREA)
    top, left = (VIEW[0] - height) // 2, (VIEW[1] - width) // 2
    canvas = np.zeros(VIEW, np.uint8)
    canvas[top : top + height, left : left + width] = cv2.convertScaleAbs(
        small, alpha=255 / max(int(small.max()), 1)
    )
    return canvas


def cues(sheet: Sheet, inks: dict[Place, Image]) -> Chances:
    """For each ink, the logarithms of both networks' chances."""
    views = np.stack([view(ink) for ink in inks.values()])[..., None].astype(np.float32)
    held = [sheet.columns[column].held[row] for column, row in inks]
    both = np.hstack([held, shared_network(NETWORK).run(None, {"views": views})[0]])
    return np.asarray(np.log(both + LEAST_CHANCE), np.float32)


def second_look(sheet: Sheet) -> Sheet:
    """The sheet with its ink lifted, and its chances revised. Those of print and ticks stay."""
    inks = lift_ink(sheet)
    if not inks:
        return sheet
    blend = calibration(BLEND)
    odds = np.exp(cues(sheet, inks) @ np.transpose(blend["weights"]) + blend["offsets"])
    held, revised = [column.held.copy() for column in sheet.columns], blend["contents"]
    for (column, row), each in zip(inks, odds, strict=True):
        cell = held[column][row]
        cell[revised] = cell[revised].sum() * each / each.sum()
    columns = [replace(old, held=new) for old, new in zip(sheet.columns, held, strict=True)]
    return replace(sheet, columns=columns, inks=inks)
