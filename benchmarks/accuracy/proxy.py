"""Signing in for a friend with one photo and one signature, liveness assumed beaten.

A face and a hand are independent, so every photo is tried with every signature.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.classes import Seat, interval, seats
from training.fusion.evidence import Class, two_classes

REFERENCES = 5


def run(data: Path) -> Iterator[dict[str, object]]:
    return results(two_classes(data))


def results(classes: Sequence[Class]) -> Iterator[dict[str, object]]:
    tables = defaultdict(list)
    for seat in seats(classes):
        for name, table in _attempts(seat):
            tables[name].append(table)
    for name, by_student in tables.items():
        rates = [table.mean() for table in by_student]
        yield {
            "name": f"proxy: {name}",
            "students": len(rates),
            "attempts": sum(table.size for table in by_student),
            "marked": sum(int(table.sum()) for table in by_student),
            "first_try": round(float(np.mean(rates)), 5),
            "interval": interval(rates),
        }


def _attempts(seat: Seat) -> Iterator[tuple[str, np.ndarray]]:
    """For each kind of attempt, whether the student is marked: (photos, signatures)."""
    student, own = seat.student, seat.student.signatures[REFERENCES]
    classmates = [each.photos[0] for each in seat.among.students if each is not student]
    for name, photos, signatures in (
        ("the student", student.photos, own.genuine),
        ("their photo, a skilled forgery", student.photos, own.forged),
        ("their photo, someone's own signature", student.photos, own.others),
        ("a classmate's face, a skilled forgery", classmates, own.forged),
        ("a stranger's face, a skilled forgery", seat.among.strangers, own.forged),
    ):
        marked = [[seat.marked(p, [s], REFERENCES)[0] for s in signatures] for p in photos]
        yield name, np.array(marked)
