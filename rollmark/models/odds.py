"""From log-likelihood ratios to the probability that a candidate is right."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def comparison_confidence(llr: float) -> float:
    """From even odds."""
    return float(class_confidences([llr])[0])


def class_confidences(llrs: ArrayLike, students: int | None = None) -> NDArray[np.float64]:
    """From even odds that the person is in the class at all, spread equally over its students.

    `students` is the size of the class, where `llrs` holds only a shortlist.
    """
    scores = np.asarray(llrs, dtype=np.float64)
    log_odds = scores - np.log(students or len(scores))
    confidences: NDArray[np.float64] = np.exp(log_odds - np.logaddexp.reduce(log_odds, initial=0))
    return confidences
