"""What the writing looks like around points of its strokes, whatever the words."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.handwriting.writing import Floats, Writing

MOST_POINTS = 6000
HINGE_LEGS_PX = (3, 6, 12)
HINGE_BINS = 16
DIRECTIONS = 6

Indices = NDArray[np.intp]


def spread_points(writing: Writing) -> Indices:
    count = len(writing.paths.xy)
    return np.linspace(0, count - 1, min(MOST_POINTS, count // 2)).astype(np.intp)


def hinges(writing: Writing) -> Floats:
    """How often each pair of directions meets at a point, as roots: (legs, bins, bins)."""
    paths, fine = writing.paths, 3 * HINGE_BINS
    tables = []
    for leg in HINGE_LEGS_PX:
        turns = paths.heading(0, leg) / (2 * np.pi)
        on = np.rint(turns * fine).astype(np.intp) % fine
        back = (on[paths.along(-leg)] + fine // 2) % fine
        counts = np.bincount(back * fine + on, minlength=fine**2).reshape(fine, fine)
        wrapped = np.pad(counts + counts.T, 3, "wrap").astype(np.float32)
        soft = cv2.GaussianBlur(wrapped, (7, 7), 1.3)[3:-3:3, 3:-3:3]
        tables.append(np.sqrt(soft / soft.sum()))
    return np.array(tables, np.float32)


def fragments(writing: Writing, at: Indices, step_px: int) -> Floats:
    """The pen's path through each point, as ten steps."""
    paths = writing.paths
    xy = np.stack([paths.xy[paths.along(n * step_px, at)] for n in range(-5, 6)], axis=1)
    weights = np.hanning(14)[2:-2, None].astype(np.float32) / step_px
    return np.asarray(np.diff(xy, axis=1) * weights, np.float32).reshape(len(at), -1)


def direction_maps(writing: Writing) -> Floats:
    """How much ink runs in each direction, at half size: (height, width, DIRECTIONS)."""
    paths = writing.paths
    height, width = (side // 2 + 1 for side in writing.ink.shape)
    x, y = np.rint(paths.xy / 2).astype(np.intp).T
    place = paths.heading(-2, 2) / np.pi * DIRECTIONS
    lower = np.floor(place).astype(np.intp)
    maps = np.zeros(height * width * DIRECTIONS, np.float32)
    for direction, share in ((lower, 1 - place % 1), (lower + 1, place % 1)):
        np.add.at(maps, (y * width + x) * DIRECTIONS + direction % DIRECTIONS, share)
    return maps.reshape(height, width, DIRECTIONS)


def surroundings(maps: Floats, xy: Floats, cell_px: int) -> Floats:
    """The directions of the ink in four by four cells around each point."""
    soft = cv2.GaussianBlur(maps, (cell_px // 2 * 2 + 1,) * 2, cell_px / 4)
    height, width = soft.shape[:2]
    offsets = (np.arange(4) - 1.5) * cell_px
    x, y = np.rint((xy[..., None] + offsets) / 2).astype(np.intp).swapaxes(0, 1)
    cells = y.clip(0, height - 1)[:, :, None] * width + x.clip(0, width - 1)[:, None]
    around = soft.reshape(-1, DIRECTIONS).take(cells, axis=0).reshape(len(xy), -1)
    return np.asarray(np.sqrt(around / (around.sum(axis=1, keepdims=True) + 1e-6)), np.float32)
