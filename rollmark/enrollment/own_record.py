"""A student's own record: every lecture with its status, and each course's rate.

It holds nothing about anybody else, no tag, and no reason for a mark or for leave.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_courses, own_student, require_office
from rollmark.errors import InputError
from rollmark.records.courses import Course, Student, list_courses, list_students
from rollmark.records.database import Records
from rollmark.records.students import courses_ever
from rollmark.records.tags import require_tag, tagged
from rollmark.records.terms import Term, list_terms
from rollmark.reports.periods import ALL_DATES, Asked, Period, period_of
from rollmark.reports.register import Tally, rounded, term_register
from rollmark.reports.timeline import Moment


@dataclass(frozen=True, slots=True)
class CourseRecord:
    course: Course
    lectures: list[Moment]  # in time order
    tally: Tally
    left: bool
    below: bool

    def as_json(self) -> dict[str, Any]:
        rate = None if self.tally.rate is None else rounded(self.tally.rate)
        lectures = [each.as_json() for each in self.lectures]
        return {
            "course": self.course.id,
            **self.tally._asdict(),
            "rate": rate,
            "lectures": lectures,
        }


@dataclass(frozen=True, slots=True)
class OwnRecord:
    student: Student
    period: Period
    terms: list[Term]  # all that the site has
    courses: list[CourseRecord] = field(default_factory=list)


def show_record(actor: Actor, student: str, term: str = "") -> OwnRecord:
    """In the courses that the actor sees. By default for the current term."""
    return show_records(actor, [own_student(actor, student)], term)[0]


def show_records(actor: Actor, students: Sequence[Student], term: str = "") -> list[OwnRecord]:
    return own_records(actor.records, students, own_courses(actor), term)


def own_records(
    records: Records, students: Sequence[Student], courses: Sequence[Course], term: str
) -> list[OwnRecord]:
    """They come from the register itself, so a student sees what their lecturer does."""
    period, terms = period_of(records, Asked(term)), list_terms(records)
    found = {student.id: OwnRecord(student, period, terms) for student in students}
    theirs = set[str]().union(*(courses_ever(records, student) for student in found))
    for course in (each for each in courses if each.id in theirs):
        register = term_register(records, course.id, period)
        if not (register.lectures or period == ALL_DATES):
            continue
        for row in (each for each in register.rows if each.student.id in found):
            moments = map(Moment, register.lectures, row.statuses)
            lectures = [each for each in moments if each.status != "not expected"]
            record = CourseRecord(course, lectures, row.tally, row.left, row.below)
            found[row.student.id].courses.append(record)
    return list(found.values())


def whole_record(records: Records, student: Student, term: str) -> OwnRecord:
    return own_records(records, [student], list_courses(records), term)[0]


def chosen_students(
    actor: Actor, ids: Collection[str] = (), course: str = "", tag: str = ""
) -> list[Student]:
    """Those named, or else all now in the actor's courses; only a course's or a tag's if given."""
    records = actor.records
    courses = [own_course(actor, course)] if course else [] if ids else own_courses(actor)
    listed = {each.id: each for one in courses for each in list_students(records, one.id)}
    named = [own_student(actor, student) for student in dict.fromkeys(ids)]
    found = [each for each in named if each.id in listed or not course] if ids else listed.values()
    if tag:
        require_office(actor)
        require_tag(records, tag)
        with_tag = tagged(records, tag)
        found = [each for each in found if each.id in with_tag]
    if not found:
        raise InputError("No student fits that choice.")
    return sorted(found, key=lambda each: (each.name.casefold(), each.id))
