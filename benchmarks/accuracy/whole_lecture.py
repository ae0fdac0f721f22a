"""Who is marked by the end of a lecture's three tries, with liveness assumed beaten.

The face is the student's two later photos. The student, or a forger, offers signatures in turn.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.classes import interval, seats
from training.fusion.evidence import Class, two_classes
from training.fusion.floors import in_turn


def run(data: Path) -> Iterator[dict[str, object]]:
    return results(two_classes(data))


def results(classes: Sequence[Class]) -> Iterator[dict[str, object]]:
    tables = defaultdict(list)
    for seat in seats(classes):
        student = seat.student
        for references, own in student.signatures.items():
            signers = {"student": own.genuine, "forger": own.forged, "another hand": own.others}
            for who, signatures in signers.items():
                lectures = [
                    seat.marked(student.both_photos, s, references) for s in in_turn(signatures)
                ]
                for among in ("all", student.collection.split("-")[0]):
                    tables[references, who, among].append(np.array(lectures))
    for (references, who, among), by_student in sorted(tables.items(), reverse=True):
        marked, used, cued = np.concatenate(by_student).T
        yield {
            "name": f"whole lecture: {who}, {references} references, {among} writers",
            "students": len(by_student),
            "lectures": len(marked),
            "marked": round(float(marked.mean()), 4),
            "interval": interval([table[:, 0].mean() for table in by_student]),
            "on_one_signature": round(float((marked & (used == 1)).mean()), 4),
            "with_no_arrow": round(float((marked & ~cued).mean()), 4),
            "signatures": round(float(used.mean()), 2),
        }
