"""Open-set recognition by face alone, on people whom the calibration never saw."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.faces import COURSE, ENROLLING, FaceSite, face_site
from rollmark.models.face import FaceEngine, least_llr
from rollmark.models.face.scoring import Scores
from rollmark.settings.door import DoorSettings
from training.error_rates import equal_error_interval
from training.face.fitting import fit_calibration, fit_population
from training.face.samples import Person, face_samples, usable
from training.face.unseen import LFW, STUDENT_PHOTOS, Photos, unseen_people

CLASS_SIZE = 200
FOLDS = 4
RATE = DoorSettings().false_accept_rate
ONE_CAMERA = ("faces.gatech-crop", "faces.caltech", "faces.orl")


def run(data: Path) -> Iterator[dict]:
    students, strangers = unseen_people(data)
    students = dict(list(students.items())[:CLASS_SIZE])
    with face_site(students) as site:
        yield _identify_command(site, students, strangers)
        yield _compare_command(site, students)
    yield from _cross_validated(face_samples(data, LFW, FaceEngine()))
    for name in ONE_CAMERA:
        yield _one_camera(data, name, "cnn", ENROLLING)
    yield _one_camera(data, "faces.orl", "lbph", 5)


def _identify_command(site: FaceSite, students: Photos, strangers: Photos) -> dict:
    own = [(name, photo) for name, photos in students.items() for photo in photos[ENROLLING:]]
    probes = [photo for _, photo in own] + [photos[0] for photos in strangers.values()]
    answers = site.trials([{"face": [photo]} for photo in probes], "identify", "--course", COURSE)
    scores = np.array([-np.inf if each["score"] is None else each["score"] for each in answers])
    accepted = np.array([each["accepted"] for each in answers])
    right = np.array([name == answers[n]["candidate"] for n, (name, _) in enumerate(own)])
    return {
        "name": f"faces: rollmark identify, class of {len(students)}",
        "refused_at_enrolment": len(site.refused),
        "named_at_1_percent": _share(right & (scores[: len(own)] > _top(scores[len(own) :]))),
        "named": _share(right & accepted[: len(own)]),
        "strangers": len(strangers),
        "strangers_accepted": _share(accepted[len(own) :]),
    }


def _compare_command(site: FaceSite, students: Photos, others: int = 20) -> dict:
    """Each student's first photo against their two last, and against other students' last."""
    photos = list(students.values())
    trials = [
        {"references": own[:1], "probe": probe}
        for n, own in enumerate(photos)
        for probe in [*own[-2:], *(photos[n - 1 - step][-1] for step in range(others))]
    ]
    answers = site.trials(trials, "compare", "face")
    scores = np.reshape(
        [-99 if a["score"] is None else a["score"] for a in answers], (-1, 2 + others)
    )
    accepted = np.reshape([answer["accepted"] for answer in answers], scores.shape)
    return {
        "name": "faces: rollmark compare, one reference",
        "eer": np.round(equal_error_interval([(row[:2], row[2:]) for row in scores]), 4).tolist(),
        "genuine_accepted": _share(accepted[:, :2]),
        "impostors_accepted": _share(accepted[:, 2:]),
    }


def _cross_validated(everyone: list[Person]) -> Iterator[dict]:
    """Fitted as the shipped numbers are, once for each quarter of the one-photo people left out."""
    students = [person for person in everyone if len(person) >= STUDENT_PHOTOS]
    several = [person for person in everyone if 1 < len(person) < STUDENT_PHOTOS]
    singles = [person for person in everyone if len(person) == 1]
    folds = []
    for fold in range(FOLDS):
        seen = several + [person for n, person in enumerate(singles) if n % FOLDS != fold]
        fitting = [found for person in seen if (found := usable(person))]
        engine = FaceEngine()
        engine.space, spaces = fit_population(fitting)
        engine.calibration = fit_calibration(fitting, spaces)
        folds.append((engine, [person[0] for person in singles[fold::FOLDS]]))
    for size in (1, 30, CLASS_SIZE):
        classes = [students[n : n + size] for n in range(0, len(students) - size + 1, size)]
        tried = [_tried(engine, own, strangers) for engine, strangers in folds for own in classes]
        genuine, impostor = map(np.concatenate, zip(*tried, strict=True))
        yield _rates(f"faces: LFW, class of {size}, cross-validated", genuine, impostor, size)
    # LFW has no 2,000 people, so the pairs that would clear their bar are counted and scaled up.
    passing = [
        _llrs(engine, students, strangers, ENROLLING) >= least_llr(2000, RATE)
        for engine, strangers in folds
    ]
    yield {
        "name": f"faces: LFW, class of 2,000, extrapolated from {len(students)}",
        "named": _share(genuine >= least_llr(2000, RATE)),
        "strangers_accepted": round(float(np.mean(passing)) * 2000, 4),
        "passing_pairs": int(np.sum(passing)),
    }


def _one_camera(data: Path, name: str, embedder: str, enrolling: int) -> dict:
    """Everyone in turn is the stranger in a class of all the others."""
    engine = FaceEngine(embedder=embedder)
    photos = face_samples(data, name, engine)
    everyone = [person for person in photos if len(person) > enrolling]
    genuine, _ = _tried(engine, everyone, [], enrolling)
    impostor = np.concatenate(
        [
            _llrs(engine, everyone[:n] + everyone[n + 1 :], person, enrolling).max(axis=1)
            for n, person in enumerate(everyone)
        ]
    )
    label = f"faces: {name}, {embedder}, class of {len(everyone)}, {enrolling} photos each"
    return _rates(label, genuine, impostor, len(everyone) - 1) | {
        "photos": sum(map(len, photos)),
        "no_face_found": sum(sample is None for person in photos for sample in person),
    }


def _tried(
    engine: FaceEngine, students: list[Person], strangers: Person, enrolling: int = ENROLLING
) -> tuple[Scores, Scores]:
    """The students' scores, minus infinity where another came first, and the strangers' best."""
    owners = [n for n, person in enumerate(students) for _ in person[enrolling:]]
    probes = [photo for person in students for photo in person[enrolling:]]
    llrs = _llrs(engine, students, probes + strangers, enrolling)
    own, best = llrs[: len(probes)], llrs.max(axis=1)
    return np.where(own.argmax(axis=1) == owners, best[: len(own)], -np.inf), best[len(own) :]


def _llrs(engine: FaceEngine, students: Sequence[Person], probes: Person, enrolling: int) -> Scores:
    """(probes, students). A photo with no face found scores minus infinity."""
    gallery = engine.gallery([engine.template(usable(person[:enrolling])) for person in students])
    missed = np.full(len(students), -np.inf)
    return np.array([engine.scores([probe], gallery) if probe else missed for probe in probes])


def _rates(name: str, genuine: Scores, impostor: Scores, students: int) -> dict:
    bar = least_llr(students, RATE)
    return {
        "name": name,
        "top_1": _share(genuine > -np.inf),
        "named_at_1_percent": _share(genuine > _top(impostor)),
        "named": _share(genuine >= bar),
        "strangers_accepted": _share(impostor >= bar),
    }


def _top(impostor: Scores) -> float:
    """The score that at most 1% of strangers exceed."""
    return float(np.quantile(impostor, 0.99, method="inverted_cdf"))


def _share(flags: np.ndarray) -> float:
    return round(float(flags.mean()), 4)
