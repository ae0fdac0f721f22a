"""Reads a head's turn and its relief from the flow of its features.

When a solid thing turns, each point moves sideways in proportion to its depth. Bent paper has
depth too, but paper bends one way at a time: it cannot have a nose in front of two eye sockets.
"""

from dataclasses import dataclass

import numpy as np

from rollmark.models.liveness.features import Floats, Flow

_BEND_AXES = np.radians(np.arange(0, 180, 15))
_CREASES = np.array([-0.2, -0.1, 0.0, 0.1, 0.2])  # where a sheet may change its slope
_NOSE_SHIFTS = np.array([-0.08, -0.04, 0, 0.04, 0.08])  # a face may start out turned


@dataclass(frozen=True, slots=True)
class Relief:
    degrees: float  # the turn that would move an average nose this far beyond any bent sheet
    fit: float  # the correlation of that motion with an average face's depth


def turn(flow: Flow) -> complex:
    """Yaw + i pitch in degrees, positive when the nose goes to the image's right and down."""
    x, y = flow.points.T
    design = np.column_stack([_face_depth(x, y), np.ones_like(x), x, y])
    fitted, _ = _robust_fit(design, flow.moved, flow.weights)
    yaw, pitch = np.degrees(np.linalg.lstsq(fitted[2:].T, fitted[0])[0])
    return complex(yaw, pitch)


def foreshortening(flow: Flow) -> float:
    """How much more the face shrank one way than the other, as a natural logarithm."""
    design = np.column_stack([flow.points, np.ones(len(flow.points))])
    longer, shorter = np.linalg.svdvals(np.linalg.lstsq(design, flow.moved)[0][:2])
    return float(np.log(longer / shorter))


def relief(flow: Flow, turned: complex) -> Relief:
    """What is left of a face's depth along a turn, after taking out the most similar sheet."""
    x, y = flow.points.T
    smooth = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    with_face = np.column_stack([smooth, _face_depth(x, y)])
    root = np.sqrt(_robust_fit(with_face, flow.leftover, flow.weights)[1])[:, None]
    across = np.cos(_BEND_AXES)[:, None] * x + np.sin(_BEND_AXES)[:, None] * y
    folds = np.abs(across[..., None] - _CREASES)
    sheets = np.concatenate([np.broadcast_to(smooth, (len(folds), *smooth.shape)), folds], axis=2)
    basis = np.linalg.qr(sheets * root).Q  # (axes, features, terms)
    along = flow.leftover @ (turned.real, turned.imag) / abs(turned)
    columns = np.column_stack([along, _face_depth(x[:, None] - _NOSE_SHIFTS, y[:, None])]) * root
    beyond = columns - basis @ (basis.swapaxes(1, 2) @ columns)
    seen, expected = beyond[..., :1], beyond[..., 1:]
    shared, power = (seen * expected).sum(axis=1), (expected**2).sum(axis=1) + 1e-12
    fit = shared / np.sqrt(power * (seen**2).sum(axis=1) + 1e-18)  # (axes, shifts)
    best = fit.min(axis=0).argmax()
    return Relief(float(np.degrees((shared / power)[:, best].min())), float(fit[:, best].min()))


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


def _robust_fit(design: Floats, motion: Floats, trust: Floats) -> tuple[Floats, Floats]:
    """Coefficients, and weights that discount what moved by itself: eyelids, lips, reflections."""
    weights = trust
    for _ in range(3):
        weighted = design.T * weights
        steadied = weighted @ design + 1e-9 * np.eye(design.shape[1])
        fitted = np.linalg.solve(steadied, weighted @ motion)
        error = np.linalg.norm(motion - design @ fitted, axis=1)
        weights = trust / (1 + (error / (3 * np.median(error) + 1e-6)) ** 2) ** 2
    return np.asarray(fitted, np.float64), weights
