"""The SVMs' negatives. Each is an average over several writers, so none is anyone's signature."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.image import ImageMatcher
from training.image.writers import Writer, inks

SIZE = 128
WRITERS_IN_EACH = 4


def make_crowd(writers: Sequence[Writer], matcher: ImageMatcher) -> NDArray[np.float16]:
    """Unit vectors, each the mean of a few writers who resemble one another."""
    vectors = np.stack(
        [
            matcher.embed(ink).vector
            for writer in writers
            for ink in inks(writer.genuine[:1]).values()
        ]
    )
    seeds = np.random.default_rng(0).permutation(vectors)[:SIZE]
    nearest = np.argsort(-seeds @ vectors.T, axis=1)[:, :WRITERS_IN_EACH]
    means = vectors[np.unique(np.sort(nearest, axis=1), axis=0)].mean(axis=1)
    return (means / np.linalg.norm(means, axis=1, keepdims=True)).astype(np.float16)
