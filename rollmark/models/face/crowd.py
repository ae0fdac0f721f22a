"""Every face of a class photo: Haar and the network both propose, and the network judges."""

import math
from itertools import chain, islice

import cv2
import numpy as np

from rollmark.models.face.geometry import Detection, distinct, grey, scaled
from rollmark.models.face.haar import HaarDetector, grouped
from rollmark.models.face.mmod import MmodDetector
from rollmark.samples import Box, Image

# Chosen on CMU+MIT's group photos. There, what is no face scores below -1.2 almost always.
_STAGES, _STEP = 17, 1.12
_VOTES_WORTH, _LEAST_SCORE = 0.3, -0.8
_WORTH_A_SECOND_LOOK = -1.8
_LEAST_SCANNED_SCORE = -0.5

# A search's cost grows with the square of how many of its smallest faces span the picture.
_SMALLEST_PX, _FACES_ACROSS, _BACK_ROWS_ACROSS = 18, 44, 120
_SMALLEST_SCANNED_PX, _SCANNED_ACROSS, _THOROUGHLY_SCANNED_ACROSS = 44, 11, 60
_NEAR_THE_SMALLEST = 1.4
_A_CLASS, _NEARER = 8, 1.25
_NESTED_SHARE = 0.85  # a window this much narrower than a box is no vote for it

# Where faces are 20 to 40 pixels wide, an eye is a spot of at most this size and least this depth.
_SPOTTED_FACE_PX, _SPOT_PX, _FAINTEST_SPOT = 20, 5, 10


class CrowdFinder:
    def __init__(self, mmod: MmodDetector, thorough: bool) -> None:
        """`thorough` has the network scan for small faces too, which takes several times longer."""
        self._haar = HaarDetector(_STAGES)
        self._mmod = mmod
        self._scanned_across = _THOROUGHLY_SCANNED_ACROSS if thorough else _SCANNED_ACROSS

    def faces(self, bgr: Image) -> list[Detection]:
        """In reading order, roughly."""
        side = math.sqrt(bgr.shape[0] * bgr.shape[1])
        smallest_px = max(side / _FACES_ACROSS, _SMALLEST_PX)
        scanned_px = max(side / self._scanned_across, _SMALLEST_SCANNED_PX)
        faces = distinct(self._proposed(bgr, smallest_px))
        # The scan is half of the work, and no use where it sees only faces larger than the class's.
        # The widest box says nothing of that: now and then Haar frames a whole head.
        if len(faces) < _A_CLASS or scanned_px < _NEARER * sorted(f.box[2] for f in faces)[-2]:
            scanned = self._mmod.scan(bgr, scanned_px, _LEAST_SCANNED_SCORE)
            faces = distinct(self._judged(bgr, [Detection(f.box, 1) for f in scanned]) + faces)
        # Faces near the smallest size mean that the rows go on behind them, higher in the picture.
        far = [face.box for face in faces if face.box[2] < _NEAR_THE_SMALLEST * smallest_px]
        if smallest_px > _SMALLEST_PX and (far or not faces):
            behind = bgr[: max((y + 2 * height for _, y, _, height in far), default=None)]
            finer_px = max(side / _BACK_ROWS_ACROSS, _SMALLEST_PX)
            faces = distinct(faces + self._proposed(behind, finer_px, smallest_px))
        row_px = 2 * max((face.box[2] for face in faces), default=1)
        return sorted(faces, key=lambda face: (face.box[1] // row_px, face.box[0]))

    def _proposed(
        self, bgr: Image, smallest_px: float, largest_px: float | None = None
    ) -> list[Detection]:
        windows = self._windows(bgr, smallest_px, largest_px or 1.1 * min(bgr.shape[:2]))
        proposals = grouped(windows, least_votes=1)
        faces = self._judged(bgr, proposals)
        # OpenCV drops a group that lies in a larger one, even if that proves to be no face.
        accepted = {face.box for face in faces}
        rejected = [proposal.box for proposal in proposals if proposal.box not in accepted]
        return faces + self._judged(bgr, grouped(_nested(windows, rejected), least_votes=1))

    def _windows(self, bgr: Image, smallest_px: float, largest_px: float) -> list[Detection]:
        """The finest octave is three quarters of the work, so it passes over bare walls."""
        coarser = max(math.ceil(math.log2(largest_px / smallest_px)) - 1, 0)
        coarse = islice(self._haar.octaves(bgr, smallest_px, largest_px, _STEP), coarser)
        detail = _without_bare_rows(bgr, smallest_px)
        finest = self._haar.octaves(detail, smallest_px, 2 * smallest_px, _STEP)
        return [window for _, octave in chain(coarse, finest) for window in octave]

    def _judged(self, bgr: Image, proposals: list[Detection]) -> list[Detection]:
        """Each proposal's score is its number of votes."""
        faces = []
        for proposal in proposals:
            votes = _VOTES_WORTH * math.log(proposal.score)
            score = self._mmod.check(bgr, proposal.box).score
            if _WORTH_A_SECOND_LOOK < score <= _LEAST_SCORE - votes:
                score = self._mmod.check(bgr, proposal.box, cleaned=True).score
            if score + votes > _LEAST_SCORE:
                faces.append(Detection(proposal.box, score + votes))
        return faces


def _without_bare_rows(bgr: Image, face_px: float) -> Image:
    """Black, which Haar skips, on rows far from any eye of a face up to twice this wide."""
    small = grey(scaled(bgr, _SPOTTED_FACE_PX / face_px))
    spots = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((_SPOT_PX, _SPOT_PX), np.uint8))
    spotted = (spots.max(axis=1, keepdims=True) >= _FAINTEST_SPOT).view(np.uint8)
    near = cv2.dilate(spotted, np.ones((3 * _SPOTTED_FACE_PX, 1), np.uint8))
    if near.all():
        return bgr
    return np.asarray(bgr * near[np.arange(len(bgr)) * len(near) // len(bgr), None], np.uint8)


def _nested(windows: list[Detection], boxes: list[Box]) -> list[Detection]:
    """The windows that are centred in one of the boxes, and clearly smaller than it."""
    x, y, side, _ = np.reshape([window.box for window in windows], (-1, 4)).T
    nested = np.zeros(len(windows), bool)
    for left, top, width, _ in boxes:
        apart = np.maximum(abs(2 * (x - left) + side - width), abs(2 * (y - top) + side - width))
        nested |= (apart < width) & (side < _NESTED_SHARE * width)
    return [windows[index] for index in np.flatnonzero(nested)]
