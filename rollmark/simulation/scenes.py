"""What a simulated door camera sees: a student's head, or a picture or a recording of one."""

import math
import random
from typing import Protocol

from rollmark.models.liveness import CUE_DIRECTIONS, Cue
from rollmark.samples import Image
from rollmark.simulation import textures
from rollmark.simulation.figure import Expression, Figure
from rollmark.simulation.movement import Movement
from rollmark.simulation.surfaces import Pose, bent, draw, flat_mesh
from rollmark.simulation.textures import Mount, empty_room
from rollmark.simulation.webcam import Webcam

__all__ = ["Head", "Picture", "Recording", "Scene", "Swap", "Webcam", "empty_room"]


class Scene(Protocol):
    def render(self, now_s: float, cue: Cue | None) -> Image:
        """The 640x480 BGR frame at this moment, while the door's screen shows `cue`."""


_GOOD_WEBCAM = Webcam()
_STEP_UP_S, _PACE = 1.2, 4  # in face widths


class Head:
    """A student at the door. `seed` picks their head's shape, their place and their reactions.

    `distance` is in face widths: at 4 the face is 170 pixels wide, and at 11 it is 60. `talking`
    moves the mouth, the cheeks, the brows and the eyes.
    """

    def __init__(
        self,
        portrait: Image,
        seed: int,
        webcam: Webcam = _GOOD_WEBCAM,
        *,
        glasses: bool = False,
        scarf: bool = False,
        talking: bool = False,
        distance: float | None = None,
    ) -> None:
        self._rng = rng = random.Random(seed)
        self._webcam, self._talking = webcam, talking
        self._movement = Movement(rng)
        self._place = Pose(
            x=rng.uniform(-0.2, 0.2),
            y=rng.uniform(-0.15, 0),
            distance=distance or rng.uniform(3.6, 4.6),
        )
        self._shirt = [rng.randint(50, 130) for _ in range(3)]
        self._room = textures.room_with_shoulders(self._place, self._shirt)
        self._arrives_s = -math.inf
        self._blinks_every_s = rng.uniform(2.5, 5)
        skin = textures.skin(portrait)
        self._figure = Figure(textures.in_scarf(skin, rng) if scarf else skin, seed, glasses)

    def step_up(self, now_s: float) -> None:
        """Walks in from a pace further back and a little to one side, facing ahead."""
        self._arrives_s = now_s + _STEP_UP_S

    def look(self, now_s: float, yaw: float = 0, pitch: float = 0, duration_s: float = 0.5) -> None:
        """Starts a move of the student's own: `pitch=18` is down at the pad, and 0 up again."""
        self._movement.aim(now_s, duration_s, complex(yaw, pitch))

    def render(self, now_s: float, cue: Cue | None) -> Image:
        self._movement.follow(now_s, cue)
        angles, sway = self._movement.angles(now_s), self._movement.sway(now_s)
        away = min(max(self._arrives_s - now_s, 0) / _STEP_UP_S, 1) ** 2
        place = Pose(
            x=self._place.x * (1 + 4 * away),
            y=self._place.y,
            distance=self._place.distance + _PACE * away,
        )
        pose = Pose(
            yaw=angles.real + 1.2 * sway[0],
            pitch=angles.imag + 1.0 * sway[1],
            roll=1.5 * sway[2] + self._movement.lean * angles.real,
            x=place.x + 0.02 * sway[3],
            y=place.y + 0.01 * sway[4],
            distance=place.distance + 0.04 * sway[5],
        )
        canvas = textures.room_with_shoulders(place, self._shirt) if away else self._room.copy()
        smear_deg = angles - self._movement.angles(now_s - self._webcam.exposure_s)
        self._figure.draw(canvas, pose, self._expression(now_s), smear_deg)
        return self._webcam.capture(canvas, self._rng, now_s)

    def _expression(self, now_s: float) -> Expression:
        blinking = (now_s + 1) % self._blinks_every_s < 0.12
        if not self._talking:
            return Expression(blinking=blinking)
        jaw, smile, brows, across, down, _ = self._movement.sway(3 * now_s)
        return Expression(jaw / 2, smile / 2, brows / 2, complex(across, down / 2), blinking)


class Picture:
    """A print or a screen in the hand of someone who tilts it towards each cue.

    `curvature` is one over the radius in face widths (2 wraps it like a face), about an axis
    `axis_deg` from upright. `crease` folds it along that axis, and `flex` varies the curvature.
    `shake` is 1 for an ordinary hand, and 0 for a stand. `posed` is the yaw + i pitch of the head
    in the photo. `sweep` is the share of each tilt that is made by carrying it across the view
    instead, which shows a rolled photo's depth without narrowing it.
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
        sweep: float = 0,
    ) -> None:
        self._rng = rng = random.Random(seed)
        self._webcam = webcam
        self._bend = (curvature, axis_deg, crease, flex)
        self._glare, self._mount, self._shake, self._sweep = glare, mount, shake, sweep
        self._moire = mount == "screen"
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
        tilt = (1 - self._sweep) * angles
        pose = Pose(
            yaw=tilt.real + self._wobble_deg * sway[0],
            pitch=tilt.imag + self._wobble_deg * sway[1] / 2,
            roll=4 * sway[2],
            x=0.15 * sway[3],
            y=0.08 * sway[4],
            distance=self._distance + 0.15 * sway[5],
            aside=self._sweep * angles,
        )
        curvature, axis_deg, crease, flex = self._bend
        mesh = bent(self._mesh, curvature + flex * math.sin(2.3 * now_s), axis_deg, crease)
        sheet = textures.relit(self._showing(now_s), textures.glare(pose, self._glare, self._moire))
        canvas = empty_room()
        smear_deg = angles - 1.4 * self._movement.angles(now_s - self._webcam.exposure_s)
        draw(canvas, textures.smeared(sheet, smear_deg), mesh, pose)
        return self._webcam.capture(canvas, self._rng, now_s)

    def _showing(self, now_s: float) -> Image:
        return self._sheet

    def _shot(self, now_s: float) -> Image:
        return textures.mounted(self._sitter.render(now_s, None)[50:420, 170:470], self._mount)


class Recording(Picture):
    """A screen that loops a video of the student making `turns`, `pause_s` apart.

    At time 0 it is `started_s` into the video, which opens with a pause; by default, anywhere.
    `mount="cut-out"` stands for a screen whose edges are hidden or out of view.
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
        mount: Mount = "screen",
    ) -> None:
        super().__init__(portrait, seed, webcam, glare=0.08, mount=mount, shake=shake)
        self._wobble_deg = 1.5
        self._moire = False  # bands spoil the relief, so a friend would find a screen without them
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
