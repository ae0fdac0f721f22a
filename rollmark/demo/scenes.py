"""What a simulated door camera sees: a student's head, or a picture or a recording of one."""

import math
import random
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from rollmark.demo.surfaces import FOCAL_PX, HEIGHT, WIDTH, Pose, bent, draw, flat_mesh, head_mesh
from rollmark.models.face import FaceEngine
from rollmark.models.face.alignment import framing
from rollmark.models.face.geometry import View
from rollmark.models.liveness import CUE_DIRECTIONS, Cue
from rollmark.samples import Image

_SKIN_PX, _SKIN_FACE_PX = 272, 160  # the side of a head's texture, and of the face in it
_SCREEN_DELAY_S = (0.05, 0.1)
_MEDIAN_REACTION_S = 0.33  # a choice among arrows, answered with the neck


class Scene(Protocol):
    def render(self, now_s: float, cue: Cue | None) -> Image:
        """The 640x480 BGR frame at this moment, while the door's screen shows `cue`."""


@dataclass(frozen=True, slots=True)
class Webcam:
    """How the light and the camera spoil a frame."""

    light: float = 1.0
    blur_px: float = 0.0
    noise: float = 1.5  # grey levels

    def capture(self, canvas: Image, rng: random.Random) -> Image:
        seen = cv2.GaussianBlur(canvas, (5, 5), self.blur_px) if self.blur_px else canvas
        row, column = rng.randrange(64), rng.randrange(64)
        grain = _grain()[row : row + HEIGHT, column : column + WIDTH]
        gain = self.noise / 32
        return np.asarray(cv2.addWeighted(seen, self.light, grain, gain, -128 * gain), np.uint8)


_GOOD_WEBCAM = Webcam()


class _Movement:
    """Yaw and pitch over time: smooth moves towards where one means to look, and a slight sway."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._moves: list[tuple[float, float, complex]] = []  # start, duration, yaw + i pitch
        self._aim = 0j
        self._cue: Cue | None = None
        self._waves = [(rng.uniform(0.8, 3.0), rng.uniform(0, math.tau)) for _ in range(6)]

    def aim(self, start_s: float, duration_s: float, degrees: complex) -> None:
        self._moves.append((start_s, duration_s, degrees - self._aim))
        self._aim = degrees

    def follow(self, now_s: float, cue: Cue | None) -> None:
        if cue == self._cue:
            return
        self._cue, rng = cue, self._rng
        delay_s = rng.uniform(*_SCREEN_DELAY_S) + _MEDIAN_REACTION_S * rng.lognormvariate(0, 0.22)
        degrees = 0j
        if cue is not None:
            size = rng.uniform(15, 28) if cue in ("left", "right") else rng.uniform(13, 22)
            degrees = complex(*CUE_DIRECTIONS[cue]) * size * complex(1, rng.gauss(0, 0.12))
        self.aim(now_s + delay_s, rng.uniform(0.3, 0.55), degrees)

    def angles(self, now_s: float) -> complex:
        total = 0j
        for start_s, duration_s, change in self._moves:
            done = min(max((now_s - start_s) / duration_s, 0), 1)
            total += change * done * done * (3 - 2 * done)
        return total

    def sway(self, now_s: float) -> list[float]:
        return [math.sin(speed * now_s + phase) for speed, phase in self._waves]


class Head:
    """A student at the door. `seed` picks their head's shape, their place and their reactions."""

    def __init__(self, portrait: Image, seed: int, webcam: Webcam = _GOOD_WEBCAM) -> None:
        self._rng = rng = random.Random(seed)
        self._webcam = webcam
        self._skin = _skin(portrait)
        self._mesh = head_mesh(_SKIN_PX / _SKIN_FACE_PX / 2, seed)
        self._movement = _Movement(rng)
        self._place = Pose(
            x=rng.uniform(-0.2, 0.2), y=rng.uniform(-0.15, 0), distance=rng.uniform(3.6, 4.6)
        )
        self._room = empty_room()
        _draw_shoulders(self._room, self._place, rng)
        self._blinks_every_s = rng.uniform(2.5, 5)

    def look(self, now_s: float, yaw: float = 0, pitch: float = 0, duration_s: float = 0.5) -> None:
        """Starts a move of the student's own: `pitch=18` looks down at the pad, nothing looks up."""
        self._movement.aim(now_s, duration_s, complex(yaw, pitch))

    def render(self, now_s: float, cue: Cue | None) -> Image:
        self._movement.follow(now_s, cue)
        angles, sway = self._movement.angles(now_s), self._movement.sway(now_s)
        pose = Pose(
            yaw=angles.real + 1.2 * sway[0],
            pitch=angles.imag + 1.0 * sway[1],
            roll=1.5 * sway[2],
            x=self._place.x + 0.02 * sway[3],
            y=self._place.y + 0.01 * sway[4],
            distance=self._place.distance + 0.04 * sway[5],
        )
        canvas = self._room.copy()
        blinking = (now_s + 1) % self._blinks_every_s < 0.12
        draw(canvas, _eyes_shut(self._skin) if blinking else self._skin, self._mesh, pose)
        return self._webcam.capture(canvas, self._rng)


class Picture:
    """A print or a screen in the hand of someone who tilts it towards each cue.

    `curvature` is one over the radius in face widths (2 wraps it like a face), about an axis
    `axis_deg` from upright. `crease` folds it along that axis, and `flex` varies the curvature.
    """

    def __init__(
        self,
        portrait: Image,
        seed: int,
        webcam: Webcam = _GOOD_WEBCAM,
        *,
        curvature: float = 0,
        axis_deg: float = 0,
        crease: float = 0,
        flex: float = 0,
        glare: float = 0.15,
    ) -> None:
        self._rng = rng = random.Random(seed)
        self._webcam = webcam
        self._bend = (curvature, axis_deg, crease, flex)
        self._glare = glare
        self._movement = _Movement(rng)
        self._mesh = flat_mesh(0.9, 1.1, 33, 33)
        self._distance = rng.uniform(3.2, 4.6)
        self._wobble_deg = rng.uniform(2, 12)
        self._sitter = Head(portrait, seed, Webcam(noise=0))
        self._sheet = self._framed(0)

    def render(self, now_s: float, cue: Cue | None) -> Image:
        self._movement.follow(now_s, cue)
        angles, sway = 1.4 * self._movement.angles(now_s), self._movement.sway(now_s)
        pose = Pose(
            yaw=angles.real + self._wobble_deg * sway[0],
            pitch=angles.imag + self._wobble_deg * sway[1] / 2,
            roll=4 * sway[2],
            x=0.15 * sway[3],
            y=0.08 * sway[4],
            distance=self._distance + 0.15 * sway[5],
        )
        curvature, axis_deg, crease, flex = self._bend
        mesh = bent(self._mesh, curvature + flex * math.sin(2.3 * now_s), axis_deg, crease)
        canvas = empty_room()
        draw(canvas, _glared(self._showing(now_s), pose, self._glare), mesh, pose)
        return self._webcam.capture(canvas, self._rng)

    def _showing(self, now_s: float) -> Image:
        return self._sheet

    def _framed(self, now_s: float) -> Image:
        shot = self._sitter.render(now_s, None)[50:420, 170:470]
        bordered = cv2.copyMakeBorder(shot, *[8] * 4, cv2.BORDER_CONSTANT, value=(240, 240, 240))
        opaque = cv2.cvtColor(bordered, cv2.COLOR_BGR2BGRA)
        return np.asarray(cv2.copyMakeBorder(opaque, *[2] * 4, cv2.BORDER_CONSTANT), np.uint8)


class Recording(Picture):
    """A steady screen that loops a video of the student making `turns`, `pause_s` apart."""

    def __init__(
        self,
        portrait: Image,
        seed: int,
        webcam: Webcam = _GOOD_WEBCAM,
        *,
        turns: tuple[Cue, ...] = ("left", "right"),
        pause_s: float = 0.8,
    ) -> None:
        super().__init__(portrait, seed, webcam, glare=0.08)
        self._wobble_deg = 1.5
        move_s, hold_s = self._rng.uniform(0.35, 0.7), self._rng.uniform(0.1, 0.6)
        each_s = pause_s + move_s + hold_s + move_s
        for count, turn in enumerate(turns):
            start_s = count * each_s + pause_s
            yaw, pitch = (20 * part for part in CUE_DIRECTIONS[turn])
            self._sitter.look(start_s, yaw, pitch, move_s)
            self._sitter.look(start_s + move_s + hold_s, duration_s=move_s)
        self._loop_s = each_s * len(turns)
        self._started_s = self._rng.uniform(0, self._loop_s)

    def render(self, now_s: float, cue: Cue | None) -> Image:
        return super().render(now_s, None)

    def _showing(self, now_s: float) -> Image:
        return self._framed((now_s + self._started_s) % self._loop_s)


class Swap:
    """One scene until the first cue, and then another: a friend's photo, then one's own head."""

    def __init__(self, before: Scene, after: Scene) -> None:
        self._scene, self._after = before, after

    def render(self, now_s: float, cue: Cue | None) -> Image:
        if cue is not None:
            self._scene = self._after
        return self._scene.render(now_s, cue)


def empty_room() -> Image:
    """The corridor behind the students."""
    return _corridor().copy()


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
def _grain() -> Image:
    grey = np.random.default_rng(0).normal(128, 32, (HEIGHT + 64, WIDTH + 64, 1))
    return np.repeat(grey.clip(0, 255).astype(np.uint8), 3, axis=2)


@cache
def _engine() -> FaceEngine:
    return FaceEngine()


def _skin(portrait: Image) -> Image:
    """The portrait's head, upright and cut out, as BGRA."""
    bgr = portrait if portrait.ndim == 3 else np.repeat(portrait[..., None], 3, axis=2)
    box, tilt_deg = framing(_engine().subject(bgr).landmarks)
    outline = np.zeros((_SKIN_PX, _SKIN_PX), np.uint8)
    cv2.ellipse(outline, (_SKIN_PX // 2, _SKIN_PX // 2 - 12), (78, 110), 0, 0, 360, (255,), -1)
    skin = View(bgr, box, _SKIN_PX, _SKIN_FACE_PX, tilt_deg).pixels
    return np.dstack([skin, cv2.GaussianBlur(outline, (0, 0), 2)]).astype(np.uint8)


def _eyes_shut(skin: Image) -> Image:
    """The skin below the eyes drawn over them."""
    shut = skin.copy()
    for left in (88, 152):
        shut[110:124, left : left + 32] = skin[128:142, left : left + 32]
    return shut


def _draw_shoulders(room: Image, place: Pose, rng: random.Random) -> None:
    face_px = FOCAL_PX / place.distance
    x, y = round(WIDTH / 2 + place.x * face_px), round(HEIGHT / 2 + place.y * face_px)
    shirt = tuple(rng.randint(50, 130) for _ in range(3))
    for drop, half_width, half_height, colour in (
        (1.62, 1.3, 0.95, shirt),
        (0.55, 0.3, 0.33, tuple(part * 0.6 for part in shirt)),
    ):
        axes = (round(half_width * face_px), round(half_height * face_px))
        cv2.ellipse(room, (x, y + round(drop * face_px)), axes, 0, 0, 360, colour, -1, cv2.LINE_AA)


def _glared(sheet: Image, pose: Pose, strength: float) -> Image:
    """A lamp's reflection, which slides across the sheet as it tilts."""
    x, y = np.meshgrid(np.linspace(-1, 1, 16), np.linspace(-1, 1, 16))
    spot = np.exp(-((x - pose.yaw / 25) ** 2 + (y + 0.3 - pose.pitch / 25) ** 2) / 0.12)
    shine = cv2.resize((255 * strength * spot).astype(np.uint8), sheet.shape[1::-1])
    return np.asarray(cv2.add(sheet, cv2.merge([shine] * 3 + [np.zeros_like(shine)])), np.uint8)
