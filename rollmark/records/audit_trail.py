"""Reading the audit trail."""

from typing import NamedTuple

from rollmark.records.database import Records


class AuditEntry(NamedTuple):
    n: int
    at: float
    who: str
    action: str
    subject: str


def audit_trail(
    records: Records, limit: int, search: str = "", before: int | None = None
) -> list[AuditEntry]:
    """The newest entries that hold `search`, newest first; with `before`, those older than it."""
    rows = records.rows(
        """SELECT n, at, who, action, subject FROM audit WHERE n < coalesce(:before, n + 1)
            AND instr(lower(who || ' ' || action || ' ' || subject), lower(:search))
        ORDER BY n DESC LIMIT :limit""",
        {"before": before, "search": search, "limit": limit},
    )
    return [AuditEntry(*row) for row in rows]
