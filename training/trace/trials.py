"""Trials for fitting the combination, scored by a network that never saw the writer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.trace.alignment import align
from rollmark.models.signature.trace.comparison import cues
from rollmark.models.signature.trace.matcher import TraceMatcher
from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import TraceSample
from rollmark.models.signature.trace.template import MOST_COMPARED
from training.trace.distortions import hurried, on_touch_screen
from training.trace.writers import TWO_SITTINGS, Writer

GENUINE, FORGED, OTHER_WRITER = range(3)
MOST_FORGERIES = 20
HURRIED = (
    2  # forgeries that are also played at the writer's pace, so that duration does not flatter
)
OTHERS = 8
ON_TOUCH_SCREEN = 0.2


@dataclass(frozen=True, slots=True)
class Trials:
    """Probes against one set of a writer's references."""

    writer: Writer
    references: int
    kinds: NDArray[np.int64]  # (probes,)
    cues: Floats  # (probes, cues)


def fold_trials(writers: Sequence[Writer], fold: int) -> Iterator[Trials]:
    matcher, rng = TraceMatcher(fold=fold), np.random.default_rng(fold)
    writers = [writer for writer in writers if writer.fold == fold]
    genuine = [[matcher.sample(trace) for trace in writer.genuine] for writer in writers]
    for writer, own in zip(writers, genuine, strict=True):
        forgeries = [writer.forged[n] for n in rng.permutation(len(writer.forged))[:MOST_FORGERIES]]
        forgeries += [hurried(trace, writer.genuine) for trace in forgeries[:HURRIED]]
        touched = rng.random(len(own) + len(forgeries)) < ON_TOUCH_SCREEN
        probes = [
            matcher.sample(on_touch_screen(trace, rng) if touch else trace)
            for trace, touch in zip(writer.genuine + forgeries, touched, strict=True)
        ]
        others = [s for w, s in zip(writers, genuine, strict=True) if w.name != writer.name]
        for references, later in _draws(writer, rng):
            strangers = [others[n][-1] for n in rng.permutation(len(others))[:OTHERS]]
            groups = [[probes[n] for n in later], probes[len(own) :], strangers]
            yield from _trials(writer, [own[n] for n in references], groups, rng)


def _draws(writer: Writer, rng: np.random.Generator) -> Iterator[tuple[Sequence[int], ...]]:
    """References and genuine probes, from different sittings where the writer had two."""
    signed = np.arange(len(writer.genuine))
    if len(signed) < TWO_SITTINGS:
        yield tuple(np.split(signed, [min(len(signed) - 2, 5)]))
        return
    first, second = np.array_split(signed, 2)
    yield first[:MOST_COMPARED], second
    yield rng.permutation(second)[:MOST_COMPARED], first
    if len(writer.forged) >= MOST_FORGERIES:  # among so many forgeries, some are good
        yield first[::-1][:MOST_COMPARED], second
        # As a living template: enrolled in one sitting, refreshed in the next.
        yield np.r_[first[2:7], second[:3]], second[3:]


def _trials(
    writer: Writer,
    references: list[TraceSample],
    groups: list[list[TraceSample]],
    rng: np.random.Generator,
) -> Iterator[Trials]:
    kinds = np.repeat([GENUINE, FORGED, OTHER_WRITER], [len(group) for group in groups])
    probes = [probe for group in groups for probe in group]
    vectors = [reference.unit_vectors() for reference in references]
    aligned = [align(probe.unit_vectors(), vectors) for probe in probes]
    earlier = [align(later, vectors[:n]) for n, later in enumerate(vectors)]
    most = len(references)
    for count in sorted({1, min(most, rng.integers(2, 4)), min(most, 5), most}):
        within = [pair.distance for pairs in earlier[:count] for pair in pairs]
        spread = np.mean(within, axis=0) if within else np.zeros(1)
        found = [
            cues(probe, references[:count], alignments[:count], spread)[0]
            for probe, alignments in zip(probes, aligned, strict=True)
        ]
        yield Trials(writer, count, kinds, np.array(found))
