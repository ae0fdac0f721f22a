"""Fits a population and a calibration to people's face samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from rollmark.models.face import FaceSample, FaceTemplate
from rollmark.models.face.scoring import (
    Calibration,
    Population,
    Scores,
    Space,
    distances,
    doubt,
    rivals,
    similarities,
)
from rollmark.models.face.templates import Vector, pooled

People = Sequence[Sequence[FaceSample]]

GROUP_SIZE = 6  # no person's own vector is shipped, only averages of at least this many people
_FOLDS = 8
_CLASS_SIZES = (3, 6, 12, 25, 50, 100, 200, 400, 1000)


def fit_population(people: People) -> tuple[Population, list[Space]]:
    """The population of everyone, and for each person one that was built without them."""
    points = np.array([pooled(person).vector for person in people])
    fold = np.arange(len(people)) % _FOLDS
    without = [Population(*_groups(points[fold != left])) for left in range(_FOLDS)]
    return Population(*_groups(points)), [without[index] for index in fold]


def _groups(points: Vector) -> tuple[Vector, Vector]:
    """Takes out the tightest group of look-alikes again and again: each one's mean and variance."""
    between = distances(points, points)
    left = np.arange(len(points))
    groups = []
    while len(left) >= 2 * GROUP_SIZE:
        among = between[np.ix_(left, left)]
        seed = np.partition(among, GROUP_SIZE, axis=1)[:, :GROUP_SIZE].sum(axis=1).argmin()
        members = np.argsort(among[seed])[:GROUP_SIZE]
        groups.append(points[left[members]])
        left = np.delete(left, members)
    groups.append(points[left])
    centres = np.array([group.mean(axis=0) for group in groups])
    return centres, np.array([group.var(axis=0).sum() for group in groups])


def fit_calibration(people: People, spaces: Sequence[Space]) -> Calibration:
    """Logistic regression over templates of one to three photos, each person in their own space.

    Impostor pairs keep their natural majority, so the fit is closest where classes are decided.
    """
    trials = [_trials(people, spaces, enrolling) for enrolling in (1, 2, 3)]
    similarity, doubts, same = (
        np.concatenate([part.ravel() for part in parts]) for parts in zip(*trials, strict=True)
    )
    scale = similarity.std()
    scaled = (similarity - similarity.mean()) / scale
    model = LogisticRegression(C=1e4, solver="newton-cholesky")
    model.fit(np.column_stack([scaled, scaled * doubts, doubts]), same)
    slope = model.coef_[0, :2] / scale
    prior = np.log(same.mean() / (1 - same.mean()))
    offset = (model.intercept_[0] - prior, model.coef_[0, 2]) - slope * similarity.mean()
    pairwise = Calibration(slope.round(3).tolist(), offset.round(3).tolist())
    similarity, doubts, same = trials[1]
    return _with_usual_rivals(pairwise, pairwise.llrs(similarity, doubts)[~same.any(axis=1)])


def _trials(people: People, spaces: Sequence[Space], enrolling: int) -> tuple[Scores, ...]:
    """Similarity, doubt and sameness, each (probes, templates)."""
    templates = [
        (index, *FaceTemplate.of("", person[:enrolling]).summary())
        for index, person in enumerate(people)
        if len(person) > enrolling
    ]
    probes = [
        (index, sample.vector, sample.weight)
        for index, person in enumerate(people)
        for sample in person[enrolling:] or person[:1]
    ]

    def placed(rows: list[tuple[int, Vector, float]]) -> tuple[Vector, Vector]:
        each = [spaces[index].place(vector[None]) for index, vector, _ in rows]
        return np.vstack([point for point, _ in each]), np.hstack([lift for _, lift in each])

    similarity = similarities(placed(probes), placed(templates))
    return (
        similarity,
        np.broadcast_to(doubt([row[2] for row in templates]), similarity.shape),
        np.equal.outer([row[0] for row in probes], [row[0] for row in templates]),
    )


def _with_usual_rivals(calibration: Calibration, strangers: Scores) -> Calibration:
    """`strangers` is (probes, templates), with no probe's own template among them."""
    if not len(strangers):
        return calibration
    rng = np.random.default_rng(0)
    sizes = [size for size in _CLASS_SIZES if size <= strangers.shape[1]]
    usual = [rivals(rng.permuted(strangers, axis=1)[:, :size]).mean() for size in sizes]
    return replace(calibration, class_sizes=sizes, usual_rivals=np.round(usual, 2).tolist())
