"""Actions that show how students are enrolled."""

from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import (
    manageable,
    may_export_student,
    own_course,
    own_courses,
    own_lecture,
    own_student,
)
from rollmark.enrollment.readiness import Readiness, readiness, readiness_of
from rollmark.enrollment.seen import enrolment_fields
from rollmark.records.checks import course_check
from rollmark.records.consents import ConsentRecord, Purpose, consents_of
from rollmark.records.courses import Course, Student
from rollmark.records.students import courses_ever, groups_by_student
from rollmark.settings.door import Mode
from rollmark.teaching.courses import course_students


@dataclass(frozen=True, slots=True)
class ClassMember:
    student: Student
    groups: list[str]
    ready: Readiness


@dataclass(frozen=True, slots=True)
class StudentStatus:
    student: Student
    courses: list[Course]  # those of the actor's that they are or were in
    consents: dict[Purpose, ConsentRecord]
    ready: Readiness
    may_manage: bool
    may_export: bool
    seen: dict[str, str]  # for the page's forms to send back


def class_members(actor: Actor, course: str, group: str = "") -> list[ClassMember]:
    """In the order of the course's list."""
    students = course_students(actor, course, group)
    records, course = actor.records, own_course(actor, course).id
    ready = readiness(records, [each.id for each in students], course_check(records, course).mode)
    groups = groups_by_student(records, course)
    return [ClassMember(s, groups.get(s.id, []), ready[s.id]) for s in students]


def without_a_way(actor: Actor, course: str, mode: Mode, lecture: str | None = None) -> int:
    """How many of the course, or of that lecture's class, could not pass a check in that mode."""
    students = course_students(actor, course, own_lecture(actor, lecture).group if lecture else "")
    ready = readiness(actor.records, [student.id for student in students], mode)
    return sum(not each.way for each in ready.values())


def anyone_can_check_in(actor: Actor) -> bool:
    """Of the actor's own students."""
    members = (each for c in own_courses(actor) for each in class_members(actor, c.id))
    return any(member.ready.way for member in members)


def next_to_enrol(actor: Actor, course: str, after: str) -> Student | None:
    """The next on the list with no way in, going round to its start."""
    members = class_members(actor, course)
    start = next((n + 1 for n, each in enumerate(members) if each.student.id == after), 0)
    waiting = (each.student for each in members[start:] + members[:start] if not each.ready.way)
    return next((student for student in waiting if student.id != after), None)


def student_status(actor: Actor, student: str) -> StudentStatus:
    records, found = actor.records, own_student(actor, student)
    # Read first: should a change come before the rest is read, the page's forms are refused.
    seen, theirs = enrolment_fields(records, student), courses_ever(records, student)
    return StudentStatus(
        found,
        [course for course in own_courses(actor) if course.id in theirs],
        consents_of(records, student),
        readiness_of(records, student),
        bool(manageable(actor, [student])),
        may_export_student(actor, student),
        seen,
    )
