"""Finds the mixtures of hinge counts that writers keep steady and forgers get wrong (KISSME)."""

from collections.abc import Iterable

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from sklearn.decomposition import TruncatedSVD

from rollmark.models.signature.image.hinges import hinge_counts
from rollmark.models.signature.image.ink import levelled
from training.image.writers import Writer, inks

COMPONENTS = 256
KEPT = 128
SHRINKAGE = 1.0  # of the mean variance, added to each


def fit_projection(writers: Iterable[Writer]) -> NDArray[np.float16]:
    """(hinge counts, `KEPT`), from scans alone: a pad's jitter is not a pen's."""
    own, forged = [], []
    for writer in writers:
        if writer.scanned and writer.forged:
            counts = {
                path: hinge_counts(ink, levelled(ink.segments())[1])
                for path, ink in inks(writer.genuine + writer.forged).items()
            }
            genuine = np.array([counts.pop(path) for path in writer.genuine if path in counts])
            own.extend(genuine - genuine.mean(axis=0))
            forged.extend(list(counts.values()) - genuine.mean(axis=0))
    basis = TruncatedSVD(COMPONENTS, n_iter=1, random_state=0).fit(own + forged).components_.T
    within, against = ((part @ basis).T @ (part @ basis) / len(part) for part in (own, forged))
    padding = SHRINKAGE * np.trace(within) / COMPONENTS * np.eye(COMPONENTS)
    ratios, mixtures = scipy.linalg.eigh(against + padding, within + padding)
    weights = np.sqrt(np.maximum(1 - 1 / ratios, 0))
    return (basis @ (mixtures * weights)[:, -KEPT:]).astype(np.float16)
