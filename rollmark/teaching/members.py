"""Actions that date a student's joining or leaving, on today or on an earlier day."""

import math
from collections.abc import Collection
from datetime import date

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, require_as_seen
from rollmark.accounts.permissions import (
    course_member,
    may_see_course,
    own_course,
    own_student,
    require_office,
)
from rollmark.errors import InputError
from rollmark.records.days import Days, start_of, today
from rollmark.records.spells import set_joined, set_left, student_spells
from rollmark.records.terms import list_terms
from rollmark.records.times import local


def course_spells(actor: Actor, student: str) -> dict[str, tuple[float, float]]:
    """Their latest in each course that the actor sees. 0 and infinity stand for no date."""
    spells = student_spells(actor.records, own_student(actor, student).id)
    return {course: each[-1] for course, each in spells.items() if may_see_course(actor, course)}


def spells_seen(actor: Actor, student: str, courses: Collection[str] | None = None) -> Seen:
    """Their dates as a page shows them, by default in every course that the actor sees."""

    def day(at: float, otherwise: str) -> str:
        return f"{local(actor.records, at):%Y-%m-%d}" if 0 < at < math.inf else otherwise

    return {
        f"time in {course}": f"from {day(joined_at, 'the start')} until {day(left_at, 'the end')}"
        for course, spells in student_spells(actor.records, student).items()
        if may_see_course(actor, course) and (courses is None or course in courses)
        for joined_at, left_at in spells[-1:]
    }


def join_course(
    actor: Actor, student: str, course: str, day: date, seen: Seen = NOTHING_SEEN
) -> str:
    """They owe its lectures from that day on. Returns the course's code.

    A lecturer may only correct the day of a student who is or was in their course.
    """
    records, at = actor.records, _start(actor, day)
    with records.writing():
        course = own_course(actor, course).id
        found = (
            own_student(actor, student)
            if actor.is_office
            else course_member(actor, course, student)
        )
        require_as_seen(seen, spells_seen(actor, found.id, [course]))
        begun = [each.days.first for each in list_terms(records) if each.days.first <= day]
        settled_at = start_of(begun[-1], records.settings.site.zone) if begun else -math.inf
        set_joined(records, course, found.id, at, settled_at)
        actor.audit("dated a student's joining", student=found.id, detail=f"{course}, {day}")
    return course


def leave_courses(
    actor: Actor, student: str, course: str | None, day: date, seen: Seen = NOTHING_SEEN
) -> list[str]:
    """They owe nothing from that day on, in that course or in all. Returns the courses' codes."""
    records, at = actor.records, _start(actor, day)
    with records.writing():
        if course:
            found, courses = course_member(actor, course, student), [own_course(actor, course).id]
        else:
            require_office(actor)
            found = own_student(actor, student)
            courses = [
                c for c, (_, left_at) in course_spells(actor, student).items() if left_at >= at
            ]
            if not courses:
                raise InputError(f"{found.name} had left every course before {day}.")
        require_as_seen(seen, spells_seen(actor, found.id, courses))
        for each in courses:
            set_left(records, each, found.id, at)
        detail = f"{', '.join(courses)}, {day}"
        actor.audit("dated a student's leaving", student=found.id, detail=detail)
    return courses


def _start(actor: Actor, day: date) -> float:
    """The door goes by today's list, so neither can be dated ahead."""
    if day > today(actor.records):
        raise InputError(f"{day} is still to come. Joining and leaving are dated today or earlier.")
    return start_of(Days(day, day).first, actor.records.settings.site.zone)
