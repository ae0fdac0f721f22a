"""Pairs of simulated frames of one face: on a head, or on a sheet that imitates one.

Both kinds get the same faces, expressions, cameras and accidents, so that only the shape under the
face tells them apart, and a pair in which nothing turned says nothing either way.
"""

import cmath
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import cv2
import numpy as np

from rollmark.models.face.geometry import View, square
from rollmark.models.liveness.flow import Anchor, Floats, Levels, placed
from rollmark.samples import Image
from rollmark.simulation import textures
from rollmark.simulation.figure import Expression, Figure
from rollmark.simulation.surfaces import FOCAL_PX, Pose, bent, draw, flat_mesh, normals
from rollmark.simulation.webcam import Webcam

Kind = Literal["head", "sheet", "cut"]
KINDS = get_args(Kind)
# Paints the thing onto a canvas, after a turn that is given in a head's degrees.
Painter = Callable[[Image, Pose, complex, Expression], None]

PAIRS_A_TAKE = 4
_CANVAS_PX = 384
_FACE_DEPTH = 0.5  # from the neck's axis, in face widths
_CUTS = 0.05  # the share of pairs that jump to another photo


@dataclass(frozen=True, slots=True)
class Pair:
    field: Levels
    kind: Kind
    turned: complex


def take(skins: Sequence[Image], seed: int) -> Iterator[Pair]:
    """One anchor and a few later frames. Even seeds show a head, and odd ones a sheet."""
    rng = random.Random(f"take {seed}")
    kind: Kind = "sheet" if seed % 2 else "head"
    make = _sheet if seed % 2 else _head
    posed = complex(rng.gauss(0, 14), rng.gauss(0, 11))
    paint, camera = make(_figure(skins, rng), posed, rng), _Camera(skins, rng)
    start = Pose(roll=rng.gauss(0, 5), distance=rng.uniform(2.6, 6.5))
    first = camera.shoot(paint, start, 0j, _expression(rng) if rng.random() < 0.3 else Expression())
    box = camera.box(start, posed if kind == "head" else 0j)
    anchor = Anchor(first, placed(first, box) @ _slip(rng, 0.02))
    for _ in range(PAIRS_A_TAKE):
        turned, pose = _turn(rng), _moved(start, rng)
        cut = rng.random() < _CUTS
        shown = _head(_figure(skins, rng), posed, rng) if cut else paint
        later = camera.shoot(shown, pose, turned, _expression(rng))
        x, y, side, _ = camera.box(pose, posed + turned if kind == "head" else 0j)
        guess = anchor.place.copy()
        guess[:2, :2] *= side / box[2]
        guess[:2, 2] += x - box[0] + (side - box[2]) / 2, y - box[1] + (side - box[2]) / 2
        if flow := anchor.flow(later, guess @ _slip(rng, 0.03)):
            # As the camera sees it: a head that steps aside shows its other cheek.
            seen = turned + complex(pose.x, pose.y) * math.degrees(1 / pose.distance)
            upright = cmath.rect(1, -math.atan2(anchor.place[1, 0], anchor.place[0, 0]))
            yield Pair(flow.field, "cut" if cut else kind, seen * upright)


class _Camera:
    """From sharp to barely usable, with a background that moves when the camera does."""

    def __init__(self, skins: Sequence[Image], rng: random.Random) -> None:
        self._rng, poor = rng, rng.random()
        self._room = cv2.resize(rng.choice(skins)[:90, :, :3], (_CANVAS_PX + 40,) * 2)
        self._face_px = _log_uniform(rng, 38, 150)
        self._zoom = 0.0
        light = _log_uniform(rng, 1 - 0.85 * poor, 1.25)
        self._webcam = Webcam(
            light=light,
            blur_px=rng.choice([0, rng.uniform(0.3, 0.5 + poor * self._face_px / 45)]),
            noise=rng.uniform(0.3, 1.5 + 4 * poor),
            veil=rng.choice([0, 0, max(1 - light, 0) * rng.uniform(0, 120)]),
            jpeg_quality=rng.choice([None, 90, round(rng.uniform(75 - 60 * poor, 90))]),
        )
        self._smear = rng.choice([0, 0.05, 0.14])  # the longest, in face widths
        self._ripple = rng.choice([0, 0, rng.uniform(0, 0.006)])

    def box(self, pose: Pose, facing: complex) -> tuple[int, int, int, int]:
        scale = self._zoom * FOCAL_PX / pose.distance
        middle = complex(pose.x, pose.y) + 0.8 * _FACE_DEPTH * facing * math.radians(1)
        centre = self._zoom * _CANVAS_PX / 2
        return square(centre + scale * middle.real, centre + scale * middle.imag, scale)

    def shoot(self, paint: Painter, pose: Pose, turned: complex, expression: Expression) -> Image:
        rng = self._rng
        self._zoom = self._zoom or min(self._face_px * pose.distance / FOCAL_PX, 1)
        row, column = (20 + round(rng.gauss(0, 4)) if rng.random() < 0.3 else 20 for _ in "yx")
        canvas = self._room[row : row + _CANVAS_PX, column : column + _CANVAS_PX].copy()
        paint(canvas, pose, turned, expression)
        if rng.random() < 0.06:
            _finger(canvas, FOCAL_PX / pose.distance, rng)
        frame = cv2.resize(canvas, None, fx=self._zoom, fy=self._zoom, interpolation=cv2.INTER_AREA)
        heading = cmath.phase(turned) if turned else rng.uniform(0, math.pi)
        frame = _streaked(frame, self._smear * rng.random() ** 2 * self._face_px, heading)
        frame = _rippled(frame, self._ripple * self._face_px, self._face_px, rng)
        hunting = replace(self._webcam, light=self._webcam.light * rng.lognormvariate(0, 0.06))
        return hunting.capture(frame, rng)


def _figure(skins: Sequence[Image], rng: random.Random) -> Figure:
    """Any face, of any width, perhaps a little off its skull."""
    skin = rng.choice(skins)[:, :: rng.choice([1, -1])]
    slip = np.array([[1, 0, rng.gauss(0, 2.5)], [0, 1, rng.gauss(0, 2.5)]])
    skin = cv2.warpAffine(np.ascontiguousarray(skin), slip, skin.shape[:2])
    narrowed = cv2.resize(skin[..., 3], (2 * rng.randint(98, 136), textures.SKIN_PX))
    rim = (textures.SKIN_PX - narrowed.shape[1]) // 2
    skin[..., 3] = cv2.copyMakeBorder(narrowed, 0, 0, rim, rim, cv2.BORDER_CONSTANT)
    if rng.random() < 0.2:  # or long hair
        skin = textures.in_scarf(skin, rng, (rng.randint(52, 66), rng.randint(66, 95)))
    return Figure(skin, rng.getrandbits(30), rng.random() < 0.2, rng.uniform(0, 2.6))


def _head(figure: Figure, posed: complex, rng: random.Random) -> Painter:
    aside = rng.choice([0, 0, 0, rng.uniform(-0.5, 1)])  # the share of a turn that is a step aside

    def paint(canvas: Image, pose: Pose, turned: complex, expression: Expression) -> None:
        facing, distance = posed + (1 - aside) * turned, pose.distance + _FACE_DEPTH
        placed = Pose(facing.real, facing.imag, pose.roll, pose.x, pose.y, distance, aside * turned)
        figure.draw(canvas, placed, expression)

    return paint


def _sheet(figure: Figure, posed: complex, rng: random.Random) -> Painter:
    """Its face moves as a real one does, as if a friend looked through holes in it."""
    photo, shape = _photo(figure, posed, rng), _sheet_shape(rng)
    held = complex(rng.gauss(0, 10), rng.gauss(0, 8))
    reach, glare, screen = _log_uniform(rng, 0.6, 3.5), rng.uniform(-0.2, 0.5), rng.random() < 0.3
    aside = rng.choice([0, 1, rng.random()])
    lamp = rng.uniform(0, 0.7) * np.array([rng.uniform(-1, 1), -0.7, 0.5])

    def paint(canvas: Image, pose: Pose, turned: complex, expression: Expression) -> None:
        tilt, slant = held + (1 - aside) * reach * turned, aside * reach * turned
        tilt, slant = tilt / max(abs(tilt) / 60, 1), slant / max(abs(slant) / 40, 1)
        placed, mesh = replace(pose, yaw=tilt.real, pitch=tilt.imag, aside=slant), shape()
        sheet = textures.relit(photo, textures.glare(placed, max(glare, 0), screen))
        sheet = textures.relit(sheet, 1 + normals(mesh) @ (lamp @ placed.rotation - lamp))
        if expression.blinking:
            sheet = textures.eyes_shut(sheet)
        draw(canvas, sheet, expression.on(mesh), placed)

    return paint


def _photo(figure: Figure, posed: complex, rng: random.Random) -> Image:
    """The head as a camera saw it, at a skin's size. Half are cut out along its outline."""
    distance = FOCAL_PX / textures.SKIN_FACE_PX
    pose = Pose(posed.real, posed.imag, distance=distance + _FACE_DEPTH)
    middle = (_CANVAS_PX / 2) * (1 + 1j) + posed * math.radians(0.4 * textures.SKIN_FACE_PX)
    box, side = square(middle.real, middle.imag, textures.SKIN_PX), textures.SKIN_PX
    shots = []
    for shade in (behind := rng.randint(60, 230), behind - 60):
        canvas = np.full((_CANVAS_PX, _CANVAS_PX, 3), shade, np.uint8)
        figure.draw(canvas, pose, Expression())
        shots.append(View(canvas, box, side, side).pixels)
    cover = 255 - cv2.convertScaleAbs(cv2.absdiff(*shots)[..., 0], alpha=255 / 60)
    photo = np.dstack([shots[0], cover if rng.random() < 0.5 else np.full_like(cover, 255)])
    photo[[0, -1]] = photo[:, [0, -1]] = 0
    return photo


def _sheet_shape(rng: random.Random) -> Callable[[], Floats]:
    """Rolled, creased, ridged along the nose, wavy, and even domed, which paper cannot be."""
    half = textures.SKIN_PX / textures.SKIN_FACE_PX / 2
    flat = flat_mesh(half, half, 65, 65)
    if rng.random() < 0.15:
        return lambda: flat
    axis_deg = rng.choice([rng.gauss(0, 8), rng.gauss(0, 8), rng.gauss(90, 8), rng.uniform(0, 180)])
    curvature, flex = rng.triangular(-1.2, 2.8, 1.6), rng.choice([0, 0, 0.1, 0.6])
    crease = rng.choice([0, 0, rng.uniform(-0.2, 0.5)])
    across = flat[..., :2] @ (math.cos(math.radians(axis_deg)), math.sin(math.radians(axis_deg)))
    relief = np.zeros_like(across)
    if rng.random() < 0.2:
        ridge = np.abs(across - rng.gauss(0, 0.06)) / rng.uniform(0.08, 0.25)
        relief += rng.uniform(0.02, 0.13) * np.maximum(1 - ridge, 0)
    if rng.random() < 0.3:
        relief -= rng.uniform(0, 0.7) * ((flat[..., :2] ** 2).sum(axis=2) - across**2)
    waviness = rng.choice([0, 0, rng.uniform(0, 0.03)])

    def waves() -> Floats:
        heights = np.random.default_rng(rng.getrandbits(30)).normal(0, waviness, (6, 6))
        return np.asarray(cv2.resize(heights, (65, 65), interpolation=cv2.INTER_CUBIC))

    relief += waves()

    def shape() -> Floats:
        mesh = bent(flat, curvature + rng.gauss(0, flex), axis_deg + rng.gauss(0, 8 * flex), crease)
        mesh[..., 2] += relief + flex * waves()
        return mesh

    return shape


def _turn(rng: random.Random) -> complex:
    degrees = rng.uniform(0, 2) if rng.random() < 0.15 else 2 + 22 * rng.random() ** 1.6
    heading = rng.choice([0, 90, rng.uniform(0, 180)]) + rng.choice([0, 180]) + rng.gauss(0, 12)
    return cmath.rect(degrees, math.radians(heading))


def _moved(start: Pose, rng: random.Random) -> Pose:
    far = rng.choice([0.2, 0.2, 1])
    return Pose(
        roll=start.roll + rng.gauss(0, 5 * far),
        x=rng.gauss(0, 0.12 * far),
        y=rng.gauss(0, 0.08 * far),
        distance=max(start.distance * rng.lognormvariate(0, 0.1 * far), 2.4),
    )


def _expression(rng: random.Random) -> Expression:
    def sometimes(share: float, spread: float) -> float:
        return rng.gauss(0, spread) if rng.random() < share else 0

    return Expression(
        jaw=sometimes(0.25, 0.45),
        smile=sometimes(0.25, 0.45),
        brows=sometimes(0.2, 0.45),
        gaze=complex(sometimes(0.5, 0.7), sometimes(0.4, 0.7)),
        blinking=rng.random() < 0.07,
    )


def _finger(canvas: Image, face_px: float, rng: random.Random) -> None:
    tip = cmath.rect(rng.uniform(0.15, 0.5) * face_px, rng.uniform(0, math.tau))
    ends = [
        (round(_CANVAS_PX / 2 + z.real), round(_CANVAS_PX / 2 + z.imag)) for z in (tip, 4 * tip)
    ]
    cv2.line(canvas, *ends, (rng.randint(40, 220),) * 3, round(0.13 * face_px), cv2.LINE_AA)


def _streaked(frame: Image, length_px: float, heading: float) -> Image:
    if length_px < 1:
        return frame
    reach = math.ceil(length_px / 2)
    offsets = np.arange(-reach, reach + 1) + 1j * np.arange(-reach, reach + 1)[:, None]
    along = offsets * cmath.rect(1, -heading)
    kernel = (1 - np.abs(along.imag)).clip(0, 1) * (length_px / 2 + 0.5 - abs(along.real)).clip(
        0, 1
    )
    return cv2.filter2D(frame, -1, kernel / kernel.sum())


def _rippled(frame: Image, spread_px: float, face_px: float, rng: random.Random) -> Image:
    """Each block a little out of place, as in video that is compressed from frame to frame."""
    if not spread_px:
        return frame
    blocks, size = round(8 * len(frame) / face_px), frame.shape[1::-1]
    errors = np.random.default_rng(rng.getrandbits(30)).normal(0, spread_px, (blocks, blocks, 2))
    pixels = np.dstack(np.meshgrid(*map(np.arange, size))) + cv2.resize(errors, size)
    return cv2.remap(frame, pixels.astype(np.float32), None, cv2.INTER_CUBIC)


def _slip(rng: random.Random, spread: float) -> Floats:
    """An error in placing a face."""
    turn = cmath.rect(rng.lognormvariate(0, spread), rng.gauss(0, spread))
    x, y = rng.gauss(0, spread), rng.gauss(0, spread)
    return np.array([[turn.real, -turn.imag, x], [turn.imag, turn.real, y], [0, 0, 1]])


def _log_uniform(rng: random.Random, least: float, most: float) -> float:
    return least * (most / least) ** rng.random()
