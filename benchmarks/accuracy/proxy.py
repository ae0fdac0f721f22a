"""Signing in for a friend, with liveness assumed beaten.

Each student is judged with floors fitted on everyone else, and on the other class's strangers.
A face and a hand are independent, so every photo is tried with every signature.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rollmark.kiosk.identify import likeliest
from rollmark.models.face.scoring import Scores
from rollmark.models.fusion import Bars, Candidate, decide
from rollmark.models.signature import SignatureEvidence
from rollmark.records.reviews import MAX_TRIES
from rollmark.settings.door import DoorSettings
from training.fusion.evidence import Class, two_classes
from training.fusion.floors import fit_floors

DEFAULTS = DoorSettings()


def run(data: Path) -> Iterator[dict[str, object]]:
    return results(two_classes(data))


def results(classes: Sequence[Class]) -> Iterator[dict[str, object]]:
    tables = defaultdict(list)
    for judged, other in zip(classes, reversed(classes), strict=True):
        for name, table in _attempts(judged, other):
            tables[name].append(table)
    for name, by_student in tables.items():
        rates = np.array([table.mean() for table in by_student])
        resampled = np.random.default_rng(0).choice(rates, (1000, len(rates))).mean(axis=1)
        yield {
            "name": f"proxy: {name}",
            "students": len(rates),
            "attempts": sum(table.size for table in by_student),
            "marked": sum(int(table.sum()) for table in by_student),
            "first_try": round(float(rates.mean()), 5),
            "interval": np.percentile(resampled, [2.5, 97.5]).round(4).tolist(),
            "in_three_tries": round(float(np.mean([_any_try(t) for t in by_student])), 5),
        }


def _attempts(judged: Class, other: Class) -> Iterator[tuple[str, np.ndarray]]:
    """For each student and kind of attempt, whether they are marked: (photos, signatures)."""
    for place, student in enumerate(judged.students):
        rest = [each for each in judged.students if each is not student]
        floors = fit_floors([other, Class(rest, [])])
        bars = Bars.at(DEFAULTS.false_accept_rate, len(judged.students), floors)
        classmates = [each.photos[0] for each in rest]
        for name, photos, signatures in (
            ("the student", student.photos, student.genuine),
            ("their photo, a skilled forgery", student.photos, student.forged),
            ("their photo, someone's own signature", student.photos, student.others),
            ("a classmate's face, a skilled forgery", classmates, student.forged),
            ("a stranger's face, a skilled forgery", judged.strangers, student.forged),
        ):
            marked = [[_marks(judged, bars, place, p, s) for s in signatures] for p in photos]
            yield name, np.array(marked)
            if photos is student.photos:
                yield f"{name} ({student.collection.split('-')[0]})", np.array(marked)


def _marks(
    judged: Class, bars: Bars, place: int, faces: Scores | None, signature: SignatureEvidence
) -> bool:
    """To anyone else on the shortlist, this signature is another person's own."""
    if faces is None or place not in (shortlist := likeliest(faces)):
        return False
    candidates = [
        Candidate(str(at), faces[at], signature if at == place else judged.students[at].others[0])
        for at in shortlist
    ]
    decision = decide(candidates, ["face", "signature"], len(faces), DEFAULTS, bars)
    return decision.accepted and decision.student == str(place)


def _any_try(table: np.ndarray) -> float:
    """Each try takes the next photo and the next signature."""
    tries = [np.roll(table, (-step, -step), axis=(0, 1)) for step in range(MAX_TRIES)]
    return float(np.any(tries, axis=0).mean())
