"""Comparisons among the writers whom the network never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from rollmark.models.signature.image import ImageMatcher, ImageSample, ImageTemplate
from rollmark.models.signature.image.scoring import centre, cues
from training.image.writers import Writer, inks, split, writers

PROBES = 10  # of each kind, for each template
PAD_TO_PAPER = "pad to paper"
PAIRED = "sigcomp2009-nfi"  # signed with an inking pen on paper that lay on a tablet

Kind = Literal["genuine", "forged", "other"]


@dataclass(frozen=True, slots=True)
class Case:
    """One writer's samples, in the order in which they would be enrolled and probed."""

    group: str
    person: str
    enrolled: list[Path]
    genuine: list[Path]
    forged: list[Path]

    def probes(self, references: int) -> list[Path]:
        """The last genuine samples. Files of one stem are one act of signing, so those are left out."""
        used = {path.stem for path in self.enrolled[:references]}
        return [path for path in self.genuine if path.stem not in used][-PROBES:]


@dataclass(frozen=True, slots=True)
class Trial:
    case: Case
    references: int
    kind: Kind
    probe: Path
    cues: dict[str, float]
    cosine: float


Samples = dict[Path, ImageSample]


def held_out_cases(data: Path, matcher: ImageMatcher) -> tuple[list[Case], Samples]:
    """The held-out scanned writers, then the paired writers enrolled from their traces."""
    cases, samples = [], {}

    def embed(writer: Writer, wanted: list[Path]) -> None:
        cleaned = inks(writer)
        if refused := set(wanted) - set(cleaned):
            raise SystemExit(f"Cleaning refused {min(refused)}.")
        samples.update({path: matcher.embed(cleaned[path]) for path in wanted})

    on_pad = {writer.name: writer for writer in writers(data, f"signatures-online.{PAIRED}")}
    for writer in split(data, held_out=True):
        medium, group = writer.source.split(".")
        if medium != "signatures-offline":
            continue
        person, forged = f"{group}/{writer.name}", writer.forged[:PROBES]
        genuine = writer.genuine[:8] + writer.genuine[8:][-PROBES:]
        embed(writer, genuine + forged)
        cases.append(Case(group, person, genuine, genuine, forged))
        if group == PAIRED:
            traces = on_pad[writer.name].genuine[:8]
            embed(on_pad[writer.name], traces)
            cases.append(Case(PAD_TO_PAPER, person, traces, genuine, forged))
    return cases, samples


def trials(cases: Sequence[Case], samples: Samples, references: int) -> Iterator[Trial]:
    """Each writer's first samples against their last, their forgeries and others of their set."""
    rng = np.random.default_rng(references)
    for case in cases:
        if not (genuine := case.probes(references)):
            continue
        template = ImageTemplate.of([samples[path] for path in case.enrolled[:references]])
        middle = centre(template.vectors)
        peers = [other for other in cases if other.group == case.group and other is not case]
        others = [peers[n].genuine[-1] for n in rng.permutation(len(peers))[:PROBES]]
        probes: dict[Kind, list[Path]] = {
            "genuine": genuine,
            "forged": case.forged,
            "other": others,
        }
        for kind, paths in probes.items():
            for path in paths:
                found, _ = cues(samples[path], template)
                yield Trial(
                    case, references, kind, path, found, float(middle @ samples[path].vector)
                )
