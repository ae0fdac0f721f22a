"""Lifts each signature off the sheet: no rules, strokes mended, and with what it spilled."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.paper.cells.contents import evened
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.paper.table.darkness import darkness
from rollmark.paper.table.finding import DRIFT_PX
from rollmark.paper.table.ruled_lines import brush, islands, transposed
from rollmark.samples import Image

Owners = NDArray[np.uint16]  # a cell's number at each pixel, and 0 for none

INK = 30  # of 255, once evened; the signature engine sets its own, finer threshold afterwards
RULE_REACH_PX = DRIFT_PX + 4
RULE_RUN_PX = 91
BRIDGE_PX = 9
NOBODY = 1  # owns the print, and whatever lies in a cell that is no signature's
CORE = 0.3  # of a cell's height and, halved, of its width lies outside its core on each side
SHARED = 0.15  # a stroke with this much of a core's ink is that cell's too, and has to be cut
PAD_PX = 10
SCRAP_REACH_PX = 12  # across the gap that a removed rule leaves in a stroke


def lift_ink(sheet: Sheet) -> dict[Place, Image]:
    """The ink of each cell that is not blank, black on white."""
    table = sheet.table
    dark = evened(np.asarray(np.maximum.reduce(cv2.split(darkness(table.picture))), np.uint8))
    ink = transposed(_without_rules(transposed(_without_rules(dark, table.ys)), table.xs))
    places = [(c, r) for c, column in enumerate(sheet.columns) for r in range(len(column.states))]
    owners = _owners((ink > INK).view(np.uint8), *_territories(sheet, places))
    found = {}
    for number, (column, row) in enumerate(places, NOBODY + 1):
        if sheet.columns[column].states[row] == "blank":
            continue
        x, y, width, height = cell_box(sheet, (column, row))
        near = np.s_[
            max(y - 2 * height, 0) : y + 3 * height, max(x - width // 2, 0) : x + 3 * width // 2
        ]
        mine = cv2.dilate((owners[near] == number).view(np.uint8), brush(3, 3))
        left, top, wide, high = cv2.boundingRect(mine)
        if wide:
            strokes = (ink[near] * mine)[top : top + high, left : left + wide]
            found[column, row] = np.asarray(255 - np.pad(strokes, PAD_PX), np.uint8)
    return found


def cell_box(sheet: Sheet, place: Place) -> tuple[int, int, int, int]:
    """The cell's x, y, width and height in the table's picture."""
    column, row = sheet.columns[place[0]], sheet.rows[place[1]]
    left, right = sheet.table.xs[column.place], sheet.table.xs[column.place + column.span]
    top, bottom = sheet.table.ys[row : row + 2]
    return left, top, right - left, bottom - top


def _without_rules(dark: Image, levels: list[int]) -> Image:
    clean = dark.copy()
    for level in levels:
        band = slice(
            max(level - RULE_REACH_PX - BRIDGE_PX, 0), level + RULE_REACH_PX + BRIDGE_PX + 1
        )
        # The rule is what nearly every pixel along it has; ink on top of it is darker still.
        rule = cv2.morphologyEx(
            cv2.dilate(dark[band], brush(1, 5)), cv2.MORPH_OPEN, brush(1, RULE_RUN_PX)
        )
        rule[np.abs(np.arange(len(rule)) + band.start - level) > RULE_REACH_PX] = 0
        rule = cv2.dilate(rule, brush(3, 1))
        ruled = rule > INK / 2
        rest = np.where(
            ruled, cv2.subtract(dark[band], cv2.convertScaleAbs(rule, alpha=1.2)), dark[band]
        )
        # A stroke that goes in on one side and comes out on the other went through.
        slants = np.eye(BRIDGE_PX, dtype=np.uint8)
        ways = brush(BRIDGE_PX, 1), slants, np.ascontiguousarray(slants[::-1])
        bridged = np.maximum.reduce([cv2.morphologyEx(rest, cv2.MORPH_CLOSE, way) for way in ways])
        clean[band] = np.where(ruled, np.minimum(bridged, dark[band]), rest)
    return clean


def _territories(sheet: Sheet, places: list[Place]) -> tuple[Owners, Owners]:
    """Where each inked cell's strokes may lie, and the core where they surely do."""
    lands = np.full(sheet.table.picture.shape[:2], NOBODY, np.uint16)
    cores = np.zeros_like(lands)
    boxes = [cell_box(sheet, place) for place in places]
    inked = [
        (n, box)
        for n, ((c, r), box) in enumerate(zip(places, boxes, strict=True), NOBODY + 1)
        if sheet.columns[c].states[r] != "blank"
    ]
    for x, y, width, height in boxes:
        lands[y : y + height, x : x + width] = 0
    for number, (x, y, width, height) in inked:
        around = lands[max(y - height // 4, 0) : y + 5 * height // 4, x : x + width]
        around[around == 0] = number
    for number, (x, y, width, height) in inked:
        lands[y : y + height, x : x + width] = number
        across, down = round(CORE * width / 2), round(CORE * height)
        cores[y + down : y + height - down, x + across : x + width - across] = number
    return lands, cores


def _owners(ink: Image, lands: Owners, cores: Owners) -> Owners:
    """Each unbroken stroke goes whole to the cell that has most of it, unless two are tangled."""
    labels, boxes = islands(ink)
    core_ink = np.bincount(cores[ink > 0], minlength=int(lands.max()) + 1)
    owners, scraps = np.zeros_like(lands), []
    for label, (x, y, width, height, area) in enumerate(boxes.tolist()):
        inside = np.s_[y : y + height, x : x + width]
        if not label or area < 4 or lands[inside].max() <= NOBODY:
            continue
        stroke = labels[inside] == label
        votes = np.bincount(lands[inside][stroke], minlength=len(core_ink))
        in_cores = np.bincount(cores[inside][stroke], minlength=len(core_ink))
        votes[0] = in_cores[0] = 0
        claimants = np.flatnonzero(in_cores > SHARED * core_ink)
        if len(claimants) > 1:
            seeds = cores[inside] * (stroke & np.isin(cores[inside], claimants))
            owners[inside][stroke] = _grown(seeds, stroke)[stroke]
        elif in_cores.any():
            owners[inside][stroke] = votes.argmax()
        else:
            scraps.append((label, votes.argmax()))
    bodies = owners.copy()
    for label, land in scraps:
        x, y, width, height, _ = boxes[label] + SCRAP_REACH_PX * np.array([-1, -1, 2, 2, 0])
        around = np.s_[max(y, 0) : y + height, max(x, 0) : x + width]
        scrap = labels[around] == label
        owners[around][scrap] = _continued(scrap, bodies[around]) or land
    return owners


def _continued(scrap: NDArray[np.bool_], bodies: Owners) -> int:
    """The owner of the nearest ink within reach: a stroke that a rule cut off belongs with it."""
    away = cv2.distanceTransform((~scrap).view(np.uint8), cv2.DIST_L2, 3)
    near = (bodies > NOBODY) & (away <= SCRAP_REACH_PX)
    return int(bodies[near][away[near].argmin()]) if near.any() else 0


def _grown(seeds: Owners, stroke: NDArray[np.bool_]) -> Owners:
    """Follows the ink outward from the seeds, so that each part goes to the nearest along it."""
    while True:
        reached = np.where(stroke & (seeds == 0), cv2.dilate(seeds, brush(3, 3)), seeds).astype(
            np.uint16
        )
        if np.array_equal(reached, seeds):
            return seeds
        seeds = reached
