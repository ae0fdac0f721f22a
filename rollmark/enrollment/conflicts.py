"""One id under two names: telling when that may be two people, and the actions that settle it."""

import uuid
from dataclasses import replace

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.enrollment.withdrawals import finish_erasing, withdraw
from rollmark.errors import InputError, NotFoundError
from rollmark.records import conflicts
from rollmark.records.audit import change
from rollmark.records.conflicts import Conflict
from rollmark.records.consents import consents_of
from rollmark.records.courses import Student, get_student
from rollmark.records.students import known_students, save_students

MAX_ID = 100


def may_be_two_people(one: Student, other: Student) -> bool:
    """False for another spelling, order or length of one name, and for one email address.

    Nobody has vouched for a change here, so a new family name counts as well as a new given one.
    """
    if one.name == other.name or (one.email and one.email.lower() == (other.email or "").lower()):
        return False
    from rollmark.importing.rosters.names import looks_like_someone_else, names_agree

    backwards = (replace(s, name=" ".join(s.name.split()[::-1])) for s in (one, other))
    unlike = looks_like_someone_else(one, other) or looks_like_someone_else(*backwards)
    return unlike and not names_agree(one.name, other.name)


def list_conflicts(actor: Actor) -> list[Conflict]:
    require_administrator(actor)
    return conflicts.open_conflicts(actor.records)


def confirm_same_person(actor: Actor, student: str) -> Student:
    """They take the central name, and all that was held back flows at the next sync."""
    records = actor.records
    with records.writing():
        found = next((each for each in list_conflicts(actor) if each.student.id == student), None)
        if found is None:
            raise NotFoundError(f"Student {student} is in no conflict. It may have been settled.")
        renamed = replace(found.student, name=found.other_name)
        save_students(records, [renamed], who=actor.name)
        conflicts.settle_conflict(records, student)
        actor.audit("confirmed that two names are one student's", student=student)
    return renamed


def renumber(actor: Actor, student: str, new_id: str) -> Student:
    """Gives this door's student an id of their own, with their marks, enrolment, card and PIN."""
    records, new_id = actor.records, new_id.strip()
    with records.writing():
        in_conflict = student in (each.student.id for each in list_conflicts(actor))
        name = get_student(records, student).name
        if not (0 < len(new_id) <= MAX_ID and new_id.isprintable()):
            raise InputError(f"A student's number has 1 to {MAX_ID} printable characters.")
        if known_students(records, [new_id]):
            raise InputError(f"{new_id} is already the number of a student.")
        if records.settings.sync.postgresql and not in_conflict:
            raise InputError(f"Other doors know this student as {student}, so the number stays.")
        conflicts.move_student(records, uuid.uuid4().hex, student, new_id, name)
        # Their earlier withdrawals stay with the old id.
        withdrawn = [use for use, said in consents_of(records, new_id).items() if not said.given]
        withdraw(records, new_id, withdrawn, who=actor.name)
        actor.audit("renumbered a student", student=new_id, detail=change(student, new_id))
    finish_erasing(records)
    return get_student(records, new_id)
