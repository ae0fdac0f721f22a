"""Courses, students, memberships and lectures: their central shape, and a door's own."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rollmark.records.audit import System
from rollmark.records.courses import Course, Student
from rollmark.records.database import Records
from rollmark.records.entries import entry_of, save_entries
from rollmark.records.students import save_students

Row = dict[str, Any]
Key = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    columns: Mapping[str, str]  # and their central types; a time travels as seconds since 1970
    key: Mapping[str, str]  # and where `sync_edits` has each part of it
    blanks: Mapping[str, str]  # what a column holds, in SQL, until somebody sets it
    read: Callable[[Records, list[Key]], list[Row]]
    write: Callable[[Records, list[Row]], None]

    def key_of(self, row: Row) -> Key:
        return tuple(row[column] for column in self.key)

    def student_of(self, row: Row) -> str | None:
        return row.get("id" if self.name == "students" else "student")


def _read(select: str) -> Callable[[Records, list[Key]], list[Row]]:
    def read(records: Records, keys: list[Key]) -> list[Row]:
        sql = f"{select} WHERE id IN (SELECT value FROM json_each(?))"
        return [dict(row) for row in records.rows(sql, [json.dumps([key[0] for key in keys])])]

    return read


def _write_courses(records: Records, rows: list[Row]) -> None:
    records.connection.executemany(
        """INSERT INTO courses VALUES (:id, :title, :early_minutes, :late_minutes, :required_share)
        ON CONFLICT DO UPDATE SET title = :title, early_minutes = :early_minutes,
            late_minutes = :late_minutes, required_share = :required_share""",
        rows,
    )


def _write_students(records: Records, rows: list[Row]) -> None:
    students = [Student(row["id"], row["name"], row["email"]) for row in rows]
    save_students(records, students, who=System.ANOTHER_DOOR)


def _write_lectures(records: Records, rows: list[Row]) -> None:
    save_entries(records, map(entry_of, rows))


def _read_memberships(records: Records, keys: list[Key]) -> list[Row]:
    """One row for a student in a course, so that two doors cannot each open a spell for them."""

    def gather(table: str, columns: str, order: str) -> dict[Key, list[Any]]:
        found: dict[Key, list[Any]] = defaultdict(list)
        for course, student, *values in records.rows(
            f"""SELECT course, student, {columns} FROM {table} WHERE (course, student) IN (
                SELECT value ->> 0, value ->> 1 FROM json_each(?)) ORDER BY {order}""",
            [json.dumps(keys)],
        ):
            found[course, student].append(values)
        return found

    spells = gather("memberships", "joined_at, left_at", "left_at IS NULL, joined_at")
    groups = gather("group_members", "group_name", "group_name")
    changes = gather("group_changes", "at, group_name, joined", "n")
    return [
        {
            "course": key[0],
            "student": key[1],
            "joined_at": spells[key][-1][0],
            "left_at": spells[key][-1][1],
            "earlier_spells": spells[key][:-1],
            "groups": [name for (name,) in groups[key]],
            "group_changes": [[at, name, bool(joined)] for at, name, joined in changes[key]],
        }
        for key in keys
        if key in spells
    ]


def _write_memberships(records: Records, rows: list[Row]) -> None:
    sql, member = records.connection, "course = ? AND student = ?"
    keys = [MEMBERSHIPS.key_of(row) for row in rows]
    held = {MEMBERSHIPS.key_of(row): row for row in _read_memberships(records, keys)}
    for key, row in zip(keys, rows, strict=True):
        if held.get(key) == row:
            continue
        places = []  # a class list is in rowid order
        if key in held:
            gone = sql.execute(f"DELETE FROM memberships WHERE {member} RETURNING rowid", key)
            places = sorted((rowid for (rowid,) in gone), reverse=True)
            sql.execute(f"DELETE FROM group_members WHERE {member}", key)
            sql.execute(f"DELETE FROM group_changes WHERE {member}", key)
        spells = [*row["earlier_spells"], (row["joined_at"], row["left_at"])]
        sql.executemany(
            """INSERT OR REPLACE INTO memberships (rowid, course, student, joined_at, left_at)
            VALUES (?, ?, ?, ?, ?)""",
            [(places.pop() if places else None, *key, *spell) for spell in spells],
        )
        sql.executemany(
            "INSERT OR IGNORE INTO group_members (course, student, group_name) VALUES (?, ?, ?)",
            [(*key, name) for name in row["groups"]],
        )
        sql.executemany(
            """INSERT INTO group_changes (course, student, at, group_name, joined)
            VALUES (?, ?, ?, ?, ?)""",
            [(*key, *change) for change in row["group_changes"]],
        )


def _read_checks(records: Records, keys: list[Key]) -> list[Row]:
    sql = """SELECT * FROM checks
        WHERE (course, lecture) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))"""
    return [dict(row) for row in records.rows(sql, [json.dumps(keys)])]


def _write_checks(records: Records, rows: list[Row]) -> None:
    sql = """INSERT INTO checks VALUES (:course, :lecture, :mode)
        ON CONFLICT DO UPDATE SET mode = :mode"""
    records.connection.executemany(sql, rows)


_THRESHOLDS = {"early_minutes": "integer", "late_minutes": "integer", "required_share": "float8"}

COURSES = Table(
    "courses",
    columns={"id": "text", "title": "text", **_THRESHOLDS},
    key={"id": "course"},
    blanks={"title": "''", **{name: str(getattr(Course(""), name)) for name in _THRESHOLDS}},
    read=_read("SELECT * FROM courses"),
    write=_write_courses,
)
STUDENTS = Table(
    "students",
    columns={"id": "text", "name": "text", "email": "text"},
    key={"id": "subject"},
    blanks={"email": "NULL"},
    read=_read("SELECT * FROM students"),
    write=_write_students,
)
MEMBERSHIPS = Table(
    "memberships",
    columns={
        "course": "text",
        "student": "text",
        "joined_at": "time",
        "left_at": "time",
        "earlier_spells": "jsonb",
        "groups": "text[]",
        "group_changes": "jsonb",
    },
    key={"course": "course", "student": "subject"},
    blanks={"groups": "'{}'"},
    read=_read_memberships,
    write=_write_memberships,
)
LECTURES = Table(
    "lectures",
    columns={
        **dict.fromkeys(["id", "course", "group_name", "title", "room", "listed"], "text"),
        **dict.fromkeys(["starts_at", "ends_at", "due_end"], "time"),
        **dict.fromkeys(["on_the_spot", "cancelled", "dropped", "watched", "taken"], "boolean"),
    },
    key={"id": "subject"},
    blanks={
        **dict.fromkeys(["title", "room"], "''"),
        **dict.fromkeys(["cancelled", "dropped", "watched"], "false"),
        **dict.fromkeys(["taken", "listed"], "NULL"),
    },
    read=_read("SELECT * FROM lectures"),
    write=_write_lectures,
)
CHECKS = Table(
    "checks",
    columns=dict.fromkeys(["course", "lecture", "mode"], "text"),
    key={"course": "course", "lecture": "subject"},
    blanks={"mode": "NULL"},
    read=_read_checks,
    write=_write_checks,
)
TABLES = (COURSES, STUDENTS, MEMBERSHIPS, LECTURES, CHECKS)  # each after those that it refers to
