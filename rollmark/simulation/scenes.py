"""What a simulated door camera sees: a student's head, or a picture or a recording of one."""

import math
import random
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from rollmark.models.liveness import CUE_DIRECTIONS, Cue
from rollmark.samples import Image
from rollmark.simulation import textures
from rollmark.simulation.movement import Movement
from rollmark.simulation.surfaces import (
    HEIGHT,
    WIDTH,
    Pose,
    bent,
    draw,
    flat_mesh,
    head_mesh,
    normals,
)
from rollmark.simulation.textures import SKIN_FACE_PX, SKIN_PX, Mount, empty_room

__all__ = ["Head", "Picture", "Recording", "Scene", "Swap", "Webcam", "empty_room"]


class Scene(Protocol):
    def render(self, now_s: float, cue: Cue | None) -> Image:
        """The 640x480 BGR frame at this moment, while the door's screen shows `cue`."""


@dataclass(frozen=True, slots=True)
class Webcam:
    """How the light and the camera spoil a frame."""

    light: float = 1.0
    blur_px: float = 0.0
    noise: float = 1.5  # grey levels
    exposure_s: float = 0.0

    def smeared(self, texture: Image, movement: Movement, now_s: float) -> Image:
        """A turning face as one exposure sees it. The nose is half a face from the neck's axis."""
        turned = movement.angles(now_s) - movement.angles(now_s - self.exposure_s)
        smear = turned * math.radians(SKIN_FACE_PX / 2)
        size = (1 + 2 * round(abs(smear.real) / 2), 1 + 2 * round(abs(smear.imag) / 2))
        blurred = np.asarray(cv2.blur(texture, size), np.uint8)
        blurred[[0, -1]] = blurred[:, [0, -1]] = 0  # a surface's rim must stay transparent
        return blurred

    def capture(self, canvas: Image, rng: random.Random) -> Image:
        seen = cv2.GaussianBlur(canvas, (5, 5), self.blur_px) if self.blur_px else canvas
        row, column = rng.randrange(64), rng.randrange(64)
        grain = _grain()[row : row + HEIGHT, column : column + WIDTH]
        gain = self.noise / 32
        return np.asarray(cv2.addWeighted(seen, self.light, grain, gain, -128 * gain), np.uint8)


_GOOD_WEBCAM = Webcam()


class Head:
    """A student at the door. `seed` picks their head's shape, their place and their reactions."""

    def __init__(
        self,
        portrait: Image,
        seed: int,
        webcam: Webcam = _GOOD_WEBCAM,
        *,
        glasses: bool = False,
        scarf: bool = False,
    ) -> None:
        self._rng = rng = random.Random(seed)
        self._webcam = webcam
        self._mesh = head_mesh(SKIN_PX / SKIN_FACE_PX / 2, seed)
        self._normals = normals(self._mesh)
        self._movement = Movement(rng)
        self._place = Pose(
            x=rng.uniform(-0.2, 0.2), y=rng.uniform(-0.15, 0), distance=rng.uniform(3.6, 4.6)
        )
        self._room = textures.room_with_shoulders(self._place, rng)
        self._blinks_every_s = rng.uniform(2.5, 5)
        self._lamp = np.array([rng.uniform(-0.3, 0.3), -0.3, 0.3])  # its share of all the light
        skin = textures.skin(portrait)
        self._skin = textures.in_scarf(skin, rng) if scarf else skin
        bridge = np.array([0, -0.1, self._mesh[28, 32, 2] + 0.02])
        self._lenses = bent(flat_mesh(0.5, 0.25, 9, 5), 0.5, 0) + bridge if glasses else None

    def look(self, now_s: float, yaw: float = 0, pitch: float = 0, duration_s: float = 0.5) -> None:
        """Starts a move of the student's own: `pitch=18` is down at the pad, and 0 up again."""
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
        blinking = (now_s + 1) % self._blinks_every_s < 0.12
        skin = textures.eyes_shut(self._skin) if blinking else self._skin
        # The lamp stays where it is, so shading slides over a head that turns.
        skin = textures.relit(skin, 1 + self._normals @ (self._lamp @ pose.rotation - self._lamp))
        canvas = self._room.copy()
        draw(canvas, self._webcam.smeared(skin, self._movement, now_s), self._mesh, pose)
        if self._lenses is not None:
            draw(canvas, textures.spectacles(pose), self._lenses, pose)
        return self._webcam.capture(canvas, self._rng)


class Picture:
    """A print or a screen in the hand of someone who tilts it towards each cue.

    `curvature` is one over the radius in face widths (2 wraps it like a face), about an axis
    `axis_deg` from upright. `crease` folds it along that axis, and `flex` varies the curvature.
    `shake` is 1 for an ordinary hand, and 0 for a stand. `posed` is the yaw + i pitch of the head
    in the photo.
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
        mount: Mount = "print",
        shake: float = 1,
        posed: complex = 0j,
    ) -> None:
        self._rng = rng = random.Random(seed)
        self._webcam = webcam
        self._bend = (curvature, axis_deg, crease, flex)
        self._glare, self._mount, self._shake = glare, mount, shake
        self._movement = Movement(rng)
        self._mesh = flat_mesh(0.9, 1.1, 33, 33)
        self._distance = rng.uniform(3.2, 4.6)
        self._wobble_deg = rng.uniform(2, 12)
        self._sitter = Head(portrait, seed, Webcam(noise=0))
        self._sitter.look(-1, posed.real, posed.imag)
        self._sheet = self._shot(0)

    def render(self, now_s: float, cue: Cue | None) -> Image:
        self._movement.follow(now_s, cue)
        angles = 1.4 * self._movement.angles(now_s)
        sway = [self._shake * wave for wave in self._movement.sway(now_s)]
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
        sheet = textures.relit(
            self._showing(now_s), textures.glare(pose, self._glare, self._mount == "screen")
        )
        canvas = empty_room()
        draw(canvas, self._webcam.smeared(sheet, self._movement, now_s), mesh, pose)
        return self._webcam.capture(canvas, self._rng)

    def _showing(self, now_s: float) -> Image:
        return self._sheet

    def _shot(self, now_s: float) -> Image:
        return textures.mounted(self._sitter.render(now_s, None)[50:420, 170:470], self._mount)


class Recording(Picture):
    """A screen that loops a video of the student making `turns`, `pause_s` apart.

    At time 0 it is `started_s` into the video, which opens with a pause; by default, anywhere.
    """

    def __init__(
        self,
        portrait: Image,
        seed: int,
        webcam: Webcam = _GOOD_WEBCAM,
        *,
        turns: tuple[Cue, ...] = ("left", "right"),
        pause_s: float = 0.8,
        started_s: float | None = None,
        shake: float = 0,
    ) -> None:
        super().__init__(portrait, seed, webcam, glare=0.08, mount="screen", shake=shake)
        self._wobble_deg = 1.5
        move_s, hold_s = self._rng.uniform(0.35, 0.7), self._rng.uniform(0.1, 0.6)
        each_s = pause_s + move_s + hold_s + move_s
        for count, turn in enumerate(turns):
            start_s = count * each_s + pause_s
            yaw, pitch = (20 * part for part in CUE_DIRECTIONS[turn])
            self._sitter.look(start_s, yaw, pitch, move_s)
            self._sitter.look(start_s + move_s + hold_s, duration_s=move_s)
        self._loop_s = each_s * len(turns)
        self._started_s = self._rng.uniform(0, self._loop_s) if started_s is None else started_s

    def render(self, now_s: float, cue: Cue | None) -> Image:
        return super().render(now_s, None)

    def _showing(self, now_s: float) -> Image:
        return self._shot((now_s + self._started_s) % self._loop_s)


class Swap:
    """One scene until `after_s` into the first cue, then another: a photo, then one's own head."""

    def __init__(self, before: Scene, after: Scene, after_s: float = 0) -> None:
        self._before, self._after, self._after_s = before, after, after_s
        self._swap_s = math.inf

    def render(self, now_s: float, cue: Cue | None) -> Image:
        if cue is not None:
            self._swap_s = min(self._swap_s, now_s + self._after_s)
        return (self._after if now_s >= self._swap_s else self._before).render(now_s, cue)


@cache
def _grain() -> Image:
    grey = np.random.default_rng(0).normal(128, 32, (HEIGHT + 64, WIDTH + 64, 1))
    return np.repeat(grey.clip(0, 255).astype(np.uint8), 3, axis=2)
