"""Comparisons among writers whom the network never saw."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from rollmark.models.signature.image import ImageMatcher, ImageSample, ImageTemplate
from rollmark.models.signature.image.scoring import centre, cues, pressure_cues
from training.image.writers import Camera, Writer, inks

PROBES = 10  # of each kind, for each template
MOST_REFERENCES = 8

Kind = Literal["genuine", "forged", "other"]
Samples = dict[Path, ImageSample]


@dataclass(frozen=True, slots=True)
class Case:
    """One writer's samples, each kind in the order of signing."""

    group: str
    person: str
    enrolled: Samples
    genuine: Samples
    forged: Samples

    def template(self, references: int) -> ImageTemplate:
        return ImageTemplate.of(list(self.enrolled.values())[:references])

    def probes(self, references: int) -> Samples:
        """The last genuine samples. A trace and a scan of one name are one act of signing."""
        used = {path.stem for path in list(self.enrolled)[:references]}
        return {path: sample for path, sample in self.genuine.items() if path.stem not in used}


@dataclass(frozen=True, slots=True)
class Trial:
    case: Case
    references: int
    kind: Kind
    probe: Path
    cues: dict[str, float]
    pressure: dict[str, float] | None
    cosine: float


def embedded(paths: Sequence[Path], matcher: ImageMatcher, camera: Camera | None = None) -> Samples:
    """Every sample must get through cleaning, so that no hard one drops out of a measurement."""
    cleaned = inks(paths, camera)
    if refused := set(paths) - set(cleaned):
        raise SystemExit(f"Cleaning refused {min(refused)}.")
    return {path: matcher.embed(ink) for path, ink in cleaned.items()}


def cases(
    writers: Iterable[Writer], matcher: ImageMatcher, camera: Camera | None = None
) -> Iterator[Case]:
    """With a `camera`, the genuine probes are seen through it."""
    for writer in writers:
        first, last = writer.genuine[:MOST_REFERENCES], writer.genuine[-PROBES:]
        forged = writer.forged[:PROBES]
        samples = embedded(list(dict.fromkeys(first + last + forged)), matcher)
        enrolled, genuine, forgeries = ({p: samples[p] for p in ps} for ps in (first, last, forged))
        if camera:
            genuine = {path: matcher.embed(ink) for path, ink in inks(last, camera).items()}
        yield Case(writer.source.split(".")[1], writer.name, enrolled, genuine, forgeries)


def trials(cases: Sequence[Case], references: int) -> Iterator[Trial]:
    """Each writer's first samples against their last, their forgeries and others of their set."""
    rng = np.random.default_rng(references)
    for case in cases:
        if not (genuine := case.probes(references)):
            continue
        template = case.template(references)
        middle = centre(template.vectors)
        peers = [other for other in cases if other.group == case.group and other is not case]
        others = dict([*peers[n].genuine.items()][-1] for n in rng.permutation(len(peers))[:PROBES])
        probes: dict[Kind, Samples] = {"genuine": genuine, "forged": case.forged, "other": others}
        for kind, samples in probes.items():
            for path, sample in samples.items():
                found = cues(sample, template)[0], pressure_cues(sample, template)
                yield Trial(case, references, kind, path, *found, float(middle @ sample.vector))
