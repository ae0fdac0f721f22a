"""A large invented site: 5,000 students, 50 courses and 500,000 marks."""

import random
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import Mark, store_marks
from rollmark.settings import load_settings
from tests.factories import operator

STUDENTS = 5_000
COURSES = 50
MARKS = 500_000
LECTURES = 60
CORRECTED_ONE_IN = 30
LARGEST = "C00"  # the others have 200 students
FIRST_LECTURE = 1_736_154_000  # Monday 6 January 2025, 09:00 UTC

_GIVEN = ["Ada", "Ben", "Chloé", "Dinuka", "Emeka", "Fatima", "José", "Minh", "Zoë", "雨桐"]
_FAMILY = ["Obi", "Perera", "Müller", "Nguyễn", "O'Neil", "Peñalba", "Silva", "van Dijk", "Khan"]


def students(count: int = STUDENTS) -> list[ListedStudent]:
    return [
        ListedStudent(
            f"{number:07}",
            f"{_GIVEN[number % len(_GIVEN)]} {_FAMILY[number % len(_FAMILY)]}",
            f"s{number}@example.edu",
            (f"Lab {'ABCD'[number % 4]}",),
        )
        for number in range(12_000, 12_000 + count)
    ]


def build(home: Path, courses: int = COURSES, largest: int = 500) -> Records:
    """Builds the site's first so many courses in `home`, unless they are there already."""
    records = Records(load_settings(home))
    if records.value("SELECT 1 FROM courses"):
        return records
    everyone = students() * 2
    rng = random.Random(0)
    made = 0
    with records.writing():
        for number in range(courses):
            course = f"C{number:02}"
            members = everyone[100 * number :][: largest if course == LARGEST else 200]
            import_roster(operator(records), course, Roster(members))
            wanted = 50 * largest if course == LARGEST else (MARKS - made) // (COURSES - number)
            corrected = wanted // CORRECTED_ONE_IN
            seats = rng.sample(range(LECTURES * len(members)), wanted - corrected)
            seats = sorted(seats + seats[:corrected])
            lectures = [_lecture(course, number, index) for index in range(LECTURES)]
            for lecture in lectures:
                save_lecture(records, lecture)
            made += store_marks(records, _marks(rng, lectures, members, seats, made))
    return records


def _lecture(course: str, number: int, index: int) -> Lecture:
    week, day = divmod(index, 5)
    starts_at = FIRST_LECTURE + (week * 7 + day) * 86400 + number % 8 * 3600
    title, room = f"Lecture {index + 1}", f"Hall {number // 8}"
    return Lecture(
        f"{course}-{index:02}", course, "", starts_at, starts_at + 3000, title, room, taken=True
    )


def _marks(
    rng: random.Random,
    lectures: list[Lecture],
    members: list[ListedStudent],
    seats: list[int],
    made: int,
) -> Iterator[Mark]:
    for sequence, (before, seat) in enumerate(pairwise([-1, *seats]), made + 1):
        lecture, student = lectures[seat // len(members)], members[seat % len(members)]
        late = rng.random() < 0.1
        at = lecture.starts_at + (900 if late else -120)
        yield Mark(
            id=f"{rng.getrandbits(128):032x}",
            student=student.id,
            lecture=lecture.id,
            status="excused" if seat == before else "late" if late else "present",
            method="lecturer" if seat == before else "face and signature",
            confidence=0.999,
            who="door",
            reason="",
            at=at,
            door="benchmark",
            sequence=sequence,
            clock_trusted=True,
            boot_id="benchmark",
            monotonic_s=at,
            revision=int(seat == before),
            replaces=None,
        )
