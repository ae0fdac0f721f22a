"""Actions on a student's consent and data: agreeing, withdrawing, and getting a copy."""

from collections.abc import Collection
from typing import Any

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen
from rollmark.accounts.permissions import managed_student, may_export_student, own_student
from rollmark.enrollment.own_record import whole_record
from rollmark.enrollment.seen import require_unchanged
from rollmark.enrollment.withdrawals import finish_erasing, with_dependents, withdraw
from rollmark.errors import ForbiddenError, InputError
from rollmark.records.consents import PURPOSES, Purpose, record_consent
from rollmark.records.personal_data import everything_held
from rollmark.records.terms import EVERY_TERM


def give_consent(
    actor: Actor,
    student: str,
    purposes: Collection[Purpose],
    guardian: str = "",
    seen: Seen = NOTHING_SEEN,
) -> None:
    if not purposes:
        raise InputError("Tick what the student agrees to.")
    records = actor.records
    with records.writing():
        student = own_student(actor, student).id
        require_unchanged(records, student, seen, "withdrawals")
        record_consent(records, student, sorted(set(purposes)), who=actor.name, guardian=guardian)


def forget(actor: Actor, student: str, purposes: Collection[Purpose] = PURPOSES) -> int:
    """Withdraws consent and erases the templates and pictures that it covered. Marks stay.

    Returns the number of templates erased. A running door lets go of them within a second.
    """
    with actor.records.writing():
        managed_student(actor, student)
        erased = withdraw(actor.records, student, with_dependents(purposes), who=actor.name)
    finish_erasing(actor.records)
    return erased


def export_student(actor: Actor, student: str) -> dict[str, Any]:
    """Everything that is held on them, ready for JSON, with the absences that follow from it."""
    with actor.records.writing():
        found = own_student(actor, student)
        if not may_export_student(actor, student):
            raise ForbiddenError("This student is also in other courses. Ask an administrator.")
        actor.audit("exported all that is held", student=student)
        held = everything_held(actor.records, student, for_office=actor.is_office)
    courses = whole_record(actor.records, found, EVERY_TERM).courses
    return held | {"attendance": [each.as_json() for each in courses]}
