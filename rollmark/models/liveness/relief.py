"""Reads a head's turn and its relief from the flow of its features.

When a solid thing turns, each point moves sideways in proportion to its depth. Bent paper has
depth too, but paper bends one way at a time: it cannot have a nose in front of two eye sockets.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from rollmark.models.liveness.features import Floats, Flow, median

_BEND_ANGLES = np.radians(np.arange(0, 180, 10))
_BENDS = np.column_stack([np.cos(_BEND_ANGLES), np.sin(_BEND_ANGLES)])  # across each bend's axis
_CREASES = np.linspace(-0.3, 0.3, 7)  # where a sheet may change its slope
# The faces to compare with: the nose across and down, since a face may start out turned, and
# how far rims stand in front of the eye sockets.
_SHAPES = np.array(
    list(itertools.product((-0.08, -0.04, 0, 0.04, 0.08), (-0.05, 0, 0.05), (0, 0.45, 0.9)))
)
# In median errors: how far a feature may stray before the face's shape is known, and after.
_LOOSE, _STRICT = 3.0, 2.0


@dataclass(frozen=True, slots=True)
class Relief:
    degrees: float  # the turn that would move an average nose this far beyond any bent sheet
    fit: float  # the correlation of that motion with an average face's depth
    shape: Floats  # the row of `_SHAPES` that fits best


def turn(flow: Flow) -> complex:
    """Yaw + i pitch in degrees, positive when the nose goes to the image's right and down."""
    x, y = flow.points.T
    design = np.column_stack([_face_depth(x, y), np.ones_like(x), x, y])
    fitted, _ = _robust_fit(design, flow.moved, flow.weights, _LOOSE)
    yaw, pitch = np.degrees(np.linalg.lstsq(fitted[2:].T, fitted[0])[0])
    return complex(yaw, pitch)


def foreshortening(flow: Flow) -> float:
    """How much more the face shrank one way than the other, as a natural logarithm."""
    longer, shorter = np.linalg.svdvals(flow.affine()[:2])
    return float(np.log(longer / shorter))


def relief(flow: Flow, turned: complex, like: Relief | None = None) -> Relief:
    """What is left of a face's depth along a turn, after taking out the most similar sheet.

    The face's shape is the one that fits best, or the one that fitted `like`.
    """
    x, y = flow.points.T
    heading = np.array([turned.real, turned.imag]) / abs(turned)
    sheets = _sheets(flow.points, heading)
    motion = flow.leftover @ np.column_stack([heading, (-heading[1], heading[0])])

    def compared(shapes: Floats, outline: list[Floats], tolerance: float) -> Relief:
        design = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y, *outline])
        root = np.sqrt(_robust_fit(design, motion, flow.weights, tolerance)[1])[:, None]
        basis = np.linalg.qr(sheets * root).Q
        columns = np.column_stack([motion, _depths(flow.points, shapes)]) * root
        beyond = columns - basis @ (basis.swapaxes(1, 2) @ columns)  # (bends, features, columns)
        # Depth moves a point only along the turn, so motion across it spoils the fit.
        along, expected = beyond[..., :1], beyond[..., 2:]
        seen = (beyond[..., :2] ** 2).sum(axis=(1, 2))[:, None]
        shared, power = (along * expected).sum(axis=1), (expected**2).sum(axis=1) + 1e-12
        fits = (shared / np.sqrt(power * seen + 1e-18)).min(axis=0)
        best = fits.argmax()
        degrees = np.degrees((shared / power)[:, best].min())
        return Relief(float(degrees), float(fits[best]), shapes[best])

    like = like or compared(_SHAPES, [_face_depth(x, y), _rims(x, y)], _LOOSE)
    return compared(like.shape[None], [_depths(flow.points, like.shape[None])], _STRICT)


def _sheets(points: Floats, heading: Floats) -> Floats:
    """(bends, features, terms): the motions along a turn that paper can make, for each bend."""
    across = _BENDS @ points.T
    tilts = np.column_stack([np.ones(len(points)), points, (points @ heading)[:, None] * points])
    # Those terms of a homography already hold the curve of a sheet rolled the way of the turn.
    curves = np.where(np.abs(_BENDS @ heading)[:, None] > 0.9, across**3, across**2)
    folds = np.abs(across[..., None] - _CREASES)
    return np.dstack([np.broadcast_to(tilts, (len(_BENDS), *tilts.shape)), curves, folds])


def _depths(points: Floats, shapes: Floats) -> Floats:
    """(features, shapes)."""
    x, y = points[:, :1] - shapes[:, 0], points[:, 1:] - shapes[:, 1]
    return np.asarray(_face_depth(x, y) + shapes[:, 2] * _rims(x, y))


def _rims(x: Floats, y: Floats) -> Floats:
    """How far glasses stand off the face: an almost flat band that rests on the nose."""
    band = (1 - np.tanh((np.abs(y + 0.09) - 0.15) / 0.03)) / 2
    return np.asarray(band * np.maximum(0.04 - 0.25 * x**2 - _face_depth(x, y), 0))


def _face_depth(x: Floats, y: Floats) -> Floats:
    """How far an average face stands towards the camera, in face widths.

    The bumps follow the mean parallax between poses of the ORL and Georgia Tech faces.
    """

    def bump(at_x: float, at_y: float, across: float, along: float | Floats) -> Floats:
        return np.exp(-(((np.abs(x) - at_x) / across) ** 2 + ((y - at_y) / along) ** 2) / 2)

    nose = 0.11 * bump(0, 0.1, 0.075, np.where(y < 0.1, 0.12, 0.07))
    sockets = 0.055 * bump(0.16, -0.09, 0.1, 0.07)
    lips_and_brows = 0.02 * (bump(0, 0.31, 0.1, 0.08) + bump(0.2, -0.24, 0.1, 0.06))
    return np.asarray(nose - sockets + lips_and_brows - 1.2 * x**2 - 0.45 * y**2)


def _robust_fit(
    design: Floats, motion: Floats, trust: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Coefficients, and weights that discount what moved by itself: eyelids, lips, reflections."""
    weights = trust
    for _ in range(3):
        weighted = design.T * weights
        steadied = weighted @ design + 1e-9 * np.eye(design.shape[1])
        fitted = np.linalg.solve(steadied, weighted @ motion)
        error = np.linalg.norm(motion - design @ fitted, axis=1)
        weights = trust / (1 + (error / (tolerance * median(error) + 1e-6)) ** 2) ** 2
    return np.asarray(fitted, np.float64), weights
