"""Error rates with one threshold for everyone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve


def equal_error_rate(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The rate at which false accepts equal false rejects. Higher scores mean genuine."""
    scores = np.concatenate([genuine, impostor])
    is_genuine = np.arange(len(scores)) < np.size(genuine)
    false_accepts, true_accepts, _ = roc_curve(is_genuine, scores)
    return float(np.interp(0, false_accepts - (1 - true_accepts), false_accepts))


def equal_error_interval(
    by_person: Sequence[tuple[ArrayLike, ArrayLike]], draws: int = 300
) -> tuple[float, float, float]:
    """The rate and its 95% bootstrap interval over people, from (genuine, impostor) scores."""

    def rate(chosen: Sequence[int]) -> float:
        genuine, impostor = zip(*(by_person[index] for index in chosen), strict=True)
        return equal_error_rate(np.concatenate(genuine), np.concatenate(impostor))

    count = len(by_person)
    resampled = np.random.default_rng(0).integers(count, size=(draws, count))
    low, high = np.percentile([rate(chosen) for chosen in resampled], [2.5, 97.5])
    return rate(range(count)), float(low), float(high)
