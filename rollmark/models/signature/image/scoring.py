"""Turns a probe's likeness to a template into log-likelihood ratios."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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
PRESSURE_FLOORS = {"boldness": 0.5, "boldness_by_direction": 0.2, "directions": 0.2}  # likewise
LONGER_AT_MOST = 0.3  # as a logarithm; a greater change in length is a stroke lost or gained
HIDDEN_SHARE = 0.1  # a guess at how often a pen or a camera hides a student's pressure
SHORTLIST = 6
SHORTLIST_REACH = 0.3  # in cosine behind the nearest; no right answer came from beyond 0.18
ODD_LLR = -1.5  # the accuracy benchmark counts the samples that this asks for again

Cues = Mapping[str, float]
Lines = Mapping[str, Mapping[str, Any]]  # by name, each with its offset and weights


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


def pressure_cues(probe: ImageSample, template: ImageTemplate) -> dict[str, float] | None:
    """The further cues of real ink. None unless both the probe and the references show pressure."""
    if not (probe.pressure and template.pressures):
        return None
    floors = list(PRESSURE_FLOORS.values())
    apart = np.mean([probe.pressure.distances(other) for other in template.pressures], axis=0)
    names = [*PRESSURE_FLOORS, *(f"own_{name}" for name in PRESSURE_FLOORS)]
    values = np.log(np.r_[apart + floors, template.own_pressure_distances + floors])
    ours, *theirs = (np.count_nonzero(each.ink.lines) for each in (probe, *template.references))
    longer = np.clip(np.log(ours / np.mean(theirs)), -LONGER_AT_MOST, LONGER_AT_MOST)
    return dict(zip(names, values.tolist(), strict=True)) | {"length": float(longer)}


def centre(vectors: Vectors) -> Vectors:
    total = vectors.sum(axis=0)
    return np.asarray(total / np.linalg.norm(total), np.float32)


def forger_llr(shape: Cues, pressure: Cues | None, lines: Lines) -> float:
    """Pressure counts only so far against a student, whose pen may hide it."""
    by_shape = _weighed(shape, lines["forger"])
    if pressure is None:
        return by_shape
    by_both = _weighed({**shape, **pressure}, lines["pressure"])
    return float(np.logaddexp(by_both + np.log1p(-HIDDEN_SHARE), by_shape + np.log(HIDDEN_SHARE)))


def lines_for(references: int) -> Lines:
    """The logistic regressions for this many references."""
    by_count: Mapping[str, Lines] = calibration(NAME)["by_references"]
    return by_count[max((count for count in by_count if int(count) <= references), key=int)]


def _weighed(found: Cues, line: Mapping[str, Any]) -> float:
    return float(line["offset"] + sum(by * found[name] for name, by in line["weights"].items()))


def verify(probe: ImageSample, template: ImageTemplate) -> ImageEvidence:
    (shape, ks_p), lines = cues(probe, template), lines_for(len(template.references))
    llr = forger_llr(shape, pressure_cues(probe, template), lines)
    return ImageEvidence(llr, _weighed(shape, lines["identity"]), ks_p)


def _identity_llr(probe: ImageSample, template: ImageTemplate) -> float:
    return _weighed(cues(probe, template)[0], lines_for(len(template.references))["identity"])


def odd_ones(samples: Sequence[ImageSample]) -> list[int]:
    """The samples that look more like another person's signature than like the rest."""
    if len(samples) < 2:
        return []
    rests = (ImageTemplate.of([*samples[:n], *samples[n + 1 :]]) for n in range(len(samples)))
    return [n for n, rest in enumerate(rests) if _identity_llr(samples[n], rest) < ODD_LLR]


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
        shortlist = shortlist[cosines[shortlist] > cosines.max() - SHORTLIST_REACH]
        close = [_identity_llr(probe, self._templates[n]) for n in shortlist]
        rough = calibration(NAME)["rough"]
        llrs = np.minimum(
            rough["offset"] + rough["weights"]["cosine"] * cosines, min(0, max(close) - 1)
        )
        llrs[shortlist] = close
        return np.asarray(llrs)
