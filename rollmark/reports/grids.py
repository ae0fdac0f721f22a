"""Every course's register as an array, worked out by the register's own rule and then kept.

A report across courses reads these, and works out again only the courses that have changed.
"""

import json
import math
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self, get_args

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import StorageError
from rollmark.records.courses import list_courses
from rollmark.records.database import Records
from rollmark.records.grids import (
    StatusReader,
    StoredGrid,
    claim_grids,
    count_unseen_marks,
    courses_with_grids,
    store_grids,
    stored_grids,
)
from rollmark.records.lectures import list_lectures
from rollmark.records.marks import Status
from rollmark.reports.owing import Column, Standing, columns
from rollmark.reports.register import course_members

# A cell's code. The first four are in the order of a `Tally`.
PRESENT, LATE, EXCUSED, ABSENT, UNCOUNTED, NOT_EXPECTED = range(6)
_UNMARKED = 255
_CODES: dict[Standing | None, int] = {
    **dict.fromkeys(("counted elsewhere", "not yet", "not taken", "cancelled"), UNCOUNTED),
    **{status: code for code, status in enumerate(get_args(Status))},
    None: _UNMARKED,
}
LEFT_TO_THE_PAGE = 20  # so many courses take a fifth of a second to work out
_MOST_UNSEEN_MARKS = 2000  # a millisecond's reading

_RELEASE = version("rollmark")  # another may have another rule
_working = threading.Lock()  # so that a page waits for the work under way, and does not repeat it


@dataclass(frozen=True, slots=True)
class Grid:
    course: str
    students: list[str]
    spells: NDArray[np.float64]  # (spells, 3): the student's place in the list, joined and left
    starts: NDArray[np.float64]  # (lectures,), in order
    cells: NDArray[np.uint8]  # (lectures, students)
    not_taken: list[tuple[str, float]]  # the id and start of each that somebody owed

    @classmethod
    def of(cls, course: str, stored: StoredGrid) -> Self:
        students, starts = json.loads(stored.students), np.frombuffer(stored.starts)
        cells = np.frombuffer(stored.cells, np.uint8).reshape(len(starts), len(students))
        spells = np.frombuffer(stored.spells).reshape(-1, 3)
        return cls(course, students, spells, starts, cells, json.loads(stored.not_taken))

    def between(self, since: float, until: float) -> slice:
        """The lectures that start from one time until before another."""
        return slice(*self.starts.searchsorted([since, until]))

    def members_at(self, at: float) -> NDArray[np.intp]:
        """Their places in the list."""
        place, joined_at, left_at = self.spells.T
        return np.asarray(place[(joined_at <= at) & (at <= left_at)], np.intp)


def current_grids(records: Records, courses: Collection[str]) -> list[Grid]:
    with _working:
        found = stored_grids(records, _edition(records), courses)
        found |= _work_out(records, [course for course in courses if course not in found])
    return [Grid.of(course, found[course]) for course in courses]


def catch_up(records: Records) -> bool:
    """Works out some grids ahead of the next report, if many are due. Returns whether it did."""
    with _working:
        known = courses_with_grids(records, _edition(records))
        due = [course.id for course in list_courses(records) if course.id not in known]
        if many := len(due) > LEFT_TO_THE_PAGE:
            _work_out(records, due[:LEFT_TO_THE_PAGE])
        elif count_unseen_marks(records) > _MOST_UNSEEN_MARKS:
            claim_grids(records, [])
    return many


def _edition(records: Records) -> str:
    return f"{_RELEASE} {records.settings.site.zone}"


def _work_out(records: Records, courses: list[str]) -> dict[str, StoredGrid]:
    if not courses:
        return {}
    claim = None
    with suppress(StorageError):  # on a full or read-only disk the report is only slower
        claim = claim_grids(records, courses)
    reader = StatusReader(records)
    made = {course: _grid(records, reader, course) for course in courses}
    if claim:
        with suppress(StorageError):
            store_grids(records, claim, made)
    return made


def _grid(records: Records, reader: StatusReader, course: str) -> StoredGrid:
    lectures, statuses, now = list_lectures(records, course), reader.read(course), records.now()
    marks = [statuses[lecture.id] for lecture in lectures]
    members = course_members(records, course, set[str]().union(*marks))
    found = columns(lectures, marks, members, now, records.settings.site.zone)
    spells = [(at, *spell) for at, each in enumerate(members.values()) for spell in each.spells]
    not_taken = [each.lecture for each in found if each.unmarked == "not taken" and each.owed]
    return StoredGrid(
        _edition(records),
        max((each.ends_at for each in lectures if each.ends_at <= now), default=-math.inf),
        min((each.ends_at for each in lectures if each.ends_at > now), default=math.inf),
        json.dumps(list(members)),
        np.array(spells, np.float64).tobytes(),
        np.array([each.starts_at for each in lectures], np.float64).tobytes(),
        _cells(found, list(members)).tobytes(),
        json.dumps([(each.id, each.starts_at) for each in not_taken]),
    )


def _cells(found: list[Column], students: list[str]) -> NDArray[np.uint8]:
    """`Column.standing` for every lecture and student."""

    def rows() -> Iterator[tuple[bytes, bytes]]:
        owing: dict[frozenset[str], bytes] = {}  # most lectures have the same class
        for column in found:
            if column.owed not in owing:
                owing[column.owed] = bytes(map(column.owed.__contains__, students))
            marked = bytes(map(_CODES.__getitem__, map(column.standings.get, students)))
            codes = bytes([NOT_EXPECTED, _CODES[column.unmarked]]).ljust(256)
            yield marked, owing[column.owed].translate(codes)

    both = np.frombuffer(b"".join(map(b"".join, rows())), np.uint8)
    marked, otherwise = both.reshape(len(found), 2, len(students)).swapaxes(0, 1)
    return np.where(marked == _UNMARKED, otherwise, marked)
