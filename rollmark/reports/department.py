"""Who has stopped coming: each student's attendance across all their courses, worst first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmark.records.courses import Student
from rollmark.records.database import Records
from rollmark.records.days import Days
from rollmark.records.students import all_students
from rollmark.records.tags import Tags, tagged, tags_of
from rollmark.records.terms import list_holidays
from rollmark.records.thresholds import list_thresholds, noted_crossings
from rollmark.records.times import iso_utc, local
from rollmark.reports.crossings import Limits, crossing_times, is_low, sightings
from rollmark.reports.grids import ABSENT, EXCUSED, LATE, NOT_EXPECTED, Grid, current_grids
from rollmark.reports.periods import ALL_DATES, Period, list_time
from rollmark.reports.register import DAY_S, Tally

_NO_TAGS: Tags = {}


class DepartmentRow(NamedTuple):
    student: Student
    courses: list[str]
    tags: Tags
    tally: Tally
    missed_in_a_row: int  # absences since `last_seen`, which excused lectures do not interrupt
    last_seen: float | None  # the start of the last lecture that they attended
    left: bool  # all of these courses
    low_rate: bool  # these two: which thresholds they are over
    long_run: bool
    crossed_on: date | None  # the later of the two, if they are over either
    is_new: bool  # the office has not dealt with that crossing

    @property
    def note(self) -> str:
        words = {"has left": self.left, "stopped coming": self.long_run, "low rate": self.low_rate}
        return ", ".join(word for word, holds in words.items() if holds)

    def as_json(self) -> dict[str, Any]:
        over = {"rate": self.low_rate, "missed_in_a_row": self.long_run}
        return {
            "id": self.student.id,
            "name": self.student.name,
            "rate": self.tally.rate,
            "missed_in_a_row": self.missed_in_a_row,
            "last_seen": None if self.last_seen is None else iso_utc(self.last_seen),
            **self.tally._asdict(),
            "email": self.student.email,
            "courses": self.courses,
            "tags": dict(self.tags),
            "left": self.left,
            "over": [name for name, is_over in over.items() if is_over],
            "crossed_on": self.crossed_on and self.crossed_on.isoformat(),
            "new": self.is_new,
        }


@dataclass(frozen=True, slots=True)
class Department:
    period: Period
    rows: list[DepartmentRow]  # worst first
    not_taken: list[str]  # the ids of the lectures whose attendance was not, the latest first

    @property
    def overall(self) -> Tally:
        return Tally(*map(sum, zip(*(row.tally for row in self.rows), strict=True)))

    @property
    def over(self) -> list[DepartmentRow]:
        """Those who are over a threshold."""
        return [row for row in self.rows if row.crossed_on]

    @property
    def newly_over(self) -> list[DepartmentRow]:
        """The latest to cross first."""
        new = (row for row in self.rows if row.is_new)
        return sorted(new, key=lambda row: row.crossed_on or date.min, reverse=True)


class _Part(NamedTuple):
    """A grid, cut to the period."""

    grid: Grid
    who: NDArray[np.intp]  # each of its students' place among all the site's
    starts: NDArray[np.float64]
    cells: NDArray[np.uint8]


def department_report(
    records: Records, courses: Sequence[str], period: Period, tags: Sequence[str] = ()
) -> Department:
    """Of these courses, and of the students who have all of these tags."""
    grids, times = current_grids(records, courses), period.days.times(records.settings.site.zone)
    students = all_students(records)
    places = {student.id: at for at, student in enumerate(students)}
    parts = []
    for grid in grids:
        who = np.fromiter(map(places.__getitem__, grid.students), np.intp, len(grid.students))
        within = grid.between(*times)
        parts.append(_Part(grid, who, grid.starts[within], grid.cells[within]))

    counts, last_seen, runs = _attendance(parts, len(students))
    taking, left = _enrolments(parts, len(students), period, list_time(records, period))
    listed = np.array([bool(each) for each in taking], bool)
    for tag in tags:
        listed &= _having(records, tag, places)
    attended = counts[:, :EXCUSED].sum(axis=1)
    limits = _limits(records, places)
    low = listed & ~left & is_low(attended, counts[:, ABSENT], limits.rate)
    long = listed & ~left & (runs >= limits.missed_in_a_row)
    crossed = crossing_times(
        [sightings(part.who, part.starts, part.cells, low | long) for part in parts],
        *(limits, low, long, runs),
    )

    counted = attended + counts[:, ABSENT]
    rates = np.divide(attended, counted, out=np.full(len(students), np.inf), where=counted > 0)
    order = np.lexsort((-runs, rates, -runs * long, left))
    order = order[listed[order]]
    days = {at: local(records, at).date() for at in set(crossed.tolist()) if at}
    all_tags, noted, rows = tags_of(records), noted_crossings(records), []
    figures = (counts, runs, last_seen, left, low, long, crossed)
    for at, tally, run, seen, has_left, is_below, is_long, crossed_at in zip(
        order.tolist(), *(each[order].tolist() for each in figures), strict=True
    ):
        student, day = students[at], days.get(crossed_at)
        rows.append(
            DepartmentRow(
                *(student, taking[at], all_tags.get(student.id, _NO_TAGS), Tally(*tally), run),
                *(None if seen == -math.inf else seen, has_left, is_below, is_long, day),
                is_new=day is not None and day > noted.get(student.id, date.min),
            )
        )
    return Department(period, rows, _not_taken(records, grids, period.days))


def lectures_not_taken(records: Records, courses: Sequence[str], period: Period) -> list[str]:
    """Their ids, the latest first."""
    return _not_taken(records, current_grids(records, courses), period.days)


def _attendance(
    parts: list[_Part], size: int
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
    """For each student: their tally, when they were last seen, and their absences since."""
    counts, last_seen = np.zeros((size, ABSENT + 1), np.int64), np.full(size, -np.inf)
    codes = np.arange(ABSENT + 1, dtype=np.uint8)[:, None, None]
    for _, who, starts, cells in parts:
        counts[who] += (cells == codes).sum(axis=1, dtype=np.int32).T
        seen = np.where(cells <= LATE, starts[:, None], -np.inf).max(axis=0, initial=-np.inf)
        last_seen[who] = np.maximum(last_seen[who], seen)
    runs = np.zeros(size, np.int64)
    for _, who, starts, cells in parts:
        runs[who] += ((cells == ABSENT) & (starts[:, None] > last_seen[who])).sum(axis=0)
    return counts, last_seen, runs


def _enrolments(
    parts: list[_Part], size: int, period: Period, list_at: float
) -> tuple[list[list[str]], NDArray[np.bool_]]:
    """For each student: their courses in the period, and whether they had left them all."""
    taking: list[list[str]] = [[] for _ in range(size)]
    left = np.ones(size, bool)
    for grid, who, starts, cells in parts:
        # A course that is no longer taught still has its last list.
        members = grid.members_at(list_at)[: None if len(starts) or period == ALL_DATES else 0]
        left[who[members]] = False
        takes = (cells != NOT_EXPECTED).any(axis=0)
        takes[members] = True
        for at in who[takes].tolist():
            taking[at].append(grid.course)
    return taking, left


def _having(records: Records, tag: str, places: dict[str, int]) -> NDArray[np.bool_]:
    having = np.zeros(len(places), bool)
    having[[places[id_] for id_ in tagged(records, tag) if id_ in places]] = True
    return having


def _limits(records: Records, places: dict[str, int]) -> Limits:
    """Of the thresholds that are for a student, the strictest."""
    rate, run = np.zeros(len(places)), np.full(len(places), np.inf)
    for threshold in list_thresholds(records):
        whose = _having(records, threshold.tag, places) if threshold.tag else slice(None)
        rate[whose] = np.maximum(rate[whose], threshold.rate or 0)
        run[whose] = np.minimum(run[whose], threshold.missed_in_a_row or np.inf)
    return Limits(rate, run)


def _not_taken(records: Records, grids: list[Grid], days: Days) -> list[str]:
    """Not those on a holiday, nor those whose attendance has been erased as too old."""
    zone, kept_days = records.settings.site.zone, records.settings.privacy.attendance_days
    since, until = days.times(zone)
    since = max(since, records.now() - kept_days * DAY_S) if kept_days else since
    breaks = [each.days.times(zone) for each in list_holidays(records)]
    found = [
        (at, id_)
        for grid in grids
        for id_, at in grid.not_taken
        if since <= at < until and not any(first <= at < end for first, end in breaks)
    ]
    return [id_ for _, id_ in sorted(found, reverse=True)]
