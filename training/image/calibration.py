"""Fits the lines that turn cues into log-likelihood ratios."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from training.image.trials import Kind, Trial

REFERENCE_COUNTS = (1, 2, 3, 5, 8)
DRAWN_WEIGHT = 0.25  # of a set of drawn traces against a set of scans, which are what is checked
BHSIG_WEIGHT = 0.25  # of each of its two sets against the Dutch one, whose forgers are better
# These may only speak for the student, and every other cue, being a distance, only against.
FAVOURABLE = ("own", "svm", "ks", "cosine")  # and the names that start so
STIFFNESS = {"forged": 3e-3, "other": 1e-3}


def _line(
    trials: Sequence[Trial],
    cues: Sequence[Mapping[str, float]],
    against: Kind,
    bhsig_weight: float = 1,
) -> dict[str, Any]:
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
    weights[["bhsig" in trials[n].case.group for n in rows]] *= bhsig_weight
    table = np.array([list(cues[n].values()) for n in rows])
    middle, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
    standard, signs = (table - middle) / spread, np.where(genuine, 1, -1)

    def loss(line: NDArray[np.float64]) -> float:
        errors = np.logaddexp(0, -signs * (standard @ line[1:] + line[0]))
        return np.average(errors, weights=weights) + STIFFNESS[against] * line[1:] @ line[1:] / 2

    bounds = [
        (None, None),
        *((0, None) if name.startswith(FAVOURABLE) else (None, 0) for name in cues[0]),
    ]
    line = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x
    slopes = np.round(line[1:] / spread * (spread > 1e-5), 4)
    return {
        "offset": round(line[0] - slopes @ middle, 4),
        "weights": dict(zip(cues[0], slopes.tolist(), strict=True)),
    }


def pressure_line(trials: Sequence[Trial]) -> dict[str, Any]:
    """Against a forger, from all the cues of the trials that show pressure."""
    shown = [(trial, trial.cues | trial.pressure) for trial in trials if trial.pressure]
    return _line(*zip(*shown, strict=True), "forged", BHSIG_WEIGHT)


def calibrate(
    trials: Sequence[Trial], spoilt: Sequence[Trial], dutch: Sequence[Trial]
) -> dict[str, Any]:
    """The contents of `signature-image.json`.

    Identity is asked of ink off sheets, so it is also fitted to `spoilt` probes.
    """
    by_references = {}
    for count in REFERENCE_COUNTS:
        these = [trial for trial in trials if trial.references == count]
        inked = these + [trial for trial in dutch if trial.references == count]
        both = these + [trial for trial in spoilt if trial.references == count]
        by_references[str(count)] = {
            "forger": _line(these, [trial.cues for trial in these], "forged"),
            "pressure": pressure_line(inked),
            "identity": _line(both, [trial.cues for trial in both], "other"),
        }
    rough = _line(trials, [{"cosine": trial.cosine} for trial in trials], "other")
    return {"by_references": by_references, "rough": rough}
