"""Setting what class photos show against a lecture's marks, and recording what is confirmed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture
from rollmark.class_photo.search import Sightings
from rollmark.errors import InputError
from rollmark.records.consents import consenting
from rollmark.records.courses import Student
from rollmark.records.marks import correct, current_marks, record_attendance
from rollmark.reports.actions import show_roster
from rollmark.teaching.held import require_held

NAMED = "Named in a class photo."


@dataclass(frozen=True, slots=True)
class HeadCount:
    """The photos set against a lecture's marks."""

    heads: int
    marks: dict[str, str]  # the status of each student who has a mark
    unmarked: list[Student]  # matched, and so far without a mark

    @property
    def attending(self) -> int:
        return sum(status in ("present", "late") for status in self.marks.values())


def head_count(actor: Actor, lecture: str, sightings: Sightings) -> HeadCount:
    roster, matched = show_roster(actor, lecture), sightings.matched
    return HeadCount(
        heads=sightings.heads,
        marks={row.student.id: row.status for row in roster if row.mark},
        unmarked=[row.student for row in roster if row.student.id in matched and not row.mark],
    )


def expected_students(actor: Actor, lecture: str) -> list[Student]:
    require_held(actor, own_lecture(actor, lecture))
    return [row.student for row in show_roster(actor, lecture)]


def record_confirmed(
    actor: Actor, lecture: str, confidences: Mapping[str, float], named: Collection[str] = ()
) -> int:
    """Marks these students present, all or none, and returns how many had no mark yet.

    `confidences` has those whom Rollmark matched. The actor knew the `named` by sight, which is
    their own mark and takes no consent.
    """
    records, who = actor.records, actor.name
    with records.writing():
        expected = {student.id for student in expected_students(actor, lecture)}
        if others := {*confidences, *named} - expected:
            raise InputError(f"Student {min(others)} is not in this lecture. Nothing was recorded.")
        if others := confidences.keys() - consenting(records, "class-photo"):
            raise InputError(
                f"Student {min(others)} has not agreed to class photos. Nothing was recorded."
            )
        held = own_lecture(actor, lecture)
        marked = current_marks(records, held.id)
        new = [each for each in dict.fromkeys([*confidences, *named]) if each not in marked]
        for student in new:
            if (confidence := confidences.get(student)) is None:
                correct(records, lecture, student, "present", who=who, reason=NAMED)
            else:
                record_attendance(
                    records, lecture, student, "present", "photo", confidence=confidence, who=who
                )
        actor.audit("confirmed class photos", held.course)
    records.purge()  # a mark settles a waiting attempt, whose picture must then go
    return len(new)
