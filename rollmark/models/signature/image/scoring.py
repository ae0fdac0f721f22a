"""Turns a probe's likeness to a template into log-likelihood ratios."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.image.embedding import NAME, ImageSample
from rollmark.models.signature.image.kolmogorov import farther_p_value
from rollmark.models.signature.image.places import place_distances
from rollmark.models.signature.image.svm import Vectors
from rollmark.models.signature.image.template import ImageTemplate, crowd
from rollmark.models.weights import calibration

FLOOR = 0.02  # added before a logarithm, as in training, so that a copy is not infinitely close
HINGE_FLOOR = 1.0  # likewise
SHORTLIST = 6
ODD_LLR = -1.5  # the accuracy benchmark counts the samples that this asks for again


@dataclass(frozen=True, slots=True)
class ImageEvidence:
    llr: float  # against a practised forger
    identity_llr: float  # against other people's own signatures
    ks_p: float | None  # None with fewer than three references


def cues(probe: ImageSample, template: ImageTemplate) -> tuple[dict[str, float], float | None]:
    """What the calibration weighs, by name, and the Kolmogorov-Smirnov p-value."""
    references, own, vectors = template.references, template.own_distances, template.vectors
    each, patchwork = place_distances(probe.places, [sample.places for sample in references])
    ks_p = farther_p_value(each, own) if len(references) >= 3 else None
    hinges = np.array([sample.hinges for sample in references])
    own_hinges = np.linalg.norm(hinges[:, None] - hinges, axis=2).sum() / max(2 * len(own), 1)
    found = {
        "mean": np.log(each.mean() + FLOOR),
        "nearest": np.log(each.min() + FLOOR),
        "patchwork": np.log(patchwork + FLOOR),
        "own": np.log(own.sum() / max(len(own), 1) + FLOOR),
        "hinges": np.log(np.linalg.norm(probe.hinges - hinges, axis=1).mean() + HINGE_FLOOR),
        "own_hinges": np.log(own_hinges + HINGE_FLOOR),
        "whole": np.log(1 + FLOOR - centre(vectors) @ probe.vector),
        "svm": template.svm.margin(probe.vector, vectors, crowd()),
        "ks": np.log(ks_p or 1),
        "aspect": abs(probe.aspect - np.median([sample.aspect for sample in references])),
    }
    return {name: float(value) for name, value in found.items()}, ks_p


def centre(vectors: Vectors) -> Vectors:
    total = vectors.sum(axis=0)
    return np.asarray(total / np.linalg.norm(total), np.float32)


def llrs(found: Mapping[str, float], references: int) -> tuple[float, float]:
    """What the cues say against a forger, and against other writers."""
    by_count = calibration(NAME)["by_references"]
    lines = by_count[max((count for count in by_count if int(count) <= references), key=int)]
    forger, identity = (
        line["offset"] + sum(weight * found[name] for name, weight in line["weights"].items())
        for line in (lines["forger"], lines["identity"])
    )
    return forger, identity


def verify(probe: ImageSample, template: ImageTemplate) -> ImageEvidence:
    found, ks_p = cues(probe, template)
    return ImageEvidence(*llrs(found, len(template.references)), ks_p)


def odd_ones(samples: Sequence[ImageSample]) -> list[int]:
    """The samples that look more like another person's signature than like the rest."""
    if len(samples) < 2:
        return []
    rests = (ImageTemplate.of([*samples[:n], *samples[n + 1 :]]) for n in range(len(samples)))
    return [n for n, rest in enumerate(rests) if verify(samples[n], rest).identity_llr < ODD_LLR]


class ImageGallery:
    """A class's templates, for asking whose signature a probe is."""

    def __init__(self, templates: Sequence[ImageTemplate]) -> None:
        self._templates = list(templates)
        self._centres = np.array([centre(template.vectors) for template in templates])

    def identify(self, probe: ImageSample) -> NDArray[np.float64]:
        """Each student's identity LLR. Only the nearest few are compared place by place."""
        if not self._templates:
            return np.empty(0)
        cosines = (self._centres @ probe.vector).astype(float)
        shortlist = np.argsort(-cosines)[:SHORTLIST]
        close = [verify(probe, self._templates[n]).identity_llr for n in shortlist]
        rough = calibration(NAME)["rough"]
        llrs = np.minimum(
            rough["offset"] + rough["weights"]["cosine"] * cosines, min(0, max(close) - 1)
        )
        llrs[shortlist] = close
        return np.asarray(llrs)
