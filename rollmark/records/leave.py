"""Leave: days on which a student is excused from every lecture, or from one course's.

The reason may be medical, so it is sealed, and only `reason_for` reads it.
"""

import uuid
from dataclasses import dataclass

from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.records.days import Days

MAX_REASON = 500
MAX_DAYS = 750  # two years' interruption of studies


@dataclass(frozen=True, slots=True)
class Leave:
    id: str
    student: str
    course: str | None  # None: all of theirs
    days: Days
    who: str
    at: float


def label(leave: str) -> str:
    return f"reason for leave {leave}"


def add_leave(
    records: Records, student: str, course: str | None, days: Days, reason: str, *, who: str
) -> Leave:
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise InputError(f"Give a reason, of at most {MAX_REASON} characters.")
    if len(days) > MAX_DAYS:
        raise InputError(f"Leave lasts at most {MAX_DAYS} days. Check the years.")
    leave = Leave(uuid.uuid4().hex, student, course, days, who, records.now())
    sealed = records.key.seal(reason.strip().encode(errors="replace"), label(leave.id))
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO leave VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)",
            [leave.id, student, course, *days.iso, sealed, who, leave.at],
        )
    return leave


def remove_leave(records: Records, leave: str) -> None:
    """Its reason is erased. A removal is never undone: the leave is entered anew."""
    with records.writing() as sql:
        sql.execute("UPDATE leave SET removed = 1, sealed_reason = NULL WHERE id = ?", [leave])


def student_leave(records: Records, student: str) -> list[Leave]:
    """Earliest first."""
    return _leave(records, "student = :id", student)


def course_leave(records: Records, course: str) -> list[Leave]:
    """All that excuses anybody from this course."""
    members = "SELECT student FROM memberships WHERE course = :id"
    return _leave(records, f"student IN ({members}) AND coalesce(course, :id) = :id", course)


def reason_for(records: Records, leave: str) -> str:
    """Empty if it has been erased."""
    sealed = records.value("SELECT sealed_reason FROM leave WHERE id = ?", [leave])
    return records.key.open(sealed, label(leave)).decode() if sealed else ""


def _leave(records: Records, where: str, id_: str) -> list[Leave]:
    rows = records.rows(
        f"""SELECT id, student, course, first_day, last_day, who, at FROM leave
        WHERE {where} AND NOT removed ORDER BY first_day, id""",
        {"id": id_},
    )
    return [
        Leave(leave, student, course, Days.stored(first, last), who, at)
        for leave, student, course, first, last, who, at in rows
    ]
