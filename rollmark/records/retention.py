"""Finding and erasing what is older than a given time."""

from rollmark.records.database import Records
from rollmark.records.templates import Kind


def overdue_templates(
    records: Records, enrolled_before: float, unused_since: float
) -> list[tuple[str, Kind]]:
    """Those enrolled before the first time, and those with no lecture since the second."""
    rows = records.rows(
        """SELECT student, kind FROM templates t WHERE enrolled_at < :oldest OR (
            enrolled_at < :unused AND NOT EXISTS (
                SELECT 1 FROM memberships m JOIN lectures l ON l.course = m.course
                WHERE m.student = t.student AND NOT l.cancelled
                    AND min(l.ends_at, coalesce(m.left_at, l.ends_at)) >= :unused))""",
        {"oldest": enrolled_before, "unused": unused_since},
    )
    return [(student, kind) for student, kind in rows]


def erase_review_pictures(records: Records, before: float) -> int:
    with records.writing() as sql:
        return sql.execute(
            """UPDATE reviews SET sealed_face = NULL, sealed_signature = NULL
            WHERE at < ? AND coalesce(sealed_face, sealed_signature) IS NOT NULL""",
            [before],
        ).rowcount


def erase_sheet_signatures(records: Records, now: float) -> int:
    with records.writing() as sql:
        return sql.execute("DELETE FROM sheet_signatures WHERE erase_at < ?", [now]).rowcount


def erase_attendance(records: Records, before: float) -> int:
    """Empties the register of old lectures, which then count as not taken. Returns how many."""
    old = "SELECT id FROM lectures WHERE ends_at < ?"
    with records.writing() as sql:
        records.set_fact("expiring", "marks")
        for table in ("marks", "failed_tries", "reviews", "sheet_rows", "sheet_signatures"):
            sql.execute(f"DELETE FROM {table} WHERE lecture IN ({old})", [before])
        sql.execute("DELETE FROM held_attempts WHERE shown_at < ?", [before])
        sql.execute("DELETE FROM site WHERE name = 'expiring'")
        untake = "UPDATE lectures SET taken = 0 WHERE taken AND ends_at < ?"
        return sql.execute(untake, [before]).rowcount
