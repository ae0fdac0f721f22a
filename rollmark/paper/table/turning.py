"""Turns a table upright, by what a small network makes of scraps of its print and writing."""

import cv2
import numpy as np

from rollmark.models.weights import SHIPPED, shared_network
from rollmark.paper.table.darkness import darkness, grey
from rollmark.paper.table.finding import Table
from rollmark.samples import Image

NETWORK = SHIPPED / "sheet-turns.onnx"
TILE_PX = 64
MOST_TILES = 80
FAINTEST_TILE = 0.3  # of the busiest tiles' strokes
LEAST_CHANCE = 0.02
# In the tiles' mean log-odds: photos mostly arrive upright, and long cells mostly lie level.
ARRIVES_UPRIGHT = 0.2
LIES_LEVEL = 0.7
LONG_CELL = 2  # times its other side


def tiles(picture: Image) -> Image:
    """(tiles, TILE_PX, TILE_PX, 1): the squares of a grey picture that are fullest of letters."""
    rows, columns = (max(side // TILE_PX, 1) for side in picture.shape)
    dark = darkness(np.asarray(cv2.resize(picture, (columns * TILE_PX, rows * TILE_PX)), np.uint8))
    # Rules and barcodes have no corners and no slopes, and letters do.
    slopes = cv2.convertScaleAbs(cv2.Sobel(dark, cv2.CV_16S, 1, 1))
    slopes = cv2.subtract(slopes, np.full_like(slopes, 8))
    busy = slopes.reshape(rows, TILE_PX, columns, TILE_PX).sum(axis=(1, 3), dtype=np.int32).ravel()
    order = np.argsort(-busy)[:MOST_TILES]
    order = order[busy[order] >= FAINTEST_TILE * np.median(busy[order[:10]])]
    squares = dark.reshape(rows, TILE_PX, columns, TILE_PX)[order // columns, :, order % columns]
    peaks = np.maximum(squares.max(axis=(1, 2), keepdims=True), 40)
    return np.asarray(squares * (200 / peaks), np.uint8)[..., None]


def upright(table: Table) -> Table:
    views = tiles(grey(table.picture)).astype(np.float32)
    # One chance for each number of clockwise quarter turns that would set the tile upright.
    chances = shared_network(NETWORK).run(None, {"views": views})[0]
    odds = np.log(chances + LEAST_CHANCE).mean(axis=0)
    odds[0] += ARRIVES_UPRIGHT
    width, height = _usual_gap(table.xs), _usual_gap(table.ys)
    odds[::2] += LIES_LEVEL * ((width > LONG_CELL * height) - (height > LONG_CELL * width))
    for _ in range(odds.argmax()):
        table = table.turned()
    return table


def _usual_gap(levels: list[int]) -> float:
    """The typical gap between rules, weighted by size so that a few slivers do not count."""
    gaps = np.diff(levels)
    return float(np.median(np.repeat(gaps, gaps)))
