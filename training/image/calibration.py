"""Fits the lines that turn cues into log-likelihood ratios."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from training.image.trials import Kind, Trial

REFERENCE_COUNTS = (1, 2, 3, 5, 8)
DRAWN_WEIGHT = 0.25  # of a set of drawn traces against a set of scans, which are what is checked
STIFFNESS = {"forged": 3e-3, "other": 1e-3}


def _fit(
    trials: Sequence[Trial], table: NDArray[np.float64], against: Kind
) -> tuple[NDArray[np.float64], float]:
    """Logistic regression at even odds, in which a set counts the same whatever its size."""
    sizes = Counter((trial.case.group, trial.kind) for trial in trials)
    rows = [
        n
        for n, trial in enumerate(trials)
        if trial.kind in ("genuine", against) and sizes[trial.case.group, against]
    ]
    genuine = np.array([trials[n].kind == "genuine" for n in rows])
    weights = np.array([1 / sizes[trials[n].case.group, trials[n].kind] for n in rows])
    weights[[trials[n].probe.suffix == ".csv" for n in rows]] *= DRAWN_WEIGHT
    middle, spread = table[rows].mean(axis=0), table[rows].std(axis=0) + 1e-6
    model = LogisticRegression(C=1 / STIFFNESS[against], max_iter=1000)
    model.fit((table[rows] - middle) / spread, genuine, weights / weights.sum())
    slopes = model.coef_[0] / spread
    return slopes, float(model.intercept_[0] - slopes @ middle)


def _line(trials: Sequence[Trial], against: Kind) -> dict[str, Any]:
    names = list(trials[0].cues)
    slopes, offset = _fit(
        trials, np.array([list(trial.cues.values()) for trial in trials]), against
    )
    return {
        "offset": round(offset, 4),
        "weights": dict(zip(names, slopes.round(4).tolist(), strict=True)),
    }


def calibrate(trials: Sequence[Trial]) -> dict[str, Any]:
    """The contents of `signature-image.json`."""
    by_references = {}
    for count in sorted({trial.references for trial in trials}):
        these = [trial for trial in trials if trial.references == count]
        by_references[str(count)] = {
            "forger": _line(these, "forged"),
            "identity": _line(these, "other"),
        }
    (slope,), offset = _fit(trials, np.array([[trial.cosine] for trial in trials]), "other")
    return {
        "by_references": by_references,
        "rough": {"offset": round(offset, 4), "slope": round(slope, 4)},
    }
