"""Who may do what. An administrator may do everything.

The office reads every course and student, records leave, and alone with administrators sees tags
and the reasons for leave. It changes no course, mark or account, and never reaches biometric data.

A lecturer reaches their own courses, and the students who are in them now. What lies beyond is
"not found", so that an error does not tell whether it exists.
"""

from collections.abc import Collection

from rollmark.accounts.actor import Actor
from rollmark.errors import ForbiddenError, NotFoundError
from rollmark.records.accounts import given_courses, save_given_courses, taught_students, was_given
from rollmark.records.courses import (
    Course,
    Student,
    ensure_course,
    find_course,
    get_course,
    get_student,
    list_courses,
)
from rollmark.records.entries import lecture_entries
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.students import all_students, courses_ever


def require_administrator(actor: Actor) -> None:
    if not actor.is_administrator:
        raise ForbiddenError("Only an administrator can do this.")


def require_office(actor: Actor) -> None:
    """For what spans all courses. Mark a route that changes something `open_to_office` too."""
    if not actor.is_office:
        raise ForbiddenError("Only the office or an administrator can do this.")


def require_teaching(actor: Actor) -> None:
    if not actor.teaches:
        raise ForbiddenError(
            "An office account reads attendance and records leave. "
            "This takes the course's lecturer or an administrator."
        )


def may_see_course(actor: Actor, course: str) -> bool:
    return actor.is_office or was_given(actor.records, actor.name, course)


def own_courses(actor: Actor) -> list[Course]:
    if actor.is_office:
        return list_courses(actor.records)
    return given_courses(actor.records, actor.name)


def own_course(actor: Actor, course: str) -> Course:
    """Its code may be typed in any case, so use the `id` of what is returned."""
    found = find_course(actor.records, course)
    if not may_see_course(actor, found.id if found else course):
        raise NotFoundError(f"You have no course {course}. An administrator can give it to you.")
    return found or get_course(actor.records, course)


def own_or_new_course(actor: Actor, course: str) -> Course | None:
    """For an import, which may create its course. None if there is no such course yet."""
    return own_course(actor, course) if find_course(actor.records, course) else None


def claim_course(actor: Actor, course: str) -> Course:
    """The actor's course. One that does not exist is created, and given to a lecturer."""
    require_teaching(actor)
    records = actor.records
    with records.writing():
        if own_or_new_course(actor, course) is None:
            ensure_course(records, course)
            if not actor.is_administrator:
                theirs = [each.id for each in own_courses(actor)]
                save_given_courses(records, actor.name, [*theirs, course])
            actor.audit("created a course", course)
        return get_course(records, course)


def own_lecture(actor: Actor, lecture: str) -> Lecture:
    found = get_lecture(actor.records, lecture)
    if not may_see_course(actor, found.course):
        raise NotFoundError(f"There is no lecture {lecture}.")
    return found


def may_see_lecture(actor: Actor, lecture: str) -> bool:
    entries = lecture_entries(actor.records, lecture)
    return bool(entries) and may_see_course(actor, entries[0].course)


def may_see_student(actor: Actor, student: str) -> bool:
    return actor.is_office or bool(taught_students(actor.records, actor.name, [student]))


def own_students(actor: Actor) -> list[Student]:
    """In name order."""
    everyone = all_students(actor.records)
    if actor.is_office:
        return everyone
    taught = taught_students(actor.records, actor.name, None)
    return [student for student in everyone if student.id in taught]


def own_student(actor: Actor, student: str) -> Student:
    if not may_see_student(actor, student):
        raise NotFoundError(f"None of your courses has a student {student}.")
    return get_student(actor.records, student)


def course_member(actor: Actor, course: str, student: str) -> Student:
    """One who is or was in the actor's course, for their marks in that course alone."""
    if own_course(actor, course).id not in courses_ever(actor.records, student):
        raise NotFoundError(f"Student {student} has never been in {course}.")
    return get_student(actor.records, student)


def manageable(actor: Actor, students: Collection[str]) -> set[str]:
    """Those whose name, templates, card and PIN the actor may change, as every course sees them.

    A lecturer may for their own students who were never in another course, or with an
    administrator's permission for all their own students.
    """
    if actor.is_administrator:
        return set(students)
    permitted = actor.account is not None and actor.account.manages_shared_students
    taught = taught_students(actor.records, actor.name, students)
    return {student for student, shared in taught.items() if permitted or not shared}


def managed_student(actor: Actor, student: str) -> Student:
    require_teaching(actor)
    found = own_student(actor, student)
    if not manageable(actor, [student]):
        raise ForbiddenError(
            f"{found.name} is in other lecturers' courses too, so this takes an administrator, "
            "or a permission that one can give you under Accounts."
        )
    return found


def may_export_student(actor: Actor, student: str) -> bool:
    """The export holds their marks in every course, so it takes access to all of those."""
    courses = courses_ever(actor.records, student)
    return actor.teaches and all(may_see_course(actor, course) for course in courses)
