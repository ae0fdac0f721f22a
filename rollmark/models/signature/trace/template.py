"""A student's reference traces, and the evidence that a probe gives against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rollmark.models.signature.trace.comparison import differences, summary
from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import TraceSample


@dataclass(frozen=True, slots=True)
class TraceTemplate:
    references: tuple[TraceSample, ...]
    spread: Floats  # (networks, differences), the mean over pairs of references

    @classmethod
    def of(cls, references: Sequence[TraceSample]) -> "TraceTemplate":
        pairs = [differences(a, b) for a, b in combinations(references, 2)]
        if not pairs:
            pairs = [np.zeros_like(differences(references[0], references[0]))]
        return cls(tuple(references), np.mean(pairs, axis=0))

    def compare(self, probe: TraceSample) -> Floats:
        """(networks, features) for the learnt combination."""
        return summary(np.array([differences(probe, r) for r in self.references]), self.spread)
