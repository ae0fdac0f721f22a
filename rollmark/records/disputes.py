"""Corrections that met at sync, or when two lectures became one, and say different things."""

from collections.abc import Iterable

from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.marks import Mark

# `w` is a student's latest correction, and `o` a mark that its author did not see. A correction
# names what it saw; one from 0.1.0 names nothing, and is taken to have seen every lower revision of
# its own entry. The central view `conflicts` is the same.
_UNSEEN = """FROM lectures l CROSS JOIN marks w INDEXED BY marks_by_people
        ON w.lecture = l.id AND w.revision > 0
    CROSS JOIN lectures k ON k.counts_as = l.counts_as
    CROSS JOIN marks o ON o.lecture = k.id AND o.student = w.student AND o.status != w.status
    WHERE {which} AND o.revision <= w.revision
        AND iif(o.revision > 0,
            o.revision = w.revision OR w.replaces NOT NULL OR o.lecture != w.lecture,
            w.status = 'absent' AND o.status != 'void' AND o.lecture != w.lecture)
        AND NOT EXISTS (SELECT 1 FROM marks WHERE replaces IN (w.id, o.id))
        AND NOT EXISTS (SELECT 1 FROM lectures j CROSS JOIN marks later ON later.lecture = j.id
            WHERE j.counts_as = l.counts_as AND later.student = w.student
                AND later.revision > w.revision)"""


def disputed_marks(records: Records, lecture: str) -> dict[str, list[Mark]]:
    """For each such student, the marks on every side. A new correction settles it."""
    pairs = records.rows(f"SELECT w.id, o.id {_UNSEEN.format(which='l.counts_as = ?')}", [lecture])
    found: dict[str, list[Mark]] = {}
    for row in records.rows(
        f"SELECT {', '.join(Mark._fields)} FROM marks WHERE id {IN_LIST} ORDER BY n",
        [as_list(id_ for pair in pairs for id_ in pair)],
    ):
        found.setdefault(row["student"], []).append(Mark(*row))
    return found


def dispute_counts(records: Records, courses: Iterable[str]) -> dict[str, int]:
    """How many students' marks are disputed at these courses' lectures, the latest first."""
    unseen = _UNSEEN.format(which=f"l.course {IN_LIST}")
    sql = f"""SELECT l.counts_as, count(DISTINCT w.student) {unseen}
        GROUP BY 1 ORDER BY max(l.starts_at) DESC"""
    return dict(map(tuple, records.rows(sql, [as_list(courses)])))


def new_disputes(records: Records, after: int) -> dict[str, int]:
    """By course, the disputed marks of lectures that have had a mark past that place in the log."""
    marked = """l.counts_as IN (SELECT counts_as FROM lectures
        WHERE id IN (SELECT lecture FROM marks WHERE n > ?))"""
    sql = f"""SELECT l.course, count(DISTINCT l.counts_as || w.student)
        {_UNSEEN.format(which=marked)} GROUP BY 1"""
    return dict(map(tuple, records.rows(sql, [after])))
