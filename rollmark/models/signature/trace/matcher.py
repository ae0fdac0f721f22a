"""The trained networks and their learnt combinations, which give log-likelihood ratios."""

from functools import cached_property
from typing import Any

import numpy as np

from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import TraceSample, sample_of
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.models.versions import TRACE_NETWORKS, folder_of
from rollmark.models.weights import calibration, open_network
from rollmark.samples import Trace

NAME = "signature-trace"
# Network n never saw the writers of fold n, and neither did its combination.
NETWORKS = len(TRACE_NETWORKS)
UNPRACTISED = 0.05  # the assumed share of forgers who sign in their own way


def network_file(number: int) -> str:
    return TRACE_NETWORKS[number]


class TraceMatcher:
    """Averages every network, or with `fold` uses only the one that never saw those writers."""

    def __init__(
        self, threads: int = 1, fold: int | None = None, retired: str | None = None
    ) -> None:
        """`retired` is the id of earlier weights, to use in place of today's."""
        self._threads, self._folder = threads, folder_of(retired)
        self._networks = list(range(NETWORKS)) if fold is None else [fold]

    @cached_property
    def _sessions(self) -> list[Any]:
        return [open_network(self._folder / network_file(n), self._threads) for n in self._networks]

    @cached_property
    def _combinations(self) -> Floats:
        """(references less one, networks, forger or other writer, cues and offset)"""
        return np.array(calibration(NAME, self._folder)["combinations"])[:, self._networks]

    def blended(self, trace_llr: float, image_llr: float) -> float:
        """One ratio against a practised forger, from how it was written and how it looks."""
        weights = calibration(NAME, self._folder)["with_image"]
        return float(weights["trace"] * trace_llr + weights["image"] * image_llr)

    def sample(self, trace: Trace) -> TraceSample:
        return sample_of(trace, self._sessions)

    def llrs(self, probe: TraceSample, template: TraceTemplate) -> tuple[float, float]:
        """Against a practised forger, and against other people's own signatures."""
        weights = self._combinations[len(template.compared) - 1]
        by_network = np.einsum("nkc,nc->nk", weights[..., :-1], template.cues(probe))
        # A mean of honest log ratios is honest too, since exp is convex.
        forger, other_writer = (by_network + weights[..., -1]).mean(axis=0)
        # The forger's combination never met a signature that is not even like the right one.
        either = np.logaddexp(np.log1p(-UNPRACTISED) - forger, np.log(UNPRACTISED) - other_writer)
        return float(-either), float(other_writer)
