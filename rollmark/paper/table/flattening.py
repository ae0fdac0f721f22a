"""Undoes skew, perspective and curl by bending a picture until its rules are straight."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.paper.table.ruled_lines import (
    FAINTEST,
    OUTSIDE,
    RUN_PX,
    Mask,
    RuledLines,
    brush,
    runs,
    transposed,
)
from rollmark.samples import Image

Floats = NDArray[np.float64]

STEP_PX = 16  # between the points taken along a rule
KNOTS = (17, 7)  # along the rules and across them
STIFFNESS = (
    0.6,
    4.0,
)  # against bending along the rules, and against differing from one to the next
FEWEST_POINTS, SURE_POINTS = 4, 16  # a short piece may be a pen's stroke
MAP_STEP_PX = 16
BEYOND = (OUTSIDE,) * 3


@dataclass(frozen=True, slots=True)
class Bend:
    """How far each point must move across one family of rules for them to lie straight."""

    shifts: Floats  # KNOTS
    size: tuple[int, int]  # of the picture, along and across the rules

    @classmethod
    def fit(cls, strength: Image, within: Mask) -> Self:
        size = strength.shape[1], strength.shape[0]
        along, across, pieces = _points(strength, within)
        if not len(along):
            return cls(np.zeros(KNOTS), size)
        basis = np.einsum(
            "ni,nj->nij", _hats(along, size[0], KNOTS[0]), _hats(across, size[1], KNOTS[1])
        )
        basis = basis.reshape(len(along), -1)
        penalty = _penalty(_hats(np.median(along, keepdims=True), size[0], KNOTS[0])[0])
        # Neighbouring points show the slope even where a piece of rule runs on into a signature.
        same = pieces[1:] == pieces[:-1]
        slopes, rises = np.diff(basis, axis=0)[same], np.diff(across)[same]
        trust = np.minimum(np.bincount(pieces)[pieces] / SURE_POINTS, 1)
        weights = np.ones(len(rises))
        for scale in (3, 1, 0.5):
            shifts = _solve(slopes, rises, weights * trust[1:][same], penalty * 0.1)
            weights = 1 / (1 + ((slopes @ shifts + rises) / scale) ** 2) ** 2
        weights = np.ones(len(along))
        starts = np.r_[0, np.flatnonzero(~same) + 1]
        lengths = np.diff(starts, append=len(along))
        both = np.c_[basis, across]
        for scale in (4, 2, 1.5):
            means = (
                np.add.reduceat(both * weights[:, None], starts)
                / np.add.reduceat(weights, starts)[:, None]
            )
            centred = both - np.repeat(means, lengths, axis=0)
            weights = 1 / (1 + ((centred[:, :-1] @ shifts + centred[:, -1]) / scale) ** 2) ** 2
            shifts = _solve(centred[:, :-1], centred[:, -1], weights * trust, penalty)
        return cls(shifts.reshape(KNOTS), size)

    def __call__(self, along: Floats, across: Floats) -> Floats:
        first, second = _hats(along, self.size[0], KNOTS[0]), _hats(across, self.size[1], KNOTS[1])
        return np.asarray(((first @ self.shifts) * second).sum(axis=-1))


@dataclass(frozen=True, slots=True)
class Flattening:
    level: Bend
    upright: Bend

    @classmethod
    def fit(cls, rules: RuledLines, within: Mask) -> Self:
        """Fits a bend to the rules that lie `within` this part of the picture."""
        turned = transposed(within.view(np.uint8)).view(bool)
        return cls(Bend.fit(rules.across, within), Bend.fit(rules.down, turned))

    def move(self, points: Floats) -> Floats:
        """Where these (..., 2) points of the picture come to lie."""
        x, y = points[..., 0], points[..., 1]
        return points + np.stack([self.upright(y, x), self.level(x, y)], axis=-1)

    def reach(self, within: Mask) -> float:
        """The farthest that the bend moves these pixels, leaving out the outermost."""
        points = np.argwhere(within[::MAP_STEP_PX, ::MAP_STEP_PX])[:, ::-1].astype(np.float64)
        points *= MAP_STEP_PX
        return float(np.percentile(np.abs(self.move(points) - points).max(axis=1), 90))

    def apply(self, picture: Image, margin: int = 0) -> Image:
        """The flat picture, with this many pixels more on each side."""
        nodes = (np.array(picture.shape[1::-1]) + 2 * margin) // MAP_STEP_PX
        wanted = np.indices(nodes, float).T * MAP_STEP_PX + (MAP_STEP_PX - 1) / 2 - margin
        source = wanted.copy()
        for _ in range(6):
            source += wanted - self.move(source)
        mapping = cv2.resize(source.astype(np.float32), (nodes * MAP_STEP_PX).tolist())
        flat = cv2.remap(
            picture, mapping, np.empty(0, np.float32), cv2.INTER_LINEAR, borderValue=BEYOND
        )
        return np.asarray(flat, np.uint8)


def deskewed(picture: Image, grey: Image) -> Image:
    """The picture, turned by under 45 degrees to make its straight edges level or upright."""
    small = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # Thin dark lines only: the edges of the paper and of the desk may run any way.
    lines = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, brush(5, 5)), (3, 3))
    dx, dy = (cv2.Scharr(lines, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))
    cos, sin, energy = (
        cv2.resize(part, None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA).ravel()
        for part in (dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy)
    )
    weights = (np.hypot(cos, sin) / (energy + 1)) ** 2 * np.sqrt(energy)
    votes = np.bincount(np.rint(np.degrees(np.arctan2(sin, cos)) / 2).astype(int) % 90, weights, 90)
    smooth = sum(np.roll(votes, shift) * (4 - abs(shift)) for shift in range(-3, 4))
    degrees = (int(np.argmax(smooth)) + 45) % 90 - 45
    if abs(degrees) < 2:
        return picture
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    size = np.abs(turn[:, :2]) @ (width, height)
    turn[:, 2] += (size - (width, height)) / 2
    turned = cv2.warpAffine(
        picture,
        turn,
        size.astype(int).tolist(),
        None,
        cv2.INTER_LINEAR,
        cv2.BORDER_CONSTANT,
        BEYOND,
    )
    return np.asarray(turned, np.uint8)


def _points(strength: Image, within: Mask) -> tuple[Floats, Floats, NDArray[np.int64]]:
    """Points on the rules, in order along each unbroken piece, and the piece of each."""
    _, labels = cv2.connectedComponents(
        (runs(strength, RUN_PX, 1.5 * FAINTEST) & within).view(np.uint8)
    )
    y, x = np.nonzero(labels[:, ::2])
    steps = strength.shape[1] // STEP_PX + 1
    keys, point = np.unique(
        labels[y, 2 * x].astype(np.int64) * steps + 2 * x // STEP_PX, return_inverse=True
    )
    mass = strength[y, 2 * x].astype(float) ** 2 + 1e-6
    total = np.bincount(point, mass)
    along, across, square = (
        np.bincount(point, mass * value) / total for value in (2 * x, y, y * y)
    )
    pieces = keys // steps
    slim = square - across**2 < 6
    keep = slim & (np.bincount(pieces, slim)[pieces] >= FEWEST_POINTS)
    return along[keep], across[keep], pieces[keep]


def _hats(at: Floats, size: int, knots: int) -> Floats:
    """(..., knots): each knot's share in a value there. Outside, the end slopes carry on."""
    place = at[..., None] * ((knots - 1) / size)
    first = np.clip(np.floor(place), 0, knots - 2)
    index = np.arange(knots)
    return np.asarray(
        (index == first) * (first + 1 - place) + (index == first + 1) * (place - first)
    )


def _penalty(middle: Floats) -> Floats:
    """Keeps the bend smooth, and leaves points along the middle of the table where they are."""
    along, across = (np.eye(knots) for knots in KNOTS)
    terms = [
        STIFFNESS[0] * np.kron(np.diff(along, 2, axis=0), across),
        STIFFNESS[1] * np.kron(np.diff(along, axis=0), np.diff(across, 2, axis=0)),
        0.05 * np.kron(np.diff(along, axis=0), np.diff(across, axis=0)),
        10 * np.kron(middle, across),
        1e-3 * np.kron(along, across),
    ]
    return np.asarray(sum(term.T @ term for term in terms))


def _solve(basis: Floats, misses: Floats, weights: Floats, penalty: Floats) -> Floats:
    weighted = basis.T * weights
    return np.asarray(np.linalg.solve(weighted @ basis + penalty, -weighted @ misses), float)
