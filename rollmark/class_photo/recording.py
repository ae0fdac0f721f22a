"""Setting what class photos show against a lecture's marks, and recording what is confirmed."""

from collections.abc import Mapping
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture
from rollmark.class_photo.search import Sightings
from rollmark.errors import InputError
from rollmark.records.consents import consenting
from rollmark.records.courses import Student
from rollmark.records.marks import record_attendance
from rollmark.reports.actions import show_roster


@dataclass(frozen=True, slots=True)
class HeadCount:
    """The photos set against a lecture's marks."""

    heads: int
    attending: int  # marked present or late
    unmarked: list[Student]  # matched, and so far without a mark
    unseen: list[Student]  # marked present or late and searched for, but not matched


def head_count(actor: Actor, lecture: str, sightings: Sightings) -> HeadCount:
    roster = show_roster(actor, lecture)
    matched = sightings.matched
    missed = set(sightings.searched) - matched.keys()
    attending = [row.student for row in roster if row.status in ("present", "late")]
    return HeadCount(
        heads=sightings.heads,
        attending=len(attending),
        unmarked=[row.student for row in roster if row.student.id in matched and not row.mark],
        unseen=[student for student in attending if student.id in missed],
    )


def expected_students(actor: Actor, lecture: str) -> list[Student]:
    if own_lecture(actor, lecture).cancelled:
        raise InputError("That lecture is cancelled. Restore it first.")
    return [row.student for row in show_roster(actor, lecture)]


def record_confirmed(actor: Actor, lecture: str, confidences: Mapping[str, float]) -> int:
    """Marks these students present, all or none, and returns how many had no mark yet."""
    records, who = actor.records, actor.name
    with records.writing():
        expected = {student.id for student in expected_students(actor, lecture)}
        if others := confidences.keys() - (expected & consenting(records, "class-photo")):
            raise InputError(
                f"Student {min(others)} is not in this lecture, or has not agreed to class photos. "
                "Nothing was recorded."
            )
        marks = [
            record_attendance(
                records, lecture, student, "present", "photo", confidence=confidence, who=who
            )
            for student, confidence in confidences.items()
        ]
        actor.audit("confirmed class photos", own_lecture(actor, lecture).course)
    records.purge()  # a mark settles a waiting attempt, whose picture must then go
    return sum(mark is not None for mark in marks)
