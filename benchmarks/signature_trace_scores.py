"""Each research writer's trials, scored by the network and combination that never met them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from rollmark.models.signature.trace.matcher import TraceMatcher
from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import TraceSample
from rollmark.models.signature.trace.template import TraceTemplate
from training.error_rates import equal_error_interval
from training.trace.writers import ENROLLED, PROBES, Writer

matcher = cache(lambda fold: TraceMatcher(fold=fold))


class Scores(NamedTuple):
    """One writer's log-likelihood ratios."""

    genuine: Sequence[float]
    forged: Sequence[float]


@dataclass(frozen=True)
class Case:
    writer: Writer

    @property
    def matcher(self) -> TraceMatcher:
        return matcher(self.writer.fold)

    @cached_property
    def genuine(self) -> list[TraceSample]:
        return [self.matcher.sample(trace) for trace in self.writer.genuine]

    @cached_property
    def forged(self) -> list[TraceSample]:
        return [self.matcher.sample(trace) for trace in self.writer.probes[1]]

    @property
    def later(self) -> list[TraceSample]:
        return self.genuine[-len(self.writer.probes[0]) :]

    def llrs(self, probes: Sequence[TraceSample], references: int = ENROLLED) -> list[float]:
        template = TraceTemplate.of(self.genuine[:references])
        return [self.matcher.llrs(probe, template)[0] for probe in probes]

    def strangers(self, everyone: Sequence["Case"]) -> list[TraceSample]:
        """Others' own signatures, from the same set and fold where it has enough writers."""
        own = self.writer
        others = [c for c in everyone if c.writer.fold == own.fold and c.writer.name != own.name]
        np.random.default_rng(list(own.name.encode())).shuffle(others)
        others.sort(key=lambda case: _family(case.writer) != _family(own))
        return [case.genuine[-1] for case in others[:PROBES]]


def _family(writer: Writer) -> str:
    return writer.collection.partition("-task")[0]


def pooled(by_writer: Sequence[Scores]) -> tuple[Floats, Floats]:
    genuine, forged = map(np.concatenate, zip(*by_writer, strict=True))
    return genuine, forged


def percent(happened: object) -> float:
    return round(100 * float(np.mean(happened)), 1)


def eer(by_writer: Sequence[Scores], draws: int = 1) -> list[float]:
    """The equal error rate in per cent, and the ends of its interval."""
    return [round(100 * rate, 1) for rate in equal_error_interval(by_writer, draws)]
