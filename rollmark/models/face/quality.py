"""How much a picture of a face is worth, and what would make it better."""

from dataclasses import dataclass

import cv2
import numpy as np

from rollmark.messages import Message
from rollmark.models.face.alignment import framing
from rollmark.models.face.geometry import Face, View, grey
from rollmark.samples import Image

_VIEW_PX, _FACE_PX = 48, 72  # the view holds eyes, nose and mouth, and no background
_INSIDE = np.s_[5:-5, 5:-5]  # at the rim, blurring makes detail of its own

# Where each fault halves the worth of a picture.
_SMALL_PX = 36
_BLURRED = 0.25  # fine detail over coarse; real photos have about 0.5
_FLAT_LEVELS = 4  # the spread of grey levels
_TURNED = 0.45  # the nose's distance from between the eyes, in half the eyes' span

# Darkness is judged by the face's brightest parts and its contrast, so that skin colour is not.
_DARK_LEVEL, _DARK_SPREAD = 45, 9
_GLARE_SHARE = 0.4
_FAR_PX = 50


@dataclass(frozen=True, slots=True)
class FaceQuality:
    weight: float  # above 0, at most 1
    advice: Message | None


def quality(bgr: Image, face: Face) -> FaceQuality:
    box, tilt_deg = framing(face.landmarks)
    levels = grey(View(bgr, box, _VIEW_PX, _FACE_PX, tilt_deg).pixels).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (0.5, 1, 2.5))
    sharpness = float((fine - middle)[_INSIDE].std() / ((middle - coarse)[_INSIDE].std() + 0.01))
    spread = float(middle.std())
    turn = _turn(face)
    faults = (
        (_SMALL_PX / box[2]) ** 3,
        (_BLURRED / (sharpness + 0.01)) ** 6,
        (_FLAT_LEVELS / (spread + 0.01)) ** 2,
        (turn / _TURNED) ** 4,
    )
    advice = {
        Message("too-dark"): spread < _DARK_SPREAD and np.percentile(middle, 95) < _DARK_LEVEL,
        Message("too-bright"): (levels > 250).mean() > _GLARE_SHARE,
        Message("too-far"): box[2] < _FAR_PX,
        Message("face-turned"): turn > _TURNED,
        Message("blurred"): sharpness < _BLURRED,
    }
    weight = max(1 / (1 + sum(faults)), 0.02)
    return FaceQuality(weight, next((each for each, due in advice.items() if due), None))


def _turn(face: Face) -> float:
    points = face.landmarks @ (1, 1j)
    half_span = (points[0] - points[2]) / 2
    return float(abs(((points[4] - points[:4].mean()) / (half_span or 1)).real))
