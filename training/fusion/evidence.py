"""Two classes in which each student has one person's face and another's hand, and their scores.

No matcher was trained or calibrated on the person whom it scores here.
"""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from rollmark.models.face import FaceEngine
from rollmark.models.face.scoring import Scores
from rollmark.models.signature import SignatureEvidence
from training.datasets import people
from training.face.samples import Person, face_samples, usable
from training.face.unseen import LFW, unseen_people
from training.trace.unseen import unseen_engine
from training.trace.writers import TWO_SITTINGS, Writer, read_writers

SETS = ["svc2004-task1", "svc2004-task2", "susig-visual"]
CLASS_SIZE = 60
PHOTOS, PROBES = 3, 10
REFERENCES = (5, 8)  # of a student who enrolled with 0.1.0, and of one who enrols today


@dataclass(frozen=True, slots=True)
class Signatures:
    """Against some of a student's own references."""

    genuine: list[SignatureEvidence]  # from a later sitting
    forged: list[SignatureEvidence]
    others: list[SignatureEvidence]  # other people's own signatures


@dataclass(frozen=True, slots=True)
class Student:
    collection: str
    photos: list[Scores | None]  # each later photo against the class; None if no face was found
    both_photos: Scores | None
    signatures: dict[int, Signatures]  # by the number of references


@dataclass(frozen=True, slots=True)
class Class:
    students: list[Student]
    strangers: list[Scores | None]


def two_classes(data: Path) -> list[Class]:
    """They share no face and no writer."""
    engine = FaceEngine()
    faces = dict(zip(people(data, LFW), face_samples(data, LFW, engine), strict=True))
    sitters, strangers = ([faces[name] for name in group] for group in unseen_people(data))
    writers = [each for each in read_writers(data, SETS) if len(each.genuine) >= TWO_SITTINGS]
    random.Random(0).shuffle(writers)
    return [
        _class(
            engine,
            [writer for writer in writers if writer.fold % 2 == half],
            [person for person in sitters[half::2] if usable(person[:PHOTOS])],
            strangers[half::2],
        )
        for half in (0, 1)
    ]


def _class(
    engine: FaceEngine, writers: list[Writer], sitters: list[Person], strangers: list[Person]
) -> Class:
    pairs = list(zip(writers[:CLASS_SIZE], sitters, strict=False))
    gallery = engine.gallery([engine.template(usable(person[:PHOTOS])) for _, person in pairs])

    def against_class(photos: Person) -> list[Scores | None]:
        return [engine.scores([photo], gallery) if photo else None for photo in photos]

    students = [
        Student(
            writer.collection,
            against_class(person[PHOTOS : PHOTOS + 2]),
            engine.scores(later, gallery) if (later := usable(person[PHOTOS:][:2])) else None,
            _signatures(writer, writers),
        )
        for writer, person in track(pairs, "Signatures", console=Console(stderr=True))
    ]
    return Class(students, against_class([person[0] for person in strangers]))


def _signatures(writer: Writer, writers: list[Writer]) -> dict[int, Signatures]:
    engine = unseen_engine(writer)
    unseen = [other for other in writers if other.fold == writer.fold and other.name != writer.name]
    rng = np.random.default_rng(writers.index(writer))
    others = [unseen[index].genuine[-1] for index in rng.permutation(len(unseen))[:PROBES]]
    references, *probes = (
        [engine.sample(trace) for trace in traces]
        for traces in (writer.genuine[: max(REFERENCES)], *writer.probes, others)
    )

    def against(count: int) -> Signatures:
        template = engine.template(references[:count])
        return Signatures(
            *([replace(engine.verify(p, template), replay=False) for p in kind] for kind in probes)
        )

    return {count: against(count) for count in REFERENCES}
