"""Reads a head's turn and its relief from the flow of its features.

When a solid thing turns, each point moves sideways in proportion to its depth. Bent paper has
depth too, but paper bends one way at a time: it cannot have a nose in front of two eye sockets.
"""

from dataclasses import dataclass

import numpy as np

from rollmark.models.liveness.features import Floats, Flow

_BEND_AXES = np.radians(np.arange(0, 180, 22.5))
_KNOTS = np.array([-0.2, -0.1, 0.0, 0.1, 0.2])
# Where the nose may lie in a detector's box, which is loose on a face that starts out turned.
_NOSE_SHIFTS = np.array([(x, y) for x in (-0.08, -0.04, 0, 0.04, 0.08) for y in (-0.05, 0, 0.05)])


@dataclass(frozen=True, slots=True)
class Relief:
    degrees: float  # the turn that would move an average nose this far beyond any bent sheet
    fit: float  # the correlation of that motion with an average face's depth


def face_depth(x: Floats, y: Floats) -> Floats:
    """How far an average face stands towards the camera, in face widths."""
    nose = 0.11 * np.exp(-((x / 0.08) ** 2 + ((y - 0.1) / np.where(y < 0.1, 0.13, 0.08)) ** 2) / 2)
    sockets = 0.04 * np.exp(-(((np.abs(x) - 0.19) / 0.09) ** 2 + ((y + 0.1) / 0.07) ** 2) / 2)
    lips = 0.035 * np.exp(-((x / 0.12) ** 2 + ((y - 0.29) / 0.08) ** 2) / 2)
    return np.asarray(nose - sockets + lips - 1.2 * x**2 - 0.35 * y**2)


def turn(flow: Flow) -> complex:
    """Yaw + i pitch in degrees, positive when the nose goes to the image's right and down."""
    x, y = flow.points.T
    design = np.column_stack([face_depth(x, y), np.ones_like(x), x, y])
    weights = flow.weights
    for _ in range(3):  # reweighted, so that a blink or a word does not pass for a nod
        weighted = design.T * weights
        fitted = np.linalg.solve(weighted @ design + 1e-9 * np.eye(4), weighted @ flow.moved)
        error = np.linalg.norm(flow.moved - design @ fitted, axis=1)
        weights = flow.weights / (1 + (error / (2 * np.median(error) + 1e-4)) ** 2)
    yaw, pitch = np.degrees(np.linalg.lstsq(fitted[2:].T, fitted[0])[0])
    return complex(yaw, pitch)


def relief(flow: Flow, turned: complex) -> Relief:
    """What is left of a face's depth along a turn, once the most similar bent sheet is taken out."""
    direction = np.array([turned.real, turned.imag]) / (abs(turned) + 1e-9)
    root = np.sqrt(flow.weights)[:, None]
    x, y = flow.points.T
    across = np.cos(_BEND_AXES)[:, None] * x + np.sin(_BEND_AXES)[:, None] * y
    smooth = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    folds = np.abs(across[..., None] - _KNOTS)
    sheets = np.concatenate([np.broadcast_to(smooth, (len(folds), *smooth.shape)), folds], axis=2)
    basis = np.linalg.qr(sheets * root).Q  # (axes, features, terms)
    faces = face_depth(x[:, None] - _NOSE_SHIFTS[:, 0], y[:, None] - _NOSE_SHIFTS[:, 1])
    columns = np.column_stack([flow.leftover @ direction, faces]) * root
    beyond = columns - basis @ (basis.swapaxes(1, 2) @ columns)
    seen, expected = beyond[..., :1], beyond[..., 1:]
    shared, power = (seen * expected).sum(axis=1), (expected**2).sum(axis=1) + 1e-12
    fit = shared / np.sqrt(power * (seen**2).sum(axis=1) + 1e-18)  # (axes, shifts)
    best = fit.min(axis=0).argmax()
    return Relief(float(np.degrees((shared / power)[:, best].min())), float(fit[:, best].min()))
