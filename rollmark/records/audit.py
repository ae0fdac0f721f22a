"""Who did what, for everything that the mark log does not already say."""

from enum import StrEnum
from typing import NamedTuple

from rollmark.records.database import Records
from rollmark.searching import matcher


class System(StrEnum):
    """The names under which Rollmark itself acts. No account may take one."""

    ROLLMARK = "Rollmark"
    DOOR = "door"
    ANOTHER_DOOR = "another door"
    EXPIRY = "expiry"
    FIRST_RUN = "first run"
    MOODLE = "Moodle"
    PROGRAM = "a Python program"
    COMMAND_LINE = "(command line)"  # after the user's name on the machine
    UNKNOWN = "(unknown name)"


class AuditEntry(NamedTuple):
    n: int
    at: float
    who: str
    action: str
    subject: str
    detail: str
    student_name: str | None  # today's, if the subject is a student


def audit(
    records: Records,
    who: str,
    action: str,
    subject: str = "",
    *,
    student: str | None = None,
    detail: str = "",
) -> None:
    """An entry about a `student` has them as its subject, and is part of their own data."""
    with records.writing() as sql:
        sql.execute(
            """INSERT INTO audit (at, who, action, subject, student, detail)
            VALUES (?, ?, ?, ?, ?, ?)""",
            [records.now(), who, action, student or subject, student, detail],
        )


def change(old: object, new: object) -> str:
    """An old and a new value, for an entry's detail."""
    return " → ".join("(none)" if value in (None, "") else str(value) for value in (old, new))


def audit_trail(
    records: Records, limit: int, search: str = "", before: int | None = None
) -> list[AuditEntry]:
    """The newest entries that match `search`, newest first; with `before`, those older than it."""
    records.connection.create_function("is_wanted", 1, matcher(search))
    rows = records.rows(
        """SELECT n, at, who, action, subject, detail, s.name
        FROM audit LEFT JOIN students s ON s.id = student
        WHERE n < coalesce(:before, n + 1) AND is_wanted(
            who || ' ' || action || ' ' || subject || ' ' || detail || ' ' || coalesce(s.name, ''))
        ORDER BY n DESC LIMIT :limit""",
        {"before": before, "limit": limit},
    )
    return [AuditEntry(*row) for row in rows]
