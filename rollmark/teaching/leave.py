"""The office's actions on leave. A lecturer sees only "excused" in the register."""

from datetime import date

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import course_member, own_course, own_student, require_office
from rollmark.errors import NotFoundError
from rollmark.records.days import Days
from rollmark.records.leave import Leave, add_leave, reason_for, remove_leave, student_leave

SHORT_ID = 8


def show_leave(actor: Actor, student: str) -> list[tuple[Leave, str]]:
    """Each with its reason, earliest first."""
    require_office(actor)
    records = actor.records
    found = student_leave(records, own_student(actor, student).id)
    return [(each, reason_for(records, each.id)) for each in found]


def excuse(
    actor: Actor, student: str, first: date, last: date, reason: str, course: str | None = None
) -> Leave:
    """From every lecture on those days, or from one course's. Sent twice, it is entered once."""
    require_office(actor)
    days, _ = Days(first, last), actor.records.key  # a first key is made outside the transaction
    with actor.records.writing():
        found = course_member(actor, course, student) if course else own_student(actor, student)
        code = own_course(actor, course).id if course else None
        for known, why in show_leave(actor, found.id):
            if (known.course, known.days, why) == (code, days, reason.strip()):
                return known
        leave = add_leave(actor.records, found.id, code, days, reason, who=actor.name)
        actor.audit("recorded leave", student=found.id, detail=describe_leave(leave))
    return leave


def take_back_leave(actor: Actor, student: str, wanted: str) -> Leave:
    """`wanted` is its id, or the start of that."""
    require_office(actor)
    with actor.records.writing():
        theirs = student_leave(actor.records, own_student(actor, student).id)
        for leave in (each for each in theirs if wanted in (each.id, each.id[:SHORT_ID])):
            remove_leave(actor.records, leave.id)
            actor.audit("took back leave", student=leave.student, detail=describe_leave(leave))
            return leave
    raise NotFoundError(f"Student {student} has no leave {wanted}. It may have been taken back.")


def describe_leave(leave: Leave) -> str:
    """Without its reason, which never enters the audit trail."""
    return f"{leave.course or 'all courses'}, {leave.days}"
