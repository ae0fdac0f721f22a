"""A solid head made from a portrait, in any pose and with any expression."""

import random
from dataclasses import dataclass

import numpy as np

from rollmark.samples import Image
from rollmark.simulation import textures
from rollmark.simulation.surfaces import (
    Floats,
    Pose,
    bent,
    bump,
    draw,
    flat_mesh,
    head_mesh,
    normals,
)
from rollmark.simulation.textures import SKIN_FACE_PX, SKIN_PX


@dataclass(frozen=True, slots=True)
class Expression:
    """Each is 0 on the portrait's own face, and about 1 at its fullest."""

    jaw: float = 0
    smile: float = 0
    brows: float = 0
    gaze: complex = 0j  # across + i down; the lids follow the eyes down
    blinking: bool = False

    def on(self, mesh: Floats) -> Floats:
        """The mesh with its skin pulled about. The face is in the middle of it."""
        if not (self.jaw or self.smile or self.brows or self.gaze):
            return mesh
        x, y = mesh[..., 0], mesh[..., 1]
        eyes, corners = bump(x, y, 0.18, -0.1, 0.05, 0.035), bump(x, y, 0.17, 0.27, 0.1, 0.13, 0.08)
        across = 0.022 * self.gaze.real * eyes + 0.04 * self.smile * corners * np.tanh(x / 0.1)
        down = 0.025 * self.gaze.imag * eyes - 0.04 * self.smile * corners
        down += 0.07 * self.jaw * bump(x, y, 0, 0.38, 0.22, 0.05, 0.3)
        down -= 0.035 * self.brows * bump(x, y, 0.17, -0.22, 0.16, 0.14, 0.06)
        return np.dstack([x + across, y + down, mesh[..., 2]])


class Figure:
    """`seed` picks the skull, the nose and the lamp. `skin` is from `textures.skin`."""

    def __init__(self, skin: Image, seed: int, glasses: bool = False, contrast: float = 1) -> None:
        """`contrast` is how much of the light comes from one side."""
        self._skin = skin
        self._mesh = head_mesh(SKIN_PX / SKIN_FACE_PX / 2, seed)
        self._normals = normals(self._mesh)
        self._lamp = contrast * np.array([random.Random(seed).uniform(-0.3, 0.3), -0.3, 0.3])
        bridge = np.array([0, -0.1, self._mesh[28, 32, 2] + 0.02])
        self._lenses = bent(flat_mesh(0.5, 0.25, 9, 5), 0.5, 0) + bridge if glasses else None

    def draw(
        self, canvas: Image, pose: Pose, expression: Expression, smear_deg: complex = 0j
    ) -> None:
        """`smear_deg` is how far the head turns during the exposure."""
        skin = textures.eyes_shut(self._skin) if expression.blinking else self._skin
        # The lamp stays where it is, so shading slides over a head that turns.
        skin = textures.relit(skin, 1 + self._normals @ (self._lamp @ pose.rotation - self._lamp))
        draw(canvas, textures.smeared(skin, smear_deg), expression.on(self._mesh), pose)
        if self._lenses is not None:
            draw(canvas, textures.spectacles(pose), self._lenses, pose)
