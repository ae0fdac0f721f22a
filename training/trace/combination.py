"""Fits the combination of cues, on writers whom the network that measured them never saw."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from rollmark.models.signature.trace.comparison import LEARNT_CUES
from rollmark.models.signature.trace.matcher import NETWORKS
from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.template import MOST_COMPARED
from training.trace.trials import FORGED, GENUINE, OTHER_WRITER, Trials
from training.trace.writers import TWO_SITTINGS

ONE_SITTING_WEIGHT = 0.5  # such writers are easier than a student weeks after enrolling
PENALTY = 1e-3  # on the squared weights of standardised cues
# The learnt cues matter by their small differences, so against forgers they are barely penalised.
# Other writers are almost separable, and there the penalty keeps the ratios from running away.
LEARNT_FREEDOM = {FORGED: 18.0, OTHER_WRITER: 3.0}


def fit_combinations(trials: Sequence[Trials]) -> Floats:
    """(references less one, folds, forger or other writer, cues and offset)

    Each fold's combination is fitted without that fold's writers.
    """
    by_fold = [
        [
            _by_count([each for each in trials if each.writer.fold != fold], against)
            for against in (FORGED, OTHER_WRITER)
        ]
        for fold in range(NETWORKS)
    ]
    return np.array(by_fold).transpose(2, 0, 1, 3)


def _by_count(trials: Sequence[Trials], against: int) -> list[Floats]:
    """One reference has a fit of its own. The rest share one, which bends with their number."""
    counts = np.concatenate([np.full(len(each.kinds), each.references) for each in trials])
    kinds = np.concatenate([each.kinds for each in trials])
    cues = np.concatenate([each.cues for each in trials])
    weights = np.concatenate([np.full(len(each.kinds), _weight(each)) for each in trials])
    lines = []
    for served in ([1], range(2, MOST_COMPARED + 1)):
        rows = np.isin(counts, served) & np.isin(kinds, (GENUINE, against))
        mean, scale = cues[rows].mean(axis=0), cues[rows].std(axis=0) + 1e-3
        scale[:LEARNT_CUES] /= LEARNT_FREEDOM[against]
        terms = _terms((cues[rows] - mean) / scale, counts[rows])
        model = _fit(terms, kinds[rows] == GENUINE, weights[rows])
        # For one count the model is a line in the cues, which is read off at the unit vectors.
        corners = (np.eye(len(mean) + 1, len(mean)) - mean) / scale
        for count in served:
            *along, offset = model.decision_function(_terms(corners, np.full(len(corners), count)))
            lines.append(np.append(np.subtract(along, offset), offset))
    return lines


def _weight(trials: Trials) -> float:
    return 1 if len(trials.writer.genuine) >= TWO_SITTINGS else ONE_SITTING_WEIGHT


def _terms(cues: Floats, counts: NDArray[np.int64]) -> Floats:
    fewness = (4 / counts - 1)[:, None]
    bending = 0.1 * fewness * cues[:, :LEARNT_CUES]
    return np.hstack([cues, bending, 30 * fewness, 30 * fewness**2])


def _fit(terms: Floats, genuine: NDArray[np.bool_], weights: Floats) -> LogisticRegression:
    """With half the weight on the genuine trials, the log odds are a log-likelihood ratio."""
    balanced = weights / (2 * np.bincount(genuine, weights))[genuine.astype(int)]
    model = LogisticRegression(C=1 / PENALTY, solver="newton-cholesky")
    return model.fit(terms, genuine, sample_weight=balanced)
