"""The trained networks and their learnt combinations, which give log-likelihood ratios."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import TraceSample, sample_of
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.models.weights import SHIPPED, calibration, open_network
from rollmark.samples import Trace

NAME = "signature-trace"
NETWORKS = 4  # network n never saw the writers of fold n, and neither did its combination


def network_file(number: int) -> str:
    return f"{NAME}-{number}.onnx"


class TraceMatcher:
    """`networks` narrows the ensemble, so that a benchmark can use one that never saw a writer."""

    def __init__(self, threads: int = 1, networks: Sequence[int] = range(NETWORKS)) -> None:
        self._threads = threads
        self._networks = list(networks)

    @cached_property
    def _sessions(self) -> list[Any]:
        return [open_network(SHIPPED / network_file(n), self._threads) for n in self._networks]

    @cached_property
    def _combinations(self) -> dict[int, Floats]:
        """By number of references: (networks, forger or other writer, features and offset)."""
        fitted = calibration(NAME)["combinations"]
        return {int(count): np.array(fitted[count])[self._networks] for count in fitted}

    def sample(self, trace: Trace) -> TraceSample:
        return sample_of(trace, self._sessions)

    def llrs(self, probe: TraceSample, template: TraceTemplate) -> tuple[float, float]:
        """Against a practised forger, and against other people's own signatures."""
        count = max(n for n in self._combinations if n <= len(template.references))
        weights = self._combinations[count]
        by_network = np.einsum("nkf,nf->nk", weights[..., :-1], template.compare(probe))
        # A mean of honest log ratios is honest too, since exp is convex.
        forger, other_writer = (by_network + weights[..., -1]).mean(axis=0)
        return float(forger), float(other_writer)
