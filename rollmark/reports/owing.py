"""What each student owes, and what each lecture counts as for them: the one rule of the register.

It works on a lecture's whole class at once. Only visitors, and students with two lectures at one
time, are looked at one by one. The central view `attendance` is the same rule, and the tests hold
the two equal.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from typing import Literal

from rollmark.records.courses import Student
from rollmark.records.lectures import Lecture
from rollmark.records.marks import ATTENDED, Status

Standing = (
    Status | Literal["counted elsewhere", "not yet", "not taken", "cancelled", "not expected"]
)

_COUNTS_FIRST: dict[Standing, int] = {"present": 0, "late": 1, "excused": 2, "absent": 3}
_MADE_UP_FIRST: dict[Standing, int] = {"absent": 0, "not yet": 1, "not taken": 2, "excused": 3}
_LABEL = re.compile(r"[ ._-]*([0-9]+[a-z]?|(^|[ ._-])[^ ._-])$")


@dataclass(slots=True)
class Member:
    student: Student
    spells: list[tuple[float, float]] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)  # today's
    # Oldest first: when, the group, and whether they joined it.
    group_changes: list[tuple[float, str, bool]] = field(default_factory=list)
    leave: list[tuple[float, float]] = field(default_factory=list)  # from, and until before

    @property
    def has_left(self) -> bool:
        return not self.is_in_course(math.inf, math.inf)

    def is_in_course(self, since: float, until: float) -> bool:
        return any(joined_at <= since and until <= left_at for joined_at, left_at in self.spells)

    def is_in_group(self, group: str, at: float) -> bool:
        for changed_at, changed, joined in self.group_changes:
            if changed == group and changed_at > at:
                return not joined
        return not group or group in self.groups


@dataclass(slots=True)
class Column:
    """One lecture of the register. Its absentees are `owed` less `standings`."""

    lecture: Lecture
    span: tuple[float, float]  # during which a student must be in the course to owe it
    owed: frozenset[str]
    unmarked: Standing  # of those who owe it and are not in `standings`
    standings: dict[str, Standing]
    counted_at: dict[str, Lecture] = field(default_factory=dict)  # for "counted elsewhere"
    stands_in_for: dict[str, Lecture] = field(default_factory=dict)  # for visitors

    def standing(self, student: str) -> Standing:
        otherwise = self.unmarked if student in self.owed else "not expected"
        return self.standings.get(student, otherwise)

    def is_visited_by(self, student: str) -> bool:
        came = self.standings.get(student) in ATTENDED
        return came and bool(self.lecture.group) and student not in self.owed

    def count_at(self, other: "Column", student: str) -> None:
        self.standings[student] = "counted elsewhere"
        self.counted_at[student] = other.lecture


def columns(
    lectures: Sequence[Lecture],
    marks: Iterable[Mapping[str, Status]],
    members: Mapping[str, Member],
    now: float,
    zone: tzinfo,
) -> list[Column]:
    """From a course's lectures in time order, and the statuses in force at each.

    A column is right if the lectures of its week, and of a day either side, are among them.
    """
    found = list(_by_marks(lectures, marks, members, now))
    if any(lecture.group for lecture in lectures):
        _count_overlaps_once([each for each in found if not each.lecture.cancelled])
        weeks = defaultdict(list)
        for column in found:
            weeks[monday_of(column.lecture.starts_at, zone)].append(column)
        for week in weeks.values():
            _let_visits_stand_in(week, members)
    return found


def monday_of(at: float, zone: tzinfo) -> date:
    day = datetime.fromtimestamp(at, zone).date()
    return day - timedelta(days=day.weekday())


def _by_marks(
    lectures: Sequence[Lecture],
    marks: Iterable[Mapping[str, Status]],
    members: Mapping[str, Member],
    now: float,
) -> Iterator[Column]:
    steady: defaultdict[str, set[str]] = defaultdict(set)  # by group, those who never moved
    moved = {}
    for id_, member in members.items():
        if member.spells == [(0, math.inf)] and not member.group_changes:
            for group in ("", *member.groups):
                steady[group].add(id_)
        else:
            moved[id_] = member
    classes = {group: frozenset(students) for group, students in steady.items()}
    leave = [(id_, *times) for id_, member in members.items() for times in member.leave]
    for lecture, marked in zip(lectures, marks, strict=True):
        over = lecture.ends_at <= now
        # Until it is over, whoever is on today's list may still come.
        span = (lecture.starts_at, lecture.ends_at) if over else (math.inf, math.inf)
        owed = classes.get(lecture.group, frozenset())
        if moved:
            owed |= {
                id_
                for id_, member in moved.items()
                if member.is_in_course(*span) and member.is_in_group(lecture.group, span[0])
            }
        if lecture.cancelled:
            yield Column(lecture, span, owed, "cancelled", dict.fromkeys(marked, "cancelled"))
        else:
            unmarked: Standing = "absent" if lecture.taken else "not taken"
            column = Column(lecture, span, owed, unmarked if over else "not yet", dict(marked))
            for id_, since, until in leave:
                on_leave = since <= lecture.starts_at < until
                if on_leave and column.standing(id_) not in (*ATTENDED, "not expected"):
                    column.standings[id_] = "excused"
            yield column


def _overlap(one: Column, other: Column) -> bool:
    a, b = one.lecture, other.lecture
    return a.starts_at < b.ends_at and b.starts_at < a.ends_at


def _count_overlaps_once(held: list[Column]) -> None:
    """Of a student's lectures at one time, only the one that is best for them counts."""
    better: defaultdict[tuple[int, str], list[tuple[int, int]]] = defaultdict(list)
    for first, one in enumerate(held):
        for second in range(first + 1, len(held)):
            other = held[second]
            if other.lecture.starts_at >= one.lecture.ends_at:
                break
            if other.lecture.group == one.lecture.group or not _overlap(one, other):
                continue
            for student in one.owed.union(one.standings) & other.owed.union(other.standings):
                if not (one.is_visited_by(student) or other.is_visited_by(student)):
                    best, worst = sorted(
                        (_COUNTS_FIRST.get(held[at].standing(student), 4), at)
                        for at in (first, second)
                    )
                    if worst[0] < 4 or best[0] < 2:
                        better[worst[1], student].append(best)
    for (at, student), others in better.items():
        held[at].count_at(held[min(others)[1]], student)


def _let_visits_stand_in(week: list[Column], members: Mapping[str, Member]) -> None:
    """Each visit makes up for one matching lecture. With none left to make up, it is spare."""
    changed = {id_ for id_, member in members.items() if member.group_changes}
    for visit in (column for column in week if column.lecture.group):
        # Whoever has changed group that week may owe both groups' turns at one lab.
        for student in (visit.standings.keys() - visit.owed) | (visit.standings.keys() & changed):
            if visit.standings[student] not in ATTENDED:
                continue
            matching = _matching(visit, week, members[student])
            missed = [each for each in matching if each.standing(student) in _MADE_UP_FIRST]
            if missed:
                own = min(
                    missed,
                    key=lambda c: (_MADE_UP_FIRST[c.standing(student)], not _overlap(c, visit)),
                )
                own.count_at(visit, student)
                visit.stands_in_for[student] = own.lecture
            elif matching and student not in visit.owed:
                visit.count_at(matching[0], student)


def _matching(visit: Column, week: list[Column], member: Member) -> list[Column]:
    """The student's own lectures that the visit could stand in for, in time order."""
    student, visited = member.student.id, visit.lecture
    owed = [
        each
        for each in week
        if student in each.owed and not member.is_in_group(visited.group, each.span[0])
    ]
    alike = [each for each in owed if each.lecture.group not in ("", visited.group)]
    if _stem(visited.group) in map(_stem, member.groups):  # Lab A is no Tutorial 2
        alike = [each for each in alike if _stem(each.lecture.group) == _stem(visited.group)]
    spellings: tuple[Callable[[str], str], ...] = (_stem, str.lower)
    for spelt in spellings:  # a group may have both labs and tutorials
        alike = [c for c in alike if spelt(c.lecture.title) == spelt(visited.title)] or alike
    ids = {each.lecture.id for each in alike}
    return [
        each
        for each in owed
        if (each.lecture.id in ids or _overlap(each, visit)) and not each.lecture.cancelled
    ]


def _stem(name: str) -> str:
    """Without its last number or letter: "lab" for both Lab A and Lab 12."""
    return _LABEL.sub("", name.lower())
