"""The shapes that recur in a hand, such as its "e", found without reading the text."""

import cv2
import numpy as np

from rollmark.models.handwriting.descriptors import surroundings
from rollmark.models.handwriting.writing import UNIT_PX, Floats

CELL_PX = 6  # a grapheme is four cells, so a little over one unit, across


def graphemes(maps: Floats) -> tuple[Floats, Floats]:
    """The middle of each knot of ink, (graphemes, 2), and the directions of the ink around it."""
    ink = cv2.GaussianBlur(maps @ np.ones(maps.shape[2], np.float32), (0, 0), UNIT_PX / 9)
    knots = (ink == cv2.dilate(ink, np.ones((5, 5), np.uint8))) & (ink > 0.3 * ink[ink > 0].mean())
    xy = 2 * np.argwhere(knots)[:, ::-1].astype(np.float32)
    return xy, surroundings(maps, xy, CELL_PX)


def moments(descriptors: Floats) -> Floats:
    """All that a linear autoencoder needs of them, in a form that adds up over pages."""
    extended = np.column_stack([descriptors, np.ones(len(descriptors))]).astype(np.float32)
    return extended.T @ extended
