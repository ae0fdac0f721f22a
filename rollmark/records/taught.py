"""Whether a course has a past, without reading it."""

from rollmark.records.database import Records


def has_lectures_before(records: Records, course: str, at: float) -> bool:
    sql = "SELECT 1 FROM lectures WHERE course = ? AND starts_at < ? LIMIT 1"
    return bool(records.value(sql, [course, at]))
