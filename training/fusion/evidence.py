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
from rollmark.samples import Trace
from training.datasets import people
from training.face.samples import Person, face_samples, usable
from training.face.unseen import LFW, unseen_people
from training.trace.unseen import unseen_engine
from training.trace.writers import Writer, read_writers

SETS = ["svc2004-task1", "svc2004-task2", "susig-visual"]
CLASS_SIZE = 60
PHOTOS, REFERENCES, PROBES = 3, 5, 10


@dataclass(frozen=True, slots=True)
class Student:
    collection: str
    photos: list[Scores | None]  # each later photo against the class; None if no face was found
    genuine: list[SignatureEvidence]  # these three against the student's own references
    forged: list[SignatureEvidence]
    others: list[SignatureEvidence]  # other people's own signatures


@dataclass(frozen=True, slots=True)
class Class:
    students: list[Student]
    strangers: list[Scores | None]


def two_classes(data: Path) -> list[Class]:
    """They share no face and no writer."""
    engine = FaceEngine()
    faces = dict(zip(people(data, LFW), face_samples(data, LFW, engine), strict=True))
    sitters, strangers = ([faces[name] for name in group] for group in unseen_people(data))
    writers = read_writers(data, SETS)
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
            *_signatures(writer, writers),
        )
        for writer, person in track(pairs, "Signatures", console=Console(stderr=True))
    ]
    return Class(students, against_class([person[0] for person in strangers]))


def _signatures(writer: Writer, writers: list[Writer]) -> list[list[SignatureEvidence]]:
    engine = unseen_engine(writer)
    template = engine.template([engine.sample(trace) for trace in writer.genuine[:REFERENCES]])

    def verified(traces: list[Trace]) -> list[SignatureEvidence]:
        return [replace(engine.verify(engine.sample(t), template), replay=False) for t in traces]

    unseen = [other for other in writers if other.fold == writer.fold and other.name != writer.name]
    rng = np.random.default_rng(writers.index(writer))
    others = [unseen[index].genuine[-1] for index in rng.permutation(len(unseen))[:PROBES]]
    return [verified(writer.genuine[-PROBES:]), verified(writer.forged[:PROBES]), verified(others)]
