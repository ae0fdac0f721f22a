"""The consent that comes with an enrolment, and who may make that enrolment."""

from collections.abc import Collection
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import managed_student, own_student
from rollmark.errors import InputError
from rollmark.records.consents import Purpose
from rollmark.records.courses import Student
from rollmark.records.templates import enrolled_kinds
from rollmark.records.ways_in import way_in


@dataclass(frozen=True, slots=True)
class Consent:
    """The actor's statement that the student agreed to the notice, for these purposes."""

    purposes: Collection[Purpose]
    guardian: str = ""


def enrollable_student(actor: Actor, student: str, kinds: Collection[str]) -> Student:
    """Any of their lecturers may enrol them; only one who manages them may replace a way in."""
    records, found = actor.records, own_student(actor, student)
    if records.settings.door.mode == "none":
        raise InputError("This site has turned biometrics off.")
    ends_pin = set(kinds) != {"handwriting"} and way_in(records, student).without_biometrics
    if ends_pin or enrolled_kinds(records, [student])[student] & set(kinds):
        managed_student(actor, student)
    return found
