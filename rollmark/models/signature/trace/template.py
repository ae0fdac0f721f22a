"""A student's reference traces, and the evidence that a probe gives against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollmark.models.signature.trace.alignment import align
from rollmark.models.signature.trace.comparison import cues
from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import TraceSample

MOST_COMPARED = 8  # a research sitting holds ten signatures, so more could not be calibrated


@dataclass(frozen=True, slots=True)
class TraceTemplate:
    references: tuple[TraceSample, ...]
    spread: Floats  # (networks,), the mean distance between two references; zeros for just one

    @classmethod
    def of(cls, references: Sequence[TraceSample]) -> "TraceTemplate":
        vectors = [reference.unit_vectors() for reference in _evenly(references)]
        pairs = [a.distance for n, later in enumerate(vectors) for a in align(later, vectors[:n])]
        spread = np.mean(pairs, axis=0) if pairs else np.zeros(len(vectors[0]))
        return cls(tuple(references), spread)

    @property
    def compared(self) -> list[TraceSample]:
        return _evenly(self.references)

    def cues(self, probe: TraceSample) -> Floats:
        """(networks, cues) for the learnt combination."""
        references = self.compared
        alignments = align(probe.unit_vectors(), [each.unit_vectors() for each in references])
        return cues(probe, references, alignments, self.spread)


def _evenly(references: Sequence[TraceSample]) -> list[TraceSample]:
    """No more than MOST_COMPARED, from the oldest to the newest."""
    places = np.linspace(0, len(references) - 1, min(len(references), MOST_COMPARED))
    return [references[round(place)] for place in places]
