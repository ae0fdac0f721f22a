"""The consent that comes with an enrolment, and who may make that enrolment."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import managed_student, own_student
from rollmark.enrollment.choices import AT_THE_DOOR, chose_a_pin, declined
from rollmark.enrollment.withdrawals import with_dependents
from rollmark.errors import InputError
from rollmark.records.consents import Purpose, record_consent, withdrawn_after
from rollmark.records.courses import Student
from rollmark.records.database import Records
from rollmark.records.templates import enrolled_kinds


class DeclinedError(InputError):
    """The student has said no, and this consent is not their own new one."""


@dataclass(frozen=True, slots=True)
class Consent:
    """The actor's statement that the student agreed to the notice, for these purposes."""

    purposes: Collection[Purpose]
    guardian: str = ""
    # In person; by a tick on a printed page; or said of a whole folder of students.
    given: Literal["in person", "on paper", "in bulk"] = "in person"
    withdrawals_known: int | None = None  # when it was given, if that was not just now


def barred(records: Records, student: str, consent: Consent) -> dict[Purpose, str]:
    """The uses that this consent cannot start, each with the reason."""
    found: dict[Purpose, str] = {}
    if consent.given == "in bulk" or consent.withdrawals_known is not None:
        withdrawn = declined(records, [student])[student]
        if consent.given != "in bulk":
            withdrawn &= withdrawn_after(records, student, consent.withdrawals_known or 0)
        found = dict.fromkeys(with_dependents(withdrawn), "They withdrew their consent.")
    if consent.given != "in person" and chose_a_pin(records, [student]):
        found |= dict.fromkeys(with_dependents(AT_THE_DOOR), "They chose a card or PIN.")
    return found


def require_unbarred(
    records: Records, student: str, consent: Consent, kinds: Collection[Purpose]
) -> set[Purpose]:
    """Returns the uses that are barred, none of which is among these kinds."""
    found = barred(records, student, consent)
    for kind in found.keys() & kinds:
        raise DeclinedError(f"{found[kind]} If they have agreed anew, enrol them on their own.")
    return set(found)


def take_consent(actor: Actor, student: str, consent: Consent, kinds: Collection[Purpose]) -> None:
    """Checks and records it, in the transaction that stores templates of these kinds."""
    enrollable_student(actor, student, kinds)
    unwanted = require_unbarred(actor.records, student, consent, kinds)
    purposes = [purpose for purpose in consent.purposes if purpose not in unwanted]
    record_consent(actor.records, student, purposes, who=actor.name, guardian=consent.guardian)


def enrollable_student(actor: Actor, student: str, kinds: Collection[str]) -> Student:
    """Any of their lecturers may enrol them; only one who manages them may replace a way in."""
    records, found = actor.records, own_student(actor, student)
    if records.settings.door.mode == "none":
        raise InputError("This site has turned biometrics off.")
    ends_pin = set(kinds) != {"handwriting"} and chose_a_pin(records, [student])
    if ends_pin or enrolled_kinds(records, [student])[student] & set(kinds):
        managed_student(actor, student)
    return found
