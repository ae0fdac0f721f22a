"""Follows faces from frame to frame, detecting only now and then."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.face.finding import FaceFinder
from rollmark.models.face.geometry import SAME_PLACE, Detection, View, centre, grey, overlap, square
from rollmark.models.face.mmod import FACE_SCORE
from rollmark.samples import Box, Frame, Image

_DETECT_EVERY_S = 0.25
_DETECT_WHILE_SIGNING_EVERY_S = 0.45  # a face that changes is looked for at once
_SECOND_CHANCE_EVERY_S = 0.5
_UNSEEN_S = 0.8  # a track that no detector has confirmed for this long is dropped
_UNSEEN_BUT_STEADY_S = 4.0  # unless it is a head that stays bent over the pad
_STALE_S = 2.0  # after a gap in the frames, anyone could be standing there
_FACE_PX, _PATCH_PX, _SEARCH_PX = 48, 36, 84
_BLUR_PX = 6  # how far the filter of `_detail` reaches
# Correlation of a face's fine detail from one frame to the next. Different people, aligned as
# well as a shift can, stay under the first; below the second there is no face left to follow.
_UNCHANGED, _LOST = 0.88, 0.3
_UNCHANGED_WHILE_IDLE = 0.7  # nothing is recognised or bound to a track then
_FAINT_LEVELS = 18  # a face whose grey levels spread less is backlit or dim; Haar needs 10


@dataclass(frozen=True, slots=True)
class Track:
    id: int
    box: Box


Sighting = tuple[Image, Box]


@dataclass(eq=False, slots=True)
class _Followed:
    id: int
    box: Box
    last: Sighting
    confirmed_at_s: float
    likeness: float = 1.0  # of the last step
    anchor: Sighting | None = None  # where the track was when the door became busy
    matched: tuple[Box, NDArray[np.float32]] | None = None  # by the last step, with its detail

    def changed(self, busy: bool) -> bool:
        return self.likeness < (_UNCHANGED if busy else _UNCHANGED_WHILE_IDLE)


class FaceTracker:
    """One camera's faces. A face that is replaced, or lost and found again, gets a new id."""

    def __init__(self, finder: FaceFinder, same_person: Callable[[Sighting, Sighting], bool]):
        self._finder = finder
        self._same_person = same_person
        self._ids = itertools.count(1)
        self._followed: list[_Followed] = []
        self._frame_at_s = self._detected_at_s = self._second_chance_at_s = -math.inf

    def update(self, frame: Frame, busy: bool) -> list[Track]:
        """The faces in this frame, largest first. Only a `busy` door compares faces."""
        now_s = frame.taken_at_s
        if not 0 <= now_s - self._frame_at_s <= _STALE_S:
            self._followed = []
            self._detected_at_s = self._second_chance_at_s = -math.inf
        self._frame_at_s = now_s
        for face in self._followed:
            _step(face, frame.bgr)
            face.anchor = (face.anchor or face.last) if busy else None
        changed = [face for face in self._followed if face.changed(busy)]
        every_s = _DETECT_WHILE_SIGNING_EVERY_S if busy and self._followed else _DETECT_EVERY_S
        if changed or now_s - self._detected_at_s >= every_s:
            self._detect(frame, busy)
        for face in self._followed:
            face.last = frame.bgr, face.box
            if face in changed and not self._still(face):
                face.id, face.anchor = next(self._ids), None
        self._followed.sort(key=lambda face: -face.box[2])
        return [Track(face.id, face.box) for face in self._followed]

    def _still(self, face: _Followed) -> bool:
        return face.anchor is not None and self._same_person(face.anchor, face.last)

    def _detect(self, frame: Frame, busy: bool) -> None:
        now_s = self._detected_at_s = frame.taken_at_s
        boxes = [found.box for found in self._finder.at_door(frame.bgr)]
        self._followed = [
            face for face in self._followed if self._confirm(face, boxes, frame, busy)
        ]
        boxes = [box for box in boxes if self._checked(frame.bgr, box).score > FACE_SCORE]
        # A backlit student is looked for while idle too, but seldom: it is the costly search.
        wait_s = _SECOND_CHANCE_EVERY_S * (1 if busy else 4)
        if not (boxes or self._followed) and now_s - self._second_chance_at_s >= wait_s:
            self._second_chance_at_s = now_s
            faces = self._finder.second_chance(frame.bgr)
            if busy and not faces:
                faces = self._finder.second_chance(_evened_out(frame.bgr))
            boxes = [found.box for found in faces]
        for box in boxes:
            if all(overlap(box, face.box) < SAME_PLACE for face in self._followed):
                self._followed.append(_Followed(next(self._ids), box, (frame.bgr, box), now_s))

    def _confirm(self, face: _Followed, boxes: list[Box], frame: Frame, busy: bool) -> bool:
        """Whether the face is still there. Takes its box out of `boxes`."""
        steady = not face.changed(busy)
        for box in boxes:
            if overlap(box, face.box) >= SAME_PLACE and 0.6 < box[2] / face.box[2] < 1.6:
                boxes.remove(box)
                face.box = _blend(face.box, box, 0.3 if steady else 1)
                face.confirmed_at_s = frame.taken_at_s
                return True
        if face.likeness < _LOST:
            return False
        checked = self._checked(frame.bgr, face.box)
        if checked.score > FACE_SCORE:
            face.box, face.confirmed_at_s = _blend(face.box, checked.box, 0.3), frame.taken_at_s
            return True
        patience_s = _UNSEEN_BUT_STEADY_S if busy and steady else _UNSEEN_S
        return face.likeness >= 0.6 and frame.taken_at_s - face.confirmed_at_s < patience_s

    def _checked(self, bgr: Image, box: Box) -> Detection:
        faint = _view(bgr, box, _PATCH_PX).std() < _FAINT_LEVELS
        return self._finder.mmod.check(bgr, box, cleaned=bool(faint))


def _evened_out(bgr: Image) -> Image:
    """Each part of the frame at full contrast, for a face that the light has left faint."""
    smooth = cv2.blur(grey(bgr), (3, 3))
    return np.asarray(cv2.cvtColor(cv2.createCLAHE(6, (4, 3)).apply(smooth), cv2.COLOR_GRAY2BGR))


def _blend(box: Box, towards: Box, share: float) -> Box:
    """Detections jitter by a tenth of a face, so a steady track moves only part of the way."""
    old, new = np.array([*centre(box), box[2]]), np.array([*centre(towards), towards[2]])
    return square(*(old + share * (new - old)))


def _step(face: _Followed, bgr: Image) -> None:
    """Finds where the face went, and how like its last sighting it looks there."""
    picture, box = face.last
    if face.matched and face.matched[0] == box:  # no detection has moved it since
        patch = face.matched[1]
    else:
        patch = _detail(_view(picture, box, _PATCH_PX + 2 * _BLUR_PX))
        patch = patch[_BLUR_PX:-_BLUR_PX, _BLUR_PX:-_BLUR_PX]
    search = _detail(_view(bgr, box, _SEARCH_PX))
    match = cv2.matchTemplate(search, patch, cv2.TM_CCOEFF_NORMED)
    _, likeness, _, (left, top) = cv2.minMaxLoc(match)
    x, y = centre(box) + (np.array([left, top]) - len(match) // 2) * box[2] / _FACE_PX
    face.box = square(x, y, box[2])
    face.likeness = likeness if cv2.meanStdDev(patch)[1].item() > 0.1 else 0.0
    face.matched = face.box, search[top : top + _PATCH_PX, left : left + _PATCH_PX]


def _view(bgr: Image, box: Box, side_px: int) -> Image:
    """Grey. Dropping the colour before shrinking saves half of a step's cost."""
    x, y, width, height = box
    reach = math.ceil(width * side_px / _FACE_PX / 2) + 2
    left = min(max(x + width // 2 - reach, 0), bgr.shape[1] - 1)
    top = min(max(y + height // 2 - reach, 0), bgr.shape[0] - 1)
    around = grey(bgr[top : top + 2 * reach + 1, left : left + 2 * reach + 1])
    return View(around, (x - left, y - top, width, height), side_px, _FACE_PX).pixels


def _detail(pixels: Image) -> NDArray[np.float32]:
    """Without the broad shading, which all faces share, and without the sensor's noise."""
    levels = pixels.astype(np.float32)
    fine, broad = cv2.GaussianBlur(levels, (0, 0), 0.8), cv2.GaussianBlur(levels, (0, 0), 2.5)
    return np.asarray(fine - broad, np.float32)
