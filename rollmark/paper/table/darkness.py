"""Separates what is on the paper from the light that falls on it."""

import cv2
import numpy as np

from rollmark.samples import Image

# Wider than any pen or rule, and narrower than a shaded row, at the size that pages are read at.
WIDEST_STROKE_PX = 15
NIGHT = 40  # of 255: darker "paper" is a desk or a black band, where ratios would be all noise


def bare_paper(picture: Image) -> Image:
    """The picture without its strokes, but with its shadows and shaded rows."""
    brush = np.ones((WIDEST_STROKE_PX, WIDEST_STROKE_PX), np.uint8)
    paper = cv2.morphologyEx(cv2.blur(picture, (3, 3)), cv2.MORPH_CLOSE, brush)
    return np.maximum(paper, np.uint8(NIGHT))


def darkness(picture: Image, paper: Image | None = None) -> Image:
    """For each pixel and colour, how much of the paper's light is missing: 0 to 255."""
    paper = bare_paper(picture) if paper is None else paper
    missing = cv2.subtract(paper, np.maximum(picture, np.uint8(NIGHT // 2)))
    return np.asarray(cv2.divide(missing, paper, scale=255), np.uint8)


def grey(picture: Image) -> Image:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8)
