"""The pictures that the simulator stretches over heads and sheets, and the room behind them."""

import math
import random
from functools import cache
from typing import Literal

import cv2
import numpy as np

from rollmark.models.face import FaceEngine
from rollmark.models.face.alignment import framing
from rollmark.models.face.geometry import View
from rollmark.samples import Image
from rollmark.simulation.surfaces import FOCAL_PX, HEIGHT, WIDTH, Floats, Pose

Mount = Literal["print", "screen", "cut-out"]

SKIN_PX, SKIN_FACE_PX = 272, 160  # the side of a head's texture, and of the face in it
_MIDDLE = SKIN_PX // 2


def skin(portrait: Image) -> Image:
    """The portrait's head, upright and cut out, as BGRA."""
    bgr = portrait if portrait.ndim == 3 else np.repeat(portrait[..., None], 3, axis=2)
    box, tilt_deg = framing(_engine().subject(bgr).landmarks)
    pixels = View(bgr, box, SKIN_PX, SKIN_FACE_PX, tilt_deg).pixels
    return np.dstack([pixels, _oval(-12, 78, 110)]).astype(np.uint8)


def in_scarf(head: Image, rng: random.Random, opening_px: tuple[int, int] = (58, 68)) -> Image:
    """Plain cloth over the hair, the forehead, the sides of the cheeks and the neck."""
    face = _oval(14, *opening_px)[..., None] / 255
    cloth = np.array([rng.randint(20, 200) for _ in range(3)])
    covered = face * head[..., :3] + (1 - face) * cloth
    return np.dstack([covered, _oval(0, 88, 126)]).astype(np.uint8)


def eyes_shut(head: Image) -> Image:
    """The skin below the eyes drawn over them."""
    shut = head.copy()
    for left in (88, 152):
        shut[110:124, left : left + 32] = head[128:142, left : left + 32]
    return shut


def spectacles(pose: Pose) -> Image:
    """Dark rims, a face wide and half as high, and a lamp that slides across each lens."""
    glass = np.zeros((SKIN_FACE_PX // 2, SKIN_FACE_PX, 4), np.uint8)
    rim, lamp = (36, 32, 30, 255), (255, 255, 255, 130)
    slide_x, slide_y = round(np.clip(-pose.yaw, -17, 17)), round(np.clip(-pose.pitch / 2, -8, 8))
    for x in (49, 111):
        cv2.ellipse(glass, (x + slide_x, 38 + slide_y), (6, 4), 0, 0, 360, lamp, -1)
        cv2.ellipse(glass, (x, 41), (26, 17), 0, 0, 360, rim, 2)
    cv2.line(glass, (75, 36), (85, 36), rim, 2)
    return np.asarray(cv2.blur(glass, (2, 2)), np.uint8)


def relit(bgra: Image, gain: Floats) -> Image:
    """`gain` is a coarse map of how much brighter each part is. It is 1 for no change."""
    levels = (128 * gain).clip(0, 255).astype(np.uint8)
    coarse = cv2.merge([levels] * 3 + [np.full_like(levels, 128)])
    fine = cv2.resize(coarse, bgra.shape[1::-1])
    return np.asarray(cv2.multiply(bgra, fine, scale=1 / 128), np.uint8)


def smeared(bgra: Image, turned_deg: complex) -> Image:
    """A turning face as one exposure sees it. The nose is half a face from the neck's axis."""
    smear = turned_deg * math.radians(SKIN_FACE_PX / 2)
    size = (1 + 2 * round(abs(smear.real) / 2), 1 + 2 * round(abs(smear.imag) / 2))
    blurred = np.asarray(cv2.blur(bgra, size), np.uint8)
    blurred[[0, -1]] = blurred[:, [0, -1]] = 0  # a surface's rim must stay transparent
    return blurred


def mounted(shot: Image, mount: Mount) -> Image:
    """As BGRA: with a print's white rim or a phone's black one, or cut round to hide its edges."""
    if mount == "cut-out":
        return np.dstack([shot, cv2.resize(_oval(0, 124, 128), shot.shape[1::-1])])
    rim = (22, 22, 22) if mount == "screen" else (240, 240, 240)
    bordered = cv2.copyMakeBorder(shot, 8, 8, 8, 8, cv2.BORDER_CONSTANT, value=rim)
    opaque = cv2.cvtColor(bordered, cv2.COLOR_BGR2BGRA)
    return np.asarray(cv2.copyMakeBorder(opaque, 2, 2, 2, 2, cv2.BORDER_CONSTANT), np.uint8)


def glare(pose: Pose, strength: float, moire: bool) -> Floats:
    """A gain: a lamp's reflection and a screen's bands, which slide across it as it tilts."""
    x = np.linspace(-1, 1, 64)
    y = x[:, None]
    spot = np.exp(-((x - pose.yaw / 25) ** 2 + (y + 0.3 - pose.pitch / 25) ** 2) / 0.12)
    bands = np.sin((12 * pose.distance) * x + pose.roll * 4 * y + 40 * pose.x)
    return np.asarray(1 + 2 * strength * spot + 0.05 * moire * bands)


def empty_room() -> Image:
    """The corridor behind the students."""
    return _corridor().copy()


def room_with_shoulders(place: Pose, shirt: list[int]) -> Image:
    room, face_px = empty_room(), FOCAL_PX / place.distance
    x, y = round(WIDTH / 2 + place.x * face_px), round(HEIGHT / 2 + place.y * face_px)
    for drop, half_width, half_height, colour in (
        (1.62, 1.3, 0.95, shirt),
        (0.55, 0.3, 0.33, [round(part * 0.6) for part in shirt]),
    ):
        axes = (round(half_width * face_px), round(half_height * face_px))
        cv2.ellipse(room, (x, y + round(drop * face_px)), axes, 0, 0, 360, colour, -1, cv2.LINE_AA)
    return room


@cache
def _oval(drop: int, half_width: int, half_height: int) -> Image:
    mask = np.zeros((SKIN_PX, SKIN_PX), np.uint8)
    cv2.ellipse(mask, (_MIDDLE, _MIDDLE + drop), (half_width, half_height), 0, 0, 360, (255,), -1)
    return np.asarray(cv2.GaussianBlur(mask, (0, 0), 2), np.uint8)


@cache
def _corridor() -> Image:
    shade = np.linspace(1.0, 0.84, HEIGHT)[:, None, None] * np.linspace(1.0, 0.92, WIDTH)[:, None]
    room = (shade * (208, 212, 214)).astype(np.uint8)
    for corner, opposite, colour in (
        ((0, 390), (WIDTH, HEIGHT), (150, 152, 150)),
        ((24, 60), (138, 400), (112, 132, 156)),
        ((50, 92), (112, 200), (222, 214, 200)),
        ((492, 96), (622, 236), (126, 156, 178)),
        ((506, 110), (548, 168), (236, 238, 238)),
        ((562, 132), (608, 214), (206, 226, 232)),
    ):
        cv2.rectangle(room, corner, opposite, colour, -1)
    return np.asarray(cv2.GaussianBlur(room, (0, 0), 3), np.uint8)


@cache
def _engine() -> FaceEngine:
    return FaceEngine()
