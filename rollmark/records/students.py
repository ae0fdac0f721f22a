"""The site's students, and their spells in courses and groups."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from rollmark.records.audit import audit, change
from rollmark.records.courses import Student
from rollmark.records.database import IN_LIST, Records, as_list

ROWS_AT_ONCE = 200


class Spell(NamedTuple):
    student: Student
    joined_at: float  # 0 for those on the course's first list
    left_at: float | None


class GroupMove(NamedTuple):
    student: str
    group: str
    joins: bool


def all_students(records: Records) -> list[Student]:
    sql = "SELECT * FROM students ORDER BY name COLLATE NOCASE, id"
    return [Student(*row) for row in records.rows(sql)]


def known_students(records: Records, ids: Iterable[str]) -> dict[str, Student]:
    rows = records.rows(f"SELECT * FROM students WHERE id {IN_LIST}", [as_list(ids)])
    return {row[0]: Student(*row) for row in rows}


def save_students(records: Records, students: Sequence[Student], *, who: str) -> None:
    """Adds or changes them, and audits each changed name or email with its old and new value."""
    with records.writing() as sql:
        known = known_students(records, (student.id for student in students))
        for new in students:
            old = known.get(new.id, new)
            for action, before, after in (
                ("renamed a student", old.name, new.name),
                ("changed a student's email", old.email, new.email),
            ):
                if before != after:
                    audit(records, who, action, student=new.id, detail=change(before, after))
        _insert(
            sql,
            "students",
            [(student.id, student.name, student.email) for student in students],
            "ON CONFLICT DO UPDATE SET name = excluded.name, email = excluded.email",
        )


def courses_ever(records: Records, student: str) -> set[str]:
    """The courses that the student is or was in."""
    sql = "SELECT course FROM memberships WHERE student = ?"
    return {course for (course,) in records.rows(sql, [student])}


def has_history(records: Records, student: str, besides_course: str) -> bool:
    """Whether anything is held under this id, other than a place on that course's list."""
    return bool(
        records.value(
            """SELECT 1 FROM templates WHERE student = :id
            UNION ALL SELECT 1 FROM consents WHERE student = :id
            UNION ALL SELECT 1 FROM ways_in WHERE student = :id
            UNION ALL SELECT 1 FROM leave WHERE student = :id AND NOT removed
            UNION ALL SELECT 1 FROM memberships WHERE student = :id AND course != :course
            UNION ALL SELECT 1 FROM marks WHERE student = :id LIMIT 1""",
            {"id": student, "course": besides_course},
        )
    )


def class_sizes(records: Records) -> dict[str, int]:
    sql = "SELECT course, count(*) FROM memberships WHERE left_at IS NULL GROUP BY course"
    return dict(map(tuple, records.rows(sql)))


def spells(records: Records, course: str) -> list[Spell]:
    """In the order of the course's list."""
    rows = records.rows(
        """SELECT s.id, s.name, s.email, m.joined_at, m.left_at
        FROM memberships m JOIN students s ON s.id = m.student
        WHERE m.course = ? ORDER BY m.rowid""",
        [course],
    )
    return [Spell(Student(id_, name, email), *times) for id_, name, email, *times in rows]


def groups_by_student(records: Records, course: str) -> dict[str, list[str]]:
    """Today's groups, in name order, of those who are in any."""
    groups = defaultdict(list)
    sql = "SELECT student, group_name FROM group_members WHERE course = ? ORDER BY 1, 2"
    for student, group in records.rows(sql, [course]):
        groups[student].append(group)
    return dict(groups)


def group_history(records: Records, course: str) -> list[tuple[float, GroupMove]]:
    """Each move with its time, oldest first."""
    sql = "SELECT at, student, group_name, joined FROM group_changes WHERE course = ? ORDER BY n"
    rows = records.rows(sql, [course])
    return [(at, GroupMove(student, group, bool(joins))) for at, student, group, joins in rows]


def change_members(
    records: Records,
    course: str,
    joining: Iterable[str],
    leaving: Iterable[str],
    moves: Sequence[GroupMove],
    at: float | None = None,
) -> None:
    """As of now, or of an earlier time. A course's first list holds from the beginning of time."""
    with records.writing() as sql:
        first = not records.value("SELECT 1 FROM memberships WHERE course = ?", [course])
        now = records.now() if at is None else min(at, records.now())
        ended = dict(
            sql.execute(
                "SELECT student, max(left_at) FROM memberships WHERE course = ? GROUP BY 1",
                [course],
            )
        )
        _insert(
            sql,
            "memberships",
            # A student's spells never overlap, however far back the new one is dated.
            [(course, id_, 0 if first else max(now, ended.get(id_) or 0), None) for id_ in joining],
            "ON CONFLICT DO UPDATE SET left_at = NULL",
        )
        sql.executemany(
            """UPDATE memberships SET left_at = max(?, joined_at)
            WHERE course = ? AND student = ? AND left_at IS NULL""",
            [(now, course, student) for student in leaving],
        )
        joins = [(course, move.student, move.group) for move in moves if move.joins]
        _insert(sql, "group_members (course, student, group_name)", joins)
        sql.executemany(
            "DELETE FROM group_members WHERE course = ? AND student = ? AND group_name = ?",
            [(course, move.student, move.group) for move in moves if not move.joins],
        )
        if not first:
            sql.executemany(
                """INSERT INTO group_changes (course, student, group_name, joined, at)
                VALUES (?, ?, ?, ?, ?)""",
                [(course, *move, now) for move in moves],
            )


def _insert(
    sql: sqlite3.Connection, table: str, rows: Sequence[tuple[object, ...]], conflict: str = ""
) -> None:
    """Many rows to a statement: with the tables' triggers, each statement has its own journal."""
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        slots = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        sql.execute(f"INSERT INTO {table} VALUES {slots} {conflict}", [*chain(*some)])
