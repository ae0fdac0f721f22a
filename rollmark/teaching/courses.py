"""Actions on a course: its settings, students and groups."""

from dataclasses import asdict, replace
from typing import Any

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.errors import NotFoundError
from rollmark.records.audit import change
from rollmark.records.courses import Course, Student, list_groups, list_students, save_course


def course_groups(actor: Actor, course: str) -> list[str]:
    return list_groups(actor.records, own_course(actor, course).id)


def course_students(actor: Actor, course: str, group: str = "") -> list[Student]:
    """Those now in the course, or in one of its groups, in the order they were imported."""
    if group and group not in (groups := course_groups(actor, course)):
        raise NotFoundError(
            f"{course} has no group {group}. It has: {', '.join(groups) or 'none'}."
        )
    return list_students(actor.records, own_course(actor, course).id, group)


def change_course(
    actor: Actor,
    course: str,
    *,
    title: str | None = None,
    early_minutes: int | None = None,
    late_minutes: int | None = None,
    required_share: float | None = None,
) -> Course:
    """Changes the settings that are given. Marks already made stay as they are."""
    given: dict[str, Any] = {
        "title": title,
        "early_minutes": early_minutes,
        "late_minutes": late_minutes,
        "required_share": required_share,
    }
    with actor.records.writing():
        old = own_course(actor, course)
        new = replace(old, **{name: value for name, value in given.items() if value is not None})
        if new != old:
            save_course(actor.records, new)
            changes = (
                f"{name}: {change(before, after)}"
                for name, before in asdict(old).items()
                if before != (after := getattr(new, name))
            )
            actor.audit("changed a course's settings", new.id, detail="; ".join(changes))
    return new
