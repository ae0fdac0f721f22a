"""Actions on a course: its code, settings, students and groups."""

import uuid
from dataclasses import asdict, replace
from typing import Any

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, edited
from rollmark.accounts.permissions import course_member, own_course
from rollmark.errors import InputError, NotFoundError
from rollmark.records.audit import change
from rollmark.records.course_moves import CourseMove, is_empty, is_unsent, make_move
from rollmark.records.courses import (
    Course,
    Student,
    check_code,
    find_course,
    folded_code,
    list_groups,
    list_students,
    save_course,
)
from rollmark.records.students import change_members


def course_groups(actor: Actor, course: str) -> list[str]:
    return list_groups(actor.records, own_course(actor, course).id)


def course_students(actor: Actor, course: str, group: str = "") -> list[Student]:
    """Those now in the course, or in one of its groups, in the order they were imported."""
    if group and group not in (groups := course_groups(actor, course)):
        raise NotFoundError(
            f"{course} has no group {group}. It has: {', '.join(groups) or 'none'}."
        )
    return list_students(actor.records, own_course(actor, course).id, group)


def course_fields(course: Course) -> dict[str, str]:
    """As a page shows them, to send back as what it has seen."""
    fields = {
        name: str(getattr(course, name)) for name in ("title", "early_minutes", "late_minutes")
    }
    return fields | {"required_percent": _percent(course.required_share)}


def _percent(share: float) -> str:
    return f"{share * 100:g}"


def change_course(
    actor: Actor,
    course: str,
    *,
    title: str | None = None,
    early_minutes: int | None = None,
    late_minutes: int | None = None,
    required_share: float | None = None,
    seen: Seen = NOTHING_SEEN,
) -> Course:
    """Changes those of the given settings that differ from what was `seen`. Marks stay."""
    given: dict[str, Any] = {
        "title": title,
        "early_minutes": early_minutes,
        "late_minutes": late_minutes,
        "required_percent": None if required_share is None else _percent(required_share),
    }
    with actor.records.writing():
        old = own_course(actor, course)
        wanted = {name: value for name, value in given.items() if value is not None}
        edits = edited(wanted, seen, course_fields(old))
        if edits.pop("required_percent", None):
            edits["required_share"] = required_share
        new = replace(old, **edits)
        if new != old:
            save_course(actor.records, new)
            changes = (
                f"{name}: {change(before, after)}"
                for name, before in asdict(old).items()
                if before != (after := getattr(new, name))
            )
            actor.audit("changed a course's settings", new.id, detail="; ".join(changes))
    return new


def rename_course(actor: Actor, course: str, code: str) -> Course:
    """Gives it another code. Two courses whose codes differ only in case become one."""
    records, code = actor.records, code.strip()
    check_code(code)
    with records.writing():
        old, other = own_course(actor, course), find_course(records, code)
        if other and folded_code(other.id) != folded_code(old.id):
            raise InputError(f"There is already a course {other.id}.")
        if other and other.id == code:
            own_course(actor, code)
        if code != old.id:
            make_move(records, CourseMove(uuid.uuid4().hex, old.id, code))
            actor.audit("renamed a course", code, detail=change(old.id, code))
        return own_course(actor, code)


def may_delete_course(actor: Actor, course: str) -> bool:
    return is_empty(actor.records, own_course(actor, course).id)


def delete_course(actor: Actor, course: str) -> Course:
    """With its list and its timetable. Its students stay on the site."""
    records = actor.records
    with records.writing():
        found = own_course(actor, course)
        if not is_empty(records, found.id):
            raise InputError(
                f"{found.id} has marks, waiting attempts or exam scripts, so it cannot be deleted."
            )
        # The centre may have another course of this code, which this door has never seen.
        shared = not is_unsent(records, found.id)
        make_move(records, CourseMove(uuid.uuid4().hex, found.id, None, shared))
        actor.audit("deleted a course", found.id)
        return found


def remove_student(actor: Actor, course: str, student: str) -> Student:
    """They leave the course now, and keep their history in it."""
    records = actor.records
    with records.writing():
        course, found = own_course(actor, course).id, course_member(actor, course, student)
        if found not in list_students(records, course):
            raise InputError(f"{found.name} has already left {course}.")
        change_members(records, course, [], [found.id], [])
        actor.audit("removed a student from a course", student=found.id, detail=course)
        return found
