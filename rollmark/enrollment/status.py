"""Actions that show how students are enrolled."""

from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import (
    manageable,
    may_export_student,
    own_course,
    own_courses,
    own_student,
)
from rollmark.records.consents import ConsentRecord, Purpose, consents_of
from rollmark.records.courses import Course, Student, list_students
from rollmark.records.students import courses_ever, groups_by_student
from rollmark.records.templates import Kind, enrolled_kinds
from rollmark.records.ways_in import WayIn, way_in, without_biometrics


@dataclass(frozen=True, slots=True)
class ClassMember:
    student: Student
    groups: list[str]
    kinds: set[Kind]  # of their templates
    without_biometrics: bool

    @property
    def has_way_in(self) -> bool:
        return self.without_biometrics or bool(self.kinds & {"face", "signature"})


@dataclass(frozen=True, slots=True)
class StudentStatus:
    student: Student
    courses: list[Course]  # those of the actor's that they are or were in
    consents: dict[Purpose, ConsentRecord]
    kinds: set[Kind]
    way_in: WayIn
    may_manage: bool
    may_export: bool


def class_members(actor: Actor, course: str) -> list[ClassMember]:
    """In the order of the course's list."""
    records, course = actor.records, own_course(actor, course).id
    students = list_students(records, course)
    kinds = enrolled_kinds(records, (student.id for student in students))
    groups, pins = groups_by_student(records, course), without_biometrics(records)
    return [ClassMember(s, groups.get(s.id, []), kinds[s.id], s.id in pins) for s in students]


def next_to_enrol(actor: Actor, course: str, after: str) -> Student | None:
    """The next on the list with no way in, going round to its start."""
    members = class_members(actor, course)
    start = next((n + 1 for n, each in enumerate(members) if each.student.id == after), 0)
    waiting = (each.student for each in members[start:] + members[:start] if not each.has_way_in)
    return next((student for student in waiting if student.id != after), None)


def student_status(actor: Actor, student: str) -> StudentStatus:
    records, found = actor.records, own_student(actor, student)
    theirs = courses_ever(records, student)
    return StudentStatus(
        found,
        [course for course in own_courses(actor) if course.id in theirs],
        consents_of(records, student),
        enrolled_kinds(records, [student])[student],
        way_in(records, student),
        bool(manageable(actor, [student])),
        may_export_student(actor, student),
    )
