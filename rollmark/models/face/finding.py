"""Which detector looks where: at the door, in a portrait and in a class photo."""

import math
from functools import cached_property
from typing import Literal

import numpy as np

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.face.crowd import CrowdFinder
from rollmark.models.face.geometry import (
    SAME_PLACE,
    Detection,
    View,
    centre,
    distinct,
    overlap,
    square,
)
from rollmark.models.face.haar import HaarDetector, grouped
from rollmark.models.face.mmod import FACE_SCORE, MmodDetector
from rollmark.samples import Box, Image

DetectorName = Literal["haar", "cnn"]

SMALLEST_FACE_PX = 20
_STANDS_OUT = 1.5  # a portrait's subject is this much more prominent than any other face
_OFF_CENTRE_SPREAD = 0.25  # in picture widths and heights
_CENTRAL = 0.8  # of the prominence that the same face would have dead centre
_SECOND_CHANCE_TILTS = (-40, 40, 90, -90, 180)  # the last three: a photo that lost its orientation


class FaceFinder:
    def __init__(self, detector: DetectorName, threads: int) -> None:
        self._detector = detector
        self._threads = threads

    @cached_property
    def haar(self) -> HaarDetector:
        return HaarDetector()

    @cached_property
    def mmod(self) -> MmodDetector:
        return MmodDetector(self._threads)

    @cached_property
    def crowd(self) -> CrowdFinder:
        return CrowdFinder(MmodDetector(self._threads, exact=False), self._detector == "cnn")

    def at_door(self, bgr: Image, nearest_only: bool = False) -> list[Detection]:
        """The faces within a few steps of the camera, largest first, from the chosen detector."""
        height = min(bgr.shape[:2])
        if self._detector == "cnn":
            return _largest_first(self.mmod.scan(bgr, height / 4))
        windows: list[Detection] = []
        for _, octave in self.haar.octaves(bgr, max(height / 6, SMALLEST_FACE_PX)):
            windows += octave
            if nearest_only and grouped(windows, least_votes=3):
                break
        return _largest_first(distinct(grouped(windows, least_votes=2)))

    def second_chance(self, bgr: Image) -> list[Detection]:
        """Faces at the door that `at_door` misses: tilted, looking down, backlit or far away."""
        height = min(bgr.shape[:2])
        near = self.mmod.scan(bgr, height / 3.5)
        return _largest_first(near or self._checked_haar(bgr, height / 12))

    def subject(self, bgr: Image) -> Detection:
        """The large central face of a portrait."""
        height = min(bgr.shape[:2])
        if height < SMALLEST_FACE_PX:
            raise SampleError(Message("face-picture-too-small"))
        faces = self._prominent(bgr, height / 8) if self._detector == "haar" else []
        if not any(_centrality(face, bgr) > _CENTRAL for face in faces):
            faces = distinct(faces + self.mmod.scan(bgr, max(height / 5, 40)))
        faces = faces or self._prominent(bgr, height / 30) or self._tilted(bgr)
        if not faces:
            raise SampleError(Message("no-face"))
        prominence = [_prominence(face, bgr) for face in faces]
        best = int(np.argmax(prominence))
        if sum(_STANDS_OUT * value > prominence[best] for value in prominence) > 1:
            raise SampleError(Message("several-faces"))
        return faces[best]

    def _prominent(self, bgr: Image, smallest_px: float) -> list[Detection]:
        """A portrait's subject and its rivals. Sizes too small to rival it are never searched."""
        faces: list[Detection] = []
        bar = 0.0
        for least_px, windows in self.haar.octaves(bgr, max(smallest_px, SMALLEST_FACE_PX)):
            proposals = grouped(windows, least_votes=1)
            for proposal in sorted(proposals, key=lambda found: -found.score):
                prominence = _prominence(proposal, bgr)
                new = all(overlap(proposal.box, face.box) < SAME_PLACE for face in faces)
                if new and prominence > bar and self.is_face(bgr, proposal.box):
                    faces.append(proposal)
                    bar = max(bar, prominence / _STANDS_OUT)
            if least_px < bar:
                break
        return faces

    def is_face(self, bgr: Image, box: Box) -> bool:
        return self.mmod.check(bgr, box).score > FACE_SCORE

    def _checked_haar(self, bgr: Image, smallest_px: float) -> list[Detection]:
        """Haar proposes freely, and the network keeps what is a face."""
        octaves = self.haar.octaves(bgr, max(smallest_px, SMALLEST_FACE_PX))
        proposals = grouped([window for _, octave in octaves for window in octave], least_votes=1)
        return distinct(found for found in proposals if self.is_face(bgr, found.box))

    def _tilted(self, bgr: Image) -> list[Detection]:
        side = 300
        whole = square(bgr.shape[1] / 2, bgr.shape[0] / 2, max(bgr.shape[:2]))
        found = []
        for tilt_deg in _SECOND_CHANCE_TILTS:
            view = View(bgr, whole, side, side, tilt_deg)
            for face in self.mmod.scan(view.pixels, side / 4, least_score=0.5):
                x, y = view.in_picture(np.array(centre(face.box)))
                box = square(x, y, face.box[2] * whole[2] / side)
                found.append(Detection(box, face.score, tilt_deg))
        return distinct(found)


def _largest_first(faces: list[Detection]) -> list[Detection]:
    return sorted(faces, key=lambda face: -face.box[2])


def _prominence(face: Detection, bgr: Image) -> float:
    return face.box[2] * _centrality(face, bgr)


def _centrality(face: Detection, bgr: Image) -> float:
    x, y = centre(face.box)
    off_centre = math.hypot(x / bgr.shape[1] - 0.5, y / bgr.shape[0] - 0.5)
    return math.exp(-((off_centre / _OFF_CENTRE_SPREAD) ** 2) / 2)
