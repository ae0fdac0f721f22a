"""Actions on a student's consent and data: agreeing, withdrawing, and getting a copy."""

from collections.abc import Collection
from typing import Any, get_args

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import managed_student, may_export_student, own_student
from rollmark.errors import ForbiddenError, InputError
from rollmark.records.consents import PURPOSES, Purpose, record_consent
from rollmark.records.database import Records
from rollmark.records.personal_data import everything_held
from rollmark.records.reviews import erase_pictures
from rollmark.records.templates import Kind, erase_templates, erase_twins

KINDS: tuple[Kind, ...] = get_args(Kind)


def give_consent(
    actor: Actor, student: str, purposes: Collection[Purpose], guardian: str = ""
) -> None:
    if not purposes:
        raise InputError("Tick what the student agrees to.")
    student = own_student(actor, student).id
    record_consent(actor.records, student, sorted(set(purposes)), who=actor.name, guardian=guardian)


def forget(actor: Actor, student: str, purposes: Collection[Purpose] = PURPOSES) -> int:
    """Withdraws consent and erases the templates and pictures that it covered. Marks stay.

    Returns the number of templates erased. A running door lets go of them within a second.
    """
    with actor.records.writing():
        managed_student(actor, student)
        erased = withdraw(actor.records, student, with_dependents(purposes), who=actor.name)
    actor.records.purge()
    return erased


def with_dependents(purposes: Collection[Purpose]) -> set[Purpose]:
    """Class photos use the face's template, so their consent ends with the face's."""
    return {*purposes, "class-photo"} if "face" in purposes else set(purposes)


def withdraw(records: Records, student: str, purposes: Collection[Purpose], *, who: str) -> int:
    """Applies a withdrawal, made here or at another door. Call `Records.purge` after the commit.

    It is logged even where no consent stands here, since another door may hold one.
    """
    kinds = [kind for kind in KINDS if kind in purposes]
    with records.writing():
        record_consent(records, student, sorted(purposes), who=who, given=False)
        erase_pictures(records, student, kinds)
        if "face" in kinds:
            erase_twins(records, student)
        return erase_templates(records, student, kinds, "withdrawn", who=who)


def export_student(actor: Actor, student: str) -> dict[str, Any]:
    """Everything that is held on them, ready for JSON."""
    with actor.records.writing():
        own_student(actor, student)
        if not may_export_student(actor, student):
            raise ForbiddenError("This student is also in other courses. Ask an administrator.")
        actor.audit("exported all that is held", student=student)
        return everything_held(actor.records, student)
