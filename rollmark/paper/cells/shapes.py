"""A second look at each cell's own ink, lifted off the sheet: is it a signature, or "AB"?

The cell network sees colour and surroundings, but letters at any size. This one sees only shape,
always at one size, and their mistakes differ. It also tells which inks of a sheet are alike.
"""

from dataclasses import replace

import cv2
import numpy as np

from rollmark.models.weights import SHIPPED, calibration, shared_network
from rollmark.paper.cells.contents import BATCH, MARKS, Chances
from rollmark.paper.cells.extraction import lift_ink
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.paper.table.ruled_lines import Mask
from rollmark.samples import Image

NETWORK = SHIPPED / "sheet-shapes.onnx"
# Rollmark's own boxes have room for a whole name, which in a smaller cell would be a note.
BLEND, OWN_BLEND = "sheet-blend", "sheet-blend-own"
VIEW = (32, 80)
STRAY_SHARE = 0.01  # of the ink at each end does not count towards its size
MOST_STRETCH = 2.5
LEAST_CHANCE = 1e-3
LIKENESS_SPREAD = 0.1  # of a cosine, as in training
FARTHEST_KIN = 0.05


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
    """For each ink, the logarithms of both networks' chances, and what the inks like it are."""
    views = np.stack([view(ink) for ink in inks.values()])[..., None].astype(np.float32)
    batches = np.array_split(views, -(-len(views) // BATCH))
    answers = zip(*(shared_network(NETWORK).run(None, {"views": b}) for b in batches), strict=True)
    shaped, directions = map(np.concatenate, answers)
    held = np.array([sheet.columns[column].held[row] for column, row in inks])
    lists = [column.names for column in sheet.columns]
    people = np.array([(lists.index(lists[column]), row) for column, row in inks])
    kin = _kin((held + shaped) / 2, directions, (people[:, None] == people).all(axis=2))
    return np.hstack([np.log(np.hstack([held, shaped]) + LEAST_CHANCE), kin], dtype=np.float32)


def _kin(chances: Chances, directions: Chances, same_row: Mask) -> Chances:
    """How like each ink is to others, in its own row and in the rest, and what those are.

    A student's initials recur along one row of a register. The lecturer's "AB" recurs in many.
    """
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    nearness = np.exp((unit @ unit.T - 1) / LIKENESS_SPREAD)
    np.fill_diagonal(nearness, 0)
    found = []
    for weights in (nearness * same_row, nearness * ~same_row):
        found.append(np.log1p(weights @ chances[:, MARKS] / FARTHEST_KIN))
        found.append(
            weights @ chances[:, MARKS] / (weights.sum(axis=1, keepdims=True) + FARTHEST_KIN)
        )
    return np.hstack(found)


def second_look(sheet: Sheet) -> Sheet:
    """The sheet with its ink lifted, and its chances revised. Those of print and ticks stay."""
    inks = lift_ink(sheet)
    if not inks or sheet.columns[0].filled_in:
        return replace(sheet, inks=inks)
    blend = calibration(OWN_BLEND if sheet.code else BLEND)
    odds = np.exp(cues(sheet, inks) @ np.transpose(blend["weights"]) + blend["offsets"])
    held, revised = [column.held.copy() for column in sheet.columns], blend["contents"]
    for (column, row), each in zip(inks, odds, strict=True):
        cell = held[column][row]
        cell[revised] = cell[revised].sum() * each / each.sum()
    columns = [replace(old, held=new) for old, new in zip(sheet.columns, held, strict=True)]
    return replace(sheet, columns=columns, inks=inks)
