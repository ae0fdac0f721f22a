"""Real faces from the demo's installed package, and the scenes that the tests put them in."""

from functools import cache

import cv2
import numpy as np

from rollmark.models.face import FaceEngine
from rollmark.models.face.geometry import centre
from rollmark.simulation.portraits import portraits

ENGINE = FaceEngine()
PEOPLE = portraits()


@cache
def sample(person, photo, engine=ENGINE):
    return engine.photo_sample(PEOPLE[person][photo])


def template(person, photos=range(3), engine=ENGINE):
    return engine.template([sample(person, photo, engine) for photo in photos])


def scene(*placed, size=(640, 480), level=110):
    """Each of `placed` is (portrait, x, y, zoom) or (portrait, x, y, zoom, tilt in degrees)."""
    canvas = np.full((size[1], size[0], 3), level, np.uint8)
    for portrait, x, y, zoom, *tilt in placed:
        move = cv2.getRotationMatrix2D((46, 60), sum(tilt), zoom)
        move[:, 2] += x - 46, y - 60
        cv2.warpAffine(portrait, move, size, canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return canvas


def in_a_row(*people, photo=5):
    placed = [(PEOPLE[person][photo], 70 + 120 * n, 90, 1) for n, person in enumerate(people)]
    return scene(*placed, size=(20 + 120 * max(len(people), 1), 180))


def is_at(box, x, y):
    return np.hypot(*np.subtract(centre(box), (x, y))) < box[2] / 3
