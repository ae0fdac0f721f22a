"""A page's texture as one long vector: contour hinges, stroke shapes and DINOv2's view of it."""

from dataclasses import dataclass

import numpy as np

from rollmark.models.handwriting import descriptors
from rollmark.models.handwriting.encoders import DINOV2
from rollmark.models.handwriting.lines import Layout
from rollmark.models.handwriting.patches import texture_patches
from rollmark.models.handwriting.writing import Floats, Writing


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """Typical local descriptors. A page is told by how its own stray from them (VLAD)."""

    mean: Floats  # (width,)
    projection: Floats  # (width, reduced)
    words: Floats  # (words, reduced)

    def encode(self, local: Floats) -> Floats:
        reduced = (local - self.mean) @ self.projection
        sizes = (self.words**2).sum(axis=1, keepdims=True)
        nearness = (self.words @ reduced.T - sizes / 2) * (12 / sizes.mean())
        shares = np.exp(np.maximum(nearness - nearness.max(axis=0), -30))
        shares /= shares.sum(axis=0) * len(local)
        use = shares.sum(axis=1, keepdims=True)
        return np.asarray((shares @ reduced - use * self.words) / np.sqrt(use + 0.002), np.float32)


def local_descriptors(writing: Writing, maps: Floats) -> dict[str, Floats]:
    at = descriptors.spread_points(writing)
    xy = writing.paths.xy[at]
    return {
        "paths": descriptors.fragments(writing, at, step_px=4),
        "near": descriptors.surroundings(maps, xy, cell_px=4),
        "around": descriptors.surroundings(maps, xy, cell_px=8),
        "wide": descriptors.surroundings(maps, xy, cell_px=13),
    }


def texture(
    writing: Writing, layout: Layout, maps: Floats, vocabularies: dict[str, Vocabulary]
) -> dict[str, Floats]:
    """Each kind of feature, flat."""
    local = local_descriptors(writing, maps)
    tokens = np.concatenate([DINOV2.encode(p)[1:] for p in texture_patches(writing, layout)])
    rows, columns = np.triu_indices(descriptors.HINGE_BINS)
    return {
        "hinge": descriptors.hinges(writing)[:, rows, columns].ravel(),
        "dinov2": np.r_[tokens.mean(axis=0), tokens.std(axis=0)],
    } | {name: words.encode(local[name]).ravel() for name, words in vocabularies.items()}
