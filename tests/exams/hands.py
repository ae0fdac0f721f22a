"""Invented writers. Each has their own letters, slant and spacing."""

from functools import cache

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

# The points that the pen passes through, in heights of a small letter, with y upward.
ALPHABET = [
    [(0.8, 0.9), (0.3, 1), (0, 0.4), (0.3, 0), (0.8, 0.9), (0.8, 0.2), (1.1, 0)],  # a
    [(0, 0.3), (0.6, 0.7), (0.4, 1), (0.1, 0.5), (0.4, 0), (0.8, 0.2)],  # e
    [(0, 0.3), (0.6, 0.7), (0.4, 1), (0.1, 0.5), (0.4, 0), (0.8, 0.2)],  # e again: it is common
    [(0, 0.2), (0.5, 1.6), (0.3, 2.2), (0.15, 0.6), (0.4, 0), (0.6, 0.1)],  # l
    [(0.1, 1), (0.1, 0), (0.2, 0.5), (0.6, 1), (0.8, 0.5), (0.9, 0)],  # n
    [(0.5, 1), (0, 0.5), (0.4, 0), (0.8, 0.5), (0.4, 1), (0.9, 0.9)],  # o
    [(0, 1), (0.05, 0.3), (0.35, 0), (0.7, 1), (0.7, 0.3), (1, 0)],  # u
    [(0.2, 2.1), (0.1, 0), (0.2, 0.5), (0.6, 1), (0.8, 0.5), (0.9, 0)],  # h
    [(0.7, 0.9), (0.1, 0.7), (0.2, 0.1), (0.8, 0.9), (0.6, -1), (0.1, -0.9), (0.9, 0.1)],  # g
    [(0.6, 1), (0.1, 0.8), (0.6, 0.3), (0.3, 0), (0, 0.1)],  # s
    [(0.2, 1), (0.15, 0.3), (0.4, 0)],  # i
    [(0.1, 1), (0.15, 0), (0.25, 0.7), (0.7, 1)],  # r
]
SIZE_PX, WIDTH_PX = 14, 900
SEEDS = (0, 4, 9, 10, 28, 35, 73)  # whose letters pass for Latin, and are unlike each other's


@cache
def written(writer, text=0, lines=7, slant=None):
    """A grey page. The same `text` is the same words, whoever writes it."""
    own, words = np.random.default_rng([0, SEEDS[writer]]), np.random.default_rng([1, text])
    moment = np.random.default_rng([2, SEEDS[writer], text])
    letters = [np.array(aims) + own.normal(0, 0.2, (len(aims), 2)) for aims in ALPHABET]
    lean, wide, space, gap = own.uniform((-15, 0.85, 0.9, 0.05), (30, 1.35, 2.2, 0.35))
    lean, joined = np.tan(np.radians(lean if slant is None else slant)), own.uniform(0.1, 0.9)
    page = np.full((60 * lines + 70, WIDTH_PX), 255, np.uint8)
    for line in range(lines):
        x, strokes = 3.0, []
        while x < WIDTH_PX / SIZE_PX - 12:
            for place, letter in enumerate(words.integers(len(letters), size=words.integers(2, 7))):
                aims = letters[letter] * moment.normal((wide, 1), 0.08) + (
                    x,
                    moment.normal(0, 0.05),
                )
                aims += moment.normal(0, 0.05, aims.shape)
                if place and moment.random() < joined:
                    aims = np.r_[strokes.pop(), aims]
                strokes.append(aims)
                x = aims[:, 0].max() + gap
            x += space * moment.normal(1, 0.2)
        for aims in strokes:
            path = CubicSpline(range(len(aims)), aims)(np.linspace(0, len(aims) - 1, 6 * len(aims)))
            xy = path @ [[1, 0], [lean, -1]] * SIZE_PX + (0, 60 * line + 70)
            cv2.polylines(page, [np.int32(xy * 16)], False, 30, 1, cv2.LINE_AA, 4)
    return cv2.GaussianBlur(cv2.erode(page, np.ones((2, 2))), (3, 3), 0.5)


def save(path, *pages):
    """One page as a picture, or several as a PDF or TIFF."""
    from PIL import Image

    path.parent.mkdir(parents=True, exist_ok=True)
    first, *rest = map(Image.fromarray, pages)
    first.save(path, **({"save_all": True, "append_images": rest} if rest else {}))
    return path
