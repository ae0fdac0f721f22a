"""Fits the combination of differences, on writers whom the measuring network never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from rollmark.models.signature.trace.comparison import differences, summary
from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import sample_of
from rollmark.samples import Trace
from training.trace.distortions import hurried, on_touch_screen
FOLDS = 4
from training.trace.writers import Writer

REFERENCE_COUNTS = (1, 2, 3, 4, 5, 8)
GENUINE, FORGED, OTHER_WRITER = range(3)
DRAWS = 6  # sets of references, for each writer and count
OTHERS = 12
HURRIED = 3


@dataclass(frozen=True, slots=True)
class Comparisons:
    """One writer's probes against each genuine signature. The first probes are those signatures."""

    fold: int
    weight: float
    kinds: np.ndarray  # (probes,)
    table: Floats  # (probes, genuine, differences)


def compare_fold(writers: Sequence[Writer], network: Any, seed: int) -> Iterator[Comparisons]:
    rng = np.random.default_rng(seed)
    genuine = [[sample_of(trace, [network]) for trace in writer.genuine] for writer in writers]

    def now_and_then_touched(trace: Trace) -> Trace:
        return on_touch_screen(trace, rng) if rng.random() < 0.2 else trace

    for writer, own in zip(writers, genuine, strict=True):
        forgeries = [writer.forged[n] for n in rng.permutation(len(writer.forged))[:20]]
        forgeries += [hurried(trace, writer.genuine) for trace in forgeries[:HURRIED]]
        strangers = [s for w, s in zip(writers, genuine, strict=True) if w.name != writer.name]
        others = [strangers[n][0 if n % 2 else -1] for n in rng.permutation(len(strangers))[:OTHERS]]
        probes = [sample_of(now_and_then_touched(t), [network]) for t in writer.genuine + forgeries]
        table = [[differences(probe, reference)[0] for reference in own] for probe in probes + others]
        kinds = np.repeat([GENUINE, FORGED, OTHER_WRITER], [len(own), len(forgeries), len(others)])
        # Many signatures mean two sittings, and many forgeries mean that some are good.
        weight = (1 if len(own) > 12 else 0.4) * (2 if len(writer.forged) >= 20 else 1)
        yield Comparisons(writer.fold, weight, kinds, np.array(table))


def fit_combinations(compared: Sequence[Comparisons]) -> dict[str, list[Any]]:
    """By number of references: (folds, forger or other writer, features and offset)."""
    rng = np.random.default_rng(0)
    fitted = {}
    for count in REFERENCE_COUNTS:
        trials = [(c, *trial) for c in compared for trial in _trials(c, count, rng)]
        features = np.concatenate([rows for _, rows, _ in trials])
        kinds = np.concatenate([kinds for _, _, kinds in trials])
        folds = np.concatenate([np.full(len(rows), c.fold) for c, rows, _ in trials])
        weights = np.concatenate([np.full(len(rows), c.weight) for c, rows, _ in trials])
        # The forger's ratio also sees a few other writers, so that it never favours them.
        fitted[str(count)] = [
            [
                _fit(features[seen], kinds[seen], weights[seen], shares).round(5).tolist()
                for shares in ((0.5, 0.45, 0.05), (0.5, 0, 0.5))
            ]
            for seen in (folds != fold for fold in range(FOLDS))
        ]
    return fitted


def _trials(
    compared: Comparisons, count: int, rng: np.random.Generator
) -> Iterator[tuple[Floats, np.ndarray]]:
    """References come from one sitting and genuine probes from the other, where there are two."""
    signed = compared.table.shape[1]
    for draw in range(DRAWS if count < signed else 0):
        sitting = np.arange(signed)
        if signed >= 18:
            sitting = np.array_split(sitting, 2)[draw % 2]
        references = rng.choice(sitting, count, replace=False)
        left_out = sitting if signed >= 18 and draw < DRAWS - 1 else references
        probes = np.setdiff1d(np.arange(len(compared.kinds)), left_out)
        pairs = [compared.table[a, b] for a, b in combinations(references, 2)]
        spread = np.mean(pairs, axis=0) if pairs else np.zeros(compared.table.shape[2])
        to_references = compared.table[probes][:, references].swapaxes(0, 1)
        yield summary(to_references, spread), compared.kinds[probes]


def _fit(features: Floats, kinds: np.ndarray, weights: Floats, shares: Sequence[float]) -> Floats:
    """With half the weight on the genuine trials, the log odds are a log-likelihood ratio."""
    balanced = weights * (np.array(shares) / np.bincount(kinds, weights))[kinds]
    used = balanced > 0
    model = LogisticRegression(C=C, solver="newton-cholesky")
    model.fit(features[used], kinds[used] == GENUINE, sample_weight=balanced[used])
    return np.append(model.coef_[0], model.intercept_)
C=3000
