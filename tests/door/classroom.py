"""The demo's first students, and what they bring to the door."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rollmark.demo.lecture import ENROLLED, NAMES, student_id
from rollmark.samples import Trace
from rollmark.settings import change_settings
from rollmark.simulation.portraits import portraits
from rollmark.simulation.scenes import Head, Picture
from rollmark.simulation.signatures import forged_signature, invented_signature

CLASS_SIZE = 4

photos = cache(portraits)


@dataclass(frozen=True)
class Person:
    number: int

    @property
    def id(self):
        return student_id(self.number)

    @property
    def first_name(self):
        return NAMES[self.number].split()[0]

    def portrait(self, visit=0):
        return photos()[self.number][ENROLLED + visit]

    def head(self, visit=0):
        return Head(self.portrait(visit), seed=10 * self.number + visit)

    def photo(self):
        return Picture(self.portrait(), seed=self.number)

    def signature(self, visit=0):
        return invented_signature(self.number, ENROLLED + visit)

    def forgery(self, visit=0):
        return forged_signature(self.number, visit)

    def files(self, folder, visits=range(ENROLLED)):
        """Writes photos and traces into the folder, and returns both lists."""
        folder.mkdir(parents=True, exist_ok=True)
        faces = [save_photo(folder / f"face-{n}.png", photos()[self.number][n]) for n in visits]
        signed = (invented_signature(self.number, n) for n in visits)
        traces = [
            save_trace(folder / f"signature-{n}.csv", t)
            for n, t in zip(visits, signed, strict=True)
        ]
        return faces, traces


AMIR, BEN, CARLA, DEV = map(Person, range(CLASS_SIZE))
ELIN = Person(CLASS_SIZE)  # not on the list, until a test adds her
STRANGER = Person(10)


@dataclass
class Mounted:
    """A scene through a camera that needs these settings."""

    scene: object
    rotation: int = 0
    mirrored: bool = False

    def render(self, now_s, cue):
        seen = self.scene.render(now_s, cue)[:, :: -1 if self.mirrored else 1]
        return np.ascontiguousarray(np.rot90(seen, self.rotation // 90))


def paused(trace, share, seconds):
    """The pen is lifted for that long, that far through the signature."""
    at = round(share * len(trace.t_ms))
    later = np.arange(len(trace.t_ms)) > at
    pen_down = trace.pen_down & (np.arange(len(later)) != at)
    return Trace(trace.t_ms + 1000 * seconds * later, trace.xy, pen_down)


def save_photo(file, bgr):
    cv2.imwrite(str(file), bgr)
    return file


def save_trace(file, trace):
    rows = np.column_stack([trace.t_ms, trace.xy, trace.pen_down])
    lines = (f"{t},{x},{y},,{down:.0f}" for t, x, y, down in rows)
    file.write_text("\n".join(["t_ms,x,y,pressure,pen_down", *lines]))
    return file


def set_door(records, **values):
    records.settings = change_settings(records.settings.home, {"door": values})
