"""Who was where: one lecture's roster and a course's register, with absence derived."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal, NamedTuple

from rollmark.records.courses import Course, Student, get_course, get_student
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, get_lecture, list_lectures
from rollmark.records.marks import (
    Mark,
    Status,
    current_marks,
    current_statuses,
)
from rollmark.records.students import group_history, groups_by_student, spells

Standing = Status | Literal["not yet", "not taken", "cancelled", "not expected"]


class RosterRow(NamedTuple):
    student: Student
    status: Standing
    mark: Mark | None


class Tally(NamedTuple):
    present: int = 0
    late: int = 0
    excused: int = 0
    absent: int = 0

    @property
    def attended(self) -> int:
        return self.present + self.late

    @property
    def counted(self) -> int:
        """An excused lecture counts neither for nor against."""
        return self.attended + self.absent

    @property
    def rate(self) -> float | None:
        return self.attended / self.counted if self.counted else None


@dataclass(frozen=True, slots=True)
class RegisterRow:
    student: Student
    groups: tuple[str, ...]
    statuses: list[Standing]  # one for each lecture
    tally: Tally  # cancelled lectures left out
    left: bool
    below: bool  # still in the course, and under its required share


@dataclass(frozen=True, slots=True)
class Register:
    course: Course
    lectures: list[Lecture]
    rows: list[RegisterRow]
    totals: list[Tally]  # one for each lecture

    @property
    def below(self) -> list[RegisterRow]:
        """The lowest rate first."""
        return sorted((row for row in self.rows if row.below), key=lambda row: row.tally.rate or 0)


@dataclass(slots=True)
class _Member:
    student: Student
    spells: list[tuple[float, float]] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    # Oldest first: when, the group, and whether they joined it.
    group_changes: list[tuple[float, str, bool]] = field(default_factory=list)

    def belongs(self, group: str, since: float, until: float) -> bool:
        """Whether they were in the course for all of that time, and in the group at its start."""
        for joined_at, left_at in self.spells:
            if joined_at <= since and until <= left_at:
                break
        else:
            return False
        if not group:
            return True
        for at, changed, joined in self.group_changes:
            if changed == group and at > since:
                return not joined
        return group in self.groups

    def unmarked(self, lecture: Lecture, now: float) -> Standing:
        over = lecture.ends_at <= now
        # Until it is over, whoever is on today's list may still come.
        since, until = (lecture.starts_at, lecture.ends_at) if over else (math.inf, math.inf)
        if not self.belongs(lecture.group, since, until):
            return "not expected"
        if lecture.cancelled:
            return "cancelled"
        if not over:
            return "not yet"
        return "absent" if lecture.taken else "not taken"


def tally(statuses: list[Standing]) -> Tally:
    count = statuses.count
    return Tally(count("present"), count("late"), count("excused"), count("absent"))


def lecture_roster(records: Records, lecture: str) -> list[RosterRow]:
    """Everyone who is expected at it or has a mark for it, in the order of the course's list."""
    found = get_lecture(records, lecture)
    marks = current_marks(records, found.id)
    now = records.now()
    rows = []
    for student, member in _members(records, found.course, marks).items():
        mark = marks.get(student)
        status = mark.status if mark and mark.status != "void" else member.unmarked(found, now)
        if status != "not expected":
            rows.append(RosterRow(member.student, status, mark))
    return rows


def term_register(records: Records, course: str) -> Register:
    """Students by lectures. One who has left stays in it only if they have a history here."""
    found = get_course(records, course)
    lectures = list_lectures(records, course)
    marked = [current_statuses(records, lecture.id) for lecture in lectures]
    with_marks = {student: None for statuses in marked for student in statuses}
    now = records.now()
    held = [not lecture.cancelled for lecture in lectures]
    rows = []
    for student, member in _members(records, course, with_marks).items():
        statuses = [
            marks.get(student) or member.unmarked(lecture, now)
            for lecture, marks in zip(lectures, marked, strict=True)
        ]
        counts = tally(list(compress(statuses, held)))
        left = not member.belongs("", math.inf, math.inf)
        if student in with_marks or counts.absent or not left:
            below = not left and counts.rate is not None and counts.rate < found.required_share
            groups = tuple(member.groups)
            rows.append(RegisterRow(member.student, groups, statuses, counts, left, below))
    totals = [
        Tally() if lecture.cancelled else tally([row.statuses[index] for row in rows])
        for index, lecture in enumerate(lectures)
    ]
    return Register(found, lectures, rows, totals)


def _members(records: Records, course: str, marked: Iterable[str]) -> dict[str, _Member]:
    """All who were ever in the course, then any others who have a mark in it."""
    members: dict[str, _Member] = {}
    for student, joined_at, left_at in spells(records, course):
        member = members.setdefault(student.id, _Member(student))
        member.spells.append((joined_at, math.inf if left_at is None else left_at))
    for id_ in marked:
        if id_ not in members:
            members[id_] = _Member(get_student(records, id_))
    for id_, groups in groups_by_student(records, course).items():
        if id_ in members:
            members[id_].groups = groups
    for at, move in group_history(records, course):
        if move.student in members:
            members[move.student].group_changes.append((at, move.group, move.joins))
    return members
