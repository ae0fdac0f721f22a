"""Who was where: one lecture's roster and a course's register, with absence derived."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from rollmark.records.courses import Course, Student, get_course, get_student
from rollmark.records.database import Records
from rollmark.records.days import start_of
from rollmark.records.leave import course_leave
from rollmark.records.lectures import Lecture, get_lecture, lectures_between
from rollmark.records.marks import Mark, current_marks, current_statuses
from rollmark.records.students import group_history, groups_by_student, spells
from rollmark.reports.owing import Column, Member, Standing, columns, monday_of
from rollmark.reports.periods import ALL_DATES, Period, list_time

DAY_S = 86_400
_NEAR_S = 9 * DAY_S  # lectures further apart than this do not bear on each other


class RosterRow(NamedTuple):
    student: Student
    status: Standing
    mark: Mark | None  # the one in force, whether or not it counts


class LectureView(NamedTuple):
    column: Column
    rows: list[RosterRow]  # of those who are expected or have a mark, in the list's order
    others: list[Student]  # the rest of today's list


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
    tally: Tally
    left: bool
    below: bool  # still in the course, and under its required share


@dataclass(frozen=True, slots=True)
class Register:
    course: Course
    lectures: list[Lecture]
    rows: list[RegisterRow]
    totals: list[Tally]  # one for each lecture
    columns: list[Column]  # likewise
    period: Period = ALL_DATES

    @property
    def below(self) -> list[RegisterRow]:
        """The lowest rate first."""
        return sorted((row for row in self.rows if row.below), key=lambda row: row.tally.rate or 0)


def rounded(share: float) -> float:
    """As every rate is shown: to a tenth of a per cent, a half going up as in a spreadsheet."""
    return math.floor(share * 1000 + 0.5 + 1e-9) / 1000


def is_below(share: Any, required: Any) -> Any:
    """Whether it is so once it has been `rounded`. They may be numbers or arrays."""
    return share * 1000 + 0.5 + 1e-9 < -((1e-6 - required * 1000) // 1)


def tally(statuses: list[Standing]) -> Tally:
    count = statuses.count
    return Tally(count("present"), count("late"), count("excused"), count("absent"))


def lecture_roster(records: Records, lecture: str) -> list[RosterRow]:
    """Everyone who is expected at it or has a mark for it, in the order of the course's list."""
    return lecture_view(records, lecture).rows


def lecture_view(records: Records, lecture: str) -> LectureView:
    found, zone = get_lecture(records, lecture), records.settings.site.zone
    monday = start_of(monday_of(found.starts_at, zone), zone)
    near = lectures_between(records, found.course, monday - 2 * DAY_S, monday + 9 * DAY_S)
    if not any(each.group for each in near):
        near = []
    near = sorted({each.id: each for each in (*near, found)}.values(), key=_in_time_order)
    members, all_columns = _columns(records, found.course, near)
    column, marks = all_columns[near.index(found)], current_marks(records, found.id)
    view = LectureView(column, [], [])
    for id_, member in members.items():
        if (status := column.standing(id_)) != "not expected":
            view.rows.append(RosterRow(member.student, status, marks.get(id_)))
        elif not member.has_left:
            view.others.append(member.student)
    return view


def term_register(records: Records, course: str, period: Period = ALL_DATES) -> Register:
    """Students by lectures. One who has left stays in it only if they have a history here."""
    found, list_at = get_course(records, course), list_time(records, period)
    since, until = period.days.times(records.settings.site.zone)
    near = lectures_between(records, found.id, since - _NEAR_S, until + _NEAR_S)
    members, all_columns = _columns(records, found.id, near)
    all_columns = [each for each in all_columns if since <= each.lecture.starts_at < until]
    lectures = [each.lecture for each in all_columns]
    with_marks = set[str]().union(*(column.standings for column in all_columns))
    grid = []
    for column in all_columns:
        cells = dict.fromkeys(column.owed, column.unmarked) | column.standings
        grid.append([cells.get(student, "not expected") for student in members])
    rows = []
    for at, (student, member) in enumerate(members.items()):
        statuses = [cells[at] for cells in grid]
        counts, left = tally(statuses), not member.is_in_course(list_at, list_at)
        if student in with_marks or counts.absent or not left:
            short = counts.rate is not None and is_below(counts.rate, found.required_share)
            groups = tuple(member.groups)
            rows.append(
                RegisterRow(member.student, groups, statuses, counts, left, short and not left)
            )
    return Register(found, lectures, rows, [tally(cells) for cells in grid], all_columns, period)


def _in_time_order(lecture: Lecture) -> tuple[float, str]:
    return lecture.starts_at, lecture.id


def _columns(
    records: Records, course: str, lectures: list[Lecture]
) -> tuple[dict[str, Member], list[Column]]:
    marks = [current_statuses(records, lecture.id) for lecture in lectures]
    members = course_members(records, course, set[str]().union(*marks))
    return members, columns(lectures, marks, members, records.now(), records.settings.site.zone)


def course_members(records: Records, course: str, marked: set[str]) -> dict[str, Member]:
    """All who were ever in the course, then any others who have a mark in it."""
    members: dict[str, Member] = {}
    for student, joined_at, left_at in spells(records, course):
        member = members.setdefault(student.id, Member(student))
        member.spells.append((joined_at, math.inf if left_at is None else left_at))
    for id_ in sorted(marked - members.keys()):
        members[id_] = Member(get_student(records, id_))
    for id_, groups in groups_by_student(records, course).items():
        if id_ in members:
            members[id_].groups = groups
    for at, move in group_history(records, course):
        if move.student in members:
            members[move.student].group_changes.append((at, move.group, move.joins))
    for leave in course_leave(records, course):
        if leave.student in members:
            members[leave.student].leave.append(leave.days.times(records.settings.site.zone))
    return members
