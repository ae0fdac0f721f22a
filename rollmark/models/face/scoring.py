"""From vectors to log-likelihood ratios."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from rollmark.models.face.templates import Vector

Scores = NDArray[np.float64]

# Chosen by cross-validation on LFW; the results are flat around them.
_NEAREST_GROUPS, _ROOM_SHARE = 2, 0.33
_RIVALS = 5
_RIVALS_SHARE, _RIVALS_HALF_TRUST = 0.3, 10  # a class of 10 earns half that share
_MOST_CREDIT = 1.5  # nats that a probe may gain for resembling nobody else in the class


class Space(Protocol):
    def place(self, vectors: Vector) -> tuple[Vector, Vector]:
        """Points (count, dimensions) to measure between, and what each adds to its similarities."""


class UnitSphere:
    """For embedders that are compared by angle."""

    def place(self, vectors: Vector) -> tuple[Vector, Vector]:
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        return vectors / lengths, np.zeros(len(vectors), np.float32)


@dataclass(frozen=True, slots=True)
class Population:
    """Where people's faces lie, as averages of small groups of look-alikes.

    The network packs some kinds of face much closer together than others. A match counts for
    less where many other people would be as near.
    """

    centres: Vector  # (groups, dimensions)
    spreads: Vector  # (groups,): the variance within each group

    def place(self, vectors: Vector) -> tuple[Vector, Vector]:
        to_groups = np.sqrt(distances(vectors, self.centres) ** 2 + self.spreads / 2)
        nearest = np.sort(to_groups, axis=1)[:, :_NEAREST_GROUPS]
        return vectors, _ROOM_SHARE * nearest.mean(axis=1)


def distances(first: Vector, second: Vector) -> Vector:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.sqrt(squares.clip(0)))


def similarities(first: tuple[Vector, Vector], second: tuple[Vector, Vector]) -> Scores:
    """(first, second), for what `Space.place` returned."""
    return np.asarray(first[1][:, None] + second[1] - distances(first[0], second[0]), np.float64)


def rivals(llrs: Scores) -> Scores:
    """For each row of two or more students, the mean of the few that follow the best."""
    return np.asarray(-np.sort(-llrs, axis=1)[:, 1 : 1 + _RIVALS].mean(axis=1))


@dataclass(frozen=True, slots=True)
class Calibration:
    """LLR = slope * similarity + offset. Each is a constant plus a multiple of the `doubt`."""

    slope: Sequence[float]
    offset: Sequence[float]
    class_sizes: Sequence[int] = ()
    usual_rivals: Sequence[float] = ()  # a stranger's `rivals` in classes of those sizes

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        numbers = cls(**json.loads(text))
        if np.array([numbers.slope, numbers.offset], float).shape != (2, 2):
            raise ValueError("slope and offset need two numbers each")
        return numbers

    def llrs(self, similarity: Scores, doubt: Scores) -> Scores:
        slope, offset = (first + second * doubt for first, second in (self.slope, self.offset))
        return slope * similarity + offset

    def in_class(self, llrs: Scores) -> Scores:
        """Lowers a probe's row when it resembles many classmates.

        That happens when they share a camera, an age or an origin that the calibration set lacked.
        """
        students = llrs.shape[1]
        if students < 3 or not self.class_sizes:
            return llrs
        usual = np.interp(np.log(students), np.log(self.class_sizes), self.usual_rivals)
        share = _RIVALS_SHARE * students / (students + _RIVALS_HALF_TRUST)
        return np.asarray(llrs - np.maximum(share * (rivals(llrs) - usual), -_MOST_CREDIT)[:, None])


def doubt(template_weights: Sequence[float]) -> Scores:
    """(templates,): 0 for a template of very many good pictures, 1 for one of a single picture.

    A poor probe gets no such allowance: with less detail, strangers come nearer too.
    """
    return np.asarray(1 / np.array(template_weights).clip(1))


def least_llr(students: int, false_accept_rate: float) -> float:
    """The score that the best of a class must reach, for strangers to be accepted that seldom.

    Measured at 0.5% by the face accuracy benchmark: people who share a camera set the bar of a
    small class, and look-alikes that of a large one. Each further nat cuts the rate by e or more.
    """
    chances = np.log(max(students, 1))
    return float(max(4.1 + 0.55 * chances, 1.4 + chances) + np.log(0.005 / false_accept_rate))
