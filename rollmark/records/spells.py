"""Correcting when a student joined or left a course."""

import math

from rollmark.records.database import Records

_THEIRS = "course = :course AND student = :student"


def student_spells(records: Records, student: str) -> dict[str, list[tuple[float, float]]]:
    """By course, oldest first: when they joined, and when they left or else infinity."""
    found: dict[str, list[tuple[float, float]]] = {}
    for course, joined_at, left_at in records.rows(
        "SELECT course, joined_at, left_at FROM memberships WHERE student = ? ORDER BY 1, 2",
        [student],
    ):
        found.setdefault(course, []).append((joined_at, math.inf if left_at is None else left_at))
    return found


def set_joined(records: Records, course: str, student: str, at: float, settled_at: float) -> None:
    """They are in the course from `at` on, and their latest spell began no earlier.

    What they owed before `settled_at`, which is the start of that term, stays as it was.
    """
    with records.writing() as sql:
        old = student_spells(records, student).get(course, [])
        began = old[-1][0] if old and old[-1][1] > at else None
        new = [spell for spell in old[: None if began is None else -1] if spell[0] < at]
        taught = "SELECT 1 FROM lectures WHERE course = ? AND starts_at >= ? AND starts_at < ?"
        if began is not None and records.value(taught, [course, began, settled_at]):
            new.append((began, settled_at))
        joined_at = new.pop()[0] if new and new[-1][1] >= at else at
        _replace(records, course, student, [*new, (joined_at, math.inf)])
        # The groups that they were given on joining were theirs from the start.
        sql.execute(
            f"UPDATE group_changes SET at = :at WHERE {_THEIRS} AND at = :began AND at > :at",
            {"course": course, "student": student, "at": at, "began": began},
        )


def set_left(records: Records, course: str, student: str, at: float) -> None:
    """They owe nothing from `at` on. If they had left earlier, their last spell lasts until it."""
    with records.writing():
        *earlier, (joined_at, _) = student_spells(records, student)[course]
        # A spell that ends as it begins keeps them on record, with whatever marks they have.
        spells = [(j, max(j, min(left, at))) for j, left in (*earlier, (joined_at, math.inf))]
        _replace(records, course, student, spells)


def _replace(
    records: Records, course: str, student: str, spells: list[tuple[float, float]]
) -> None:
    """In their old rows, since a class list is in the order of those."""
    sql, theirs = records.connection, {"course": course, "student": student}
    held = f"SELECT rowid FROM memberships WHERE {_THEIRS} ORDER BY joined_at"
    rows = [rowid for (rowid,) in records.rows(held, theirs)]
    sql.executemany("DELETE FROM memberships WHERE rowid = ?", zip(rows[len(spells) :]))
    for row, (joined_at, left_at) in zip([*rows, None], spells, strict=False):
        times = joined_at, None if left_at == math.inf else left_at
        if row is None:
            sql.execute("INSERT INTO memberships VALUES (?, ?, ?, ?)", [course, student, *times])
        else:
            update = "UPDATE memberships SET joined_at = ?, left_at = ? WHERE rowid = ?"
            sql.execute(update, [*times, row])
