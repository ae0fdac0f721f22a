"""Learns the typical local descriptors from signatures.

Signers are other people than the writers who are tested, and write three scripts between them.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans

from rollmark.models.handwriting.cleaning import INK, TooLittleWritingError
from rollmark.models.handwriting.descriptors import direction_maps
from rollmark.models.handwriting.texture import Vocabulary, local_descriptors
from rollmark.models.handwriting.writing import Writing
from training.datasets import people

SIGNERS = {"cedar": 37, "sigcomp2009-nfi": 53, "bhsig-bengali": 25, "bhsig-hindi": 10}
# Words, and the dimensions that each keeps.
SIZES = {
    "paths": (48, 14),
    "near": (40, 28),
    "around": (64, 36),
    "wide": (40, 32),
}


def learn_vocabularies(data: Path) -> dict[str, Vocabulary]:
    rng = np.random.default_rng(0)
    seen: dict[str, list[np.ndarray]] = {name: [] for name in SIZES}
    for writing in _signature_pages(data):
        found = local_descriptors(writing, direction_maps(writing))
        for name in SIZES:
            seen[name].append(rng.permutation(found[name])[:250])
    return {name: _vocabulary(np.concatenate(seen[name]), *SIZES[name]) for name in SIZES}


def _signature_pages(data: Path) -> Iterator[Writing]:
    for name, count in SIGNERS.items():
        for files in list(people(data, f"signatures-offline.{name}").values())[:count]:
            inks = [255 - cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files[-8:]]
            width = max(ink.shape[1] for ink in inks)
            page = np.vstack([np.pad(ink, ((0, 0), (0, width - ink.shape[1]))) for ink in inks])
            try:
                yield Writing.of(cv2.convertScaleAbs(page, alpha=INK / 255), 0)
            except TooLittleWritingError:
                continue


def _vocabulary(local: np.ndarray, words: int, reduced: int) -> Vocabulary:
    mean = local.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(local.T))
    projection = (axes[:, -reduced:] / variances[-reduced:] ** 0.25).astype(np.float32)
    clusters = KMeans(words, n_init=1, max_iter=25, random_state=0).fit((local - mean) @ projection)
    parts = mean, projection, clusters.cluster_centers_
    return Vocabulary(*(part.astype(np.float16).astype(np.float32) for part in parts))
