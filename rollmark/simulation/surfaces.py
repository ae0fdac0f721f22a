"""Draws a picture stretched over a 3-D surface, as a webcam would see it.

Lengths are in face widths (a detector's box, about 15 cm): x to the right of the image, y down,
z towards the camera. A surface is a coarse mesh of shape (rows, columns, 3).
"""

import random
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.samples import Image

WIDTH, HEIGHT = 640, 480
FOCAL_PX = 620  # a webcam that sees 55 degrees across
_STEP_PX = 4  # the mesh is inverted on a grid this fine, and interpolated between

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Pose:
    """Degrees and face widths. Yaw moves the nose to the image's right, and pitch moves it down."""

    yaw: float = 0
    pitch: float = 0
    roll: float = 0
    x: float = 0
    y: float = 0
    distance: float = 3.4
    # Degrees off the lens's axis, across + i down, with the picture brought back to the middle.
    # A thing seen from there shows its depth as if it had turned, but does not narrow.
    aside: complex = 0j

    @property
    def rotation(self) -> Floats:
        return np.asarray(cv2.Rodrigues(np.radians([-self.pitch, self.yaw, self.roll]))[0], float)


def flat_mesh(half_width: float, half_height: float, columns: int, rows: int) -> Floats:
    x, y = np.meshgrid(
        np.linspace(-half_width, half_width, columns), np.linspace(-half_height, half_height, rows)
    )
    return np.dstack([x, y, np.zeros_like(x)])


def bump(
    x: Floats, y: Floats, at_x: float, at_y: float, across: float, above: float, below: float = 0
) -> Floats:
    """A smooth hill of height 1 on each side of the face. `below` defaults to `above`."""
    along = (y - at_y) / np.where(y < at_y, above, below or above)
    return np.asarray(np.exp(-(((np.abs(x) - at_x) / across) ** 2 + along**2) / 2))


def head_mesh(half_side: float, shape: int) -> Floats:
    """The front of a head whose neck's axis is at z = 0. Each `shape` is another skull and nose."""
    between = random.Random(shape).uniform
    mesh = flat_mesh(half_side, half_side, 65, 65)
    x, y = mesh[..., 0], mesh[..., 1]
    half_width, squareness = between(0.36, 0.58), between(1.7, 3.0)
    # From round as an egg to straight as a column, which is what a rolled photo is.
    half_height = 0.75 / between(0.4, 1)
    radius = np.hypot(x / half_width, (y + between(-0.05, 0.15)) / half_height)
    z = between(0.36, 0.56) - between(0.7, 1.1) * half_width * (
        1 - np.clip(1 - radius**squareness, 0, 1) ** 0.6
    )
    nose = between(0.06, 0.13), between(0.045, 0.085), between(0.08, 0.14), between(0.04, 0.07)
    z += between(0.06, 0.16) * bump(x, y, 0, *nose)
    z -= between(0.005, 0.075) * bump(x, y, between(0.14, 0.2), -0.11, 0.09, 0.05, 0.08)  # sockets
    z += between(0.0, 0.04) * bump(x, y, between(0, 0.17), -0.23, 0.15, 0.08, 0.04)  # brows
    z += between(0.0, 0.04) * bump(x, y, 0.24, between(0.03, 0.13), 0.09, 0.08, 0.1)  # cheeks
    z += between(0.01, 0.07) * bump(x, y, 0, between(0.26, 0.33), between(0.1, 0.16), 0.07)  # lips
    z += between(0.0, 0.05) * bump(x, y, 0, 0.49, 0.12, 0.06, 0.08)  # chin
    lumps = np.array([[between(-0.012, 0.012) for _ in range(9)] for _ in range(9)])
    mesh[..., 2] = z + cv2.resize(lumps, z.shape, interpolation=cv2.INTER_CUBIC)
    return mesh


def normals(mesh: Floats) -> Floats:
    """The way that each point faces, as unit vectors."""
    down, across = np.gradient(mesh, axis=(0, 1))
    outward = np.cross(across, down)
    return np.asarray(outward / np.linalg.norm(outward, axis=2, keepdims=True))


def bent(mesh: Floats, curvature: float, axis_deg: float, crease: float = 0) -> Floats:
    """A sheet rolled about an axis in its plane, and folded along it by `crease` radians.

    It bends without stretching, as paper does. Positive values bring the middle forward.
    """
    across = np.array([np.cos(np.radians(axis_deg)), np.sin(np.radians(axis_deg))])
    along_sheet = mesh[..., :2] @ across
    half_angle = curvature * along_sheet / 2
    chord = along_sheet * np.sinc(half_angle / np.pi)
    slope = half_angle + crease * np.sign(along_sheet)
    shift = (chord * np.cos(slope) - along_sheet)[..., None] * across
    return np.dstack([mesh[..., :2] + shift, -chord * np.sin(slope)])


def draw(canvas: Image, bgra: Image, mesh: Floats, pose: Pose) -> None:
    """Paints `bgra`, whose corners are the mesh's and whose rim is transparent, onto `canvas`."""
    placed = mesh @ pose.rotation.T
    slant = np.tan(np.radians([pose.aside.real, pose.aside.imag]))
    placed[..., :2] += placed[..., 2:] * slant
    scale = FOCAL_PX / (pose.distance - placed[..., 2])
    x = (placed[..., 0] + pose.x) * scale + canvas.shape[1] / 2
    y = (placed[..., 1] + pose.y) * scale + canvas.shape[0] / 2
    left, top = max(int(x.min()), 0), max(int(y.min()), 0)
    columns = (min(int(x.max()), canvas.shape[1]) - left) // _STEP_PX
    rows = (min(int(y.max()), canvas.shape[0]) - top) // _STEP_PX
    if columns < 2 or rows < 2:
        return
    centre = (_STEP_PX - 1) / 2
    u, v = np.meshgrid(
        np.linspace(0, bgra.shape[1] - 1, mesh.shape[1]),
        np.linspace(0, bgra.shape[0] - 1, mesh.shape[0]),
    )
    u, v, y = _resample(x, left + centre + _STEP_PX * np.arange(columns), u, v, y)
    u, v = _resample(y.T, top + centre + _STEP_PX * np.arange(rows), u.T, v.T)
    size = (columns * _STEP_PX, rows * _STEP_PX)
    map_u, map_v = (cv2.resize(np.ascontiguousarray(m.T, np.float32), size) for m in (u, v))
    seen = cv2.remap(bgra, map_u, map_v, cv2.INTER_LINEAR)
    region = canvas[top : top + size[1], left : left + size[0]]
    cover = cv2.cvtColor(cv2.extractChannel(seen, 3), cv2.COLOR_GRAY2BGR)
    region[:] = cv2.add(
        cv2.multiply(cv2.cvtColor(seen, cv2.COLOR_BGRA2BGR), cover, scale=1 / 255),
        cv2.multiply(region, cv2.bitwise_not(cover), scale=1 / 255),
    )


def _resample(position: Floats, wanted: Floats, *values: Floats) -> list[Floats]:
    """Each row of `values` at the `wanted` positions. Where a row folds, its middle is in front."""
    middle = position.shape[1] // 2
    before = np.minimum.accumulate(position[:, middle::-1], axis=1)[:, :0:-1]
    unfolded = np.hstack([before, np.maximum.accumulate(position[:, middle:], axis=1)])
    apart = 1e5 * np.arange(len(position))[:, None]  # lets one np.interp serve all rows
    queries = wanted.clip(unfolded[:, :1], unfolded[:, -1:]) + apart
    return [np.interp(queries, (unfolded + apart).ravel(), value.ravel()) for value in values]
