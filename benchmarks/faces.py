"""What the face benchmarks share: engines that never saw their test people, and class decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rollmark.models.face import FaceEngine
from rollmark.models.face.scoring import Scores
from training.face.fitting import fit_calibration, fit_population
from training.face.samples import Person, face_samples, usable


@dataclass(frozen=True, slots=True)
class Fold:
    engine: FaceEngine
    students: list[Person]  # five photos each
    strangers: list[Person]  # one photo each


def lfw_folds(data: Path) -> Iterator[Fold]:
    """Twice: fitted on people with two to four photos and one half of those with one photo."""
    everyone = face_samples(data, "faces.lfw", FaceEngine())
    students = [person for person in everyone if len(person) >= 5]
    several = [person for person in everyone if 1 < len(person) < 5]
    singles = [person for person in everyone if len(person) == 1]
    for half in (0, 1):
        fitting = [found for person in several + singles[half::2] if (found := usable(person))]
        engine = FaceEngine()
        engine.space, spaces = fit_population(fitting)
        engine.calibration = fit_calibration(fitting, spaces)
        yield Fold(engine, students, singles[1 - half :: 2])


def class_llrs(engine: FaceEngine, students: Sequence[Person], probes: Person) -> Scores:
    """(probes, students). A photo with no face found scores minus infinity."""
    gallery = engine.gallery([engine.template(usable(person)) for person in students])
    missed = np.full(len(students), -np.inf)
    return np.array([engine.scores([probe], gallery) if probe else missed for probe in probes])
