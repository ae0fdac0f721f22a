"""Who was where: one lecture's roster and a course's register, with absence derived."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rollmark.records.courses import Course, Student, get_course, get_student
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, get_lecture, list_lectures
from rollmark.records.marks import COUNTING, PRECEDENCE, Mark, Status, current_marks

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


def tally(statuses: Iterable[Standing]) -> Tally:
    counts = Counter(statuses)
    return Tally(counts["present"], counts["late"], counts["excused"], counts["absent"])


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
    marked: defaultdict[str, dict[str, Status]] = defaultdict(dict)
    for student, lecture, status in records.rows(
        f"""SELECT m.student, l.counts_as, m.status FROM {COUNTING}
        WHERE l.course = ? ORDER BY {PRECEDENCE}""",
        [course],
    ):
        marked[student][lecture] = status
    now = records.now()
    held = [index for index, lecture in enumerate(lectures) if not lecture.cancelled]
    rows = []
    for student, member in _members(records, course, marked).items():
        marks = marked.get(student, {})
        statuses = [marks.get(lecture.id) or member.unmarked(lecture, now) for lecture in lectures]
        counts = tally([statuses[index] for index in held])
        left = not member.belongs("", math.inf, math.inf)
        if marks or counts.absent or not left:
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
    for student, name, email, joined_at, left_at in records.rows(
        """SELECT s.id, s.name, s.email, m.joined_at, m.left_at
        FROM memberships m JOIN students s ON s.id = m.student
        WHERE m.course = ? ORDER BY m.rowid""",
        [course],
    ):
        member = members.setdefault(student, _Member(Student(student, name, email)))
        member.spells.append((joined_at, math.inf if left_at is None else left_at))
    for student in marked:
        if student not in members:
            members[student] = _Member(get_student(records, student))
    sql = "SELECT student, group_name FROM group_members WHERE course = ? ORDER BY 1, 2"
    for student, group in records.rows(sql, [course]):
        if student in members:
            members[student].groups.append(group)
    sql = "SELECT student, at, group_name, joined FROM group_changes WHERE course = ? ORDER BY n"
    for student, at, group, joined in records.rows(sql, [course]):
        if student in members:
            members[student].group_changes.append((at, group, bool(joined)))
    return members
