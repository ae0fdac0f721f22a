"""One id under two names, and giving a student an id of their own."""

from collections.abc import Mapping
from typing import NamedTuple

from rollmark.records.courses import Student
from rollmark.records.database import Records
from rollmark.records.marks import COLUMNS, Mark, reappend_marks
from rollmark.records.sealed import relabel
from rollmark.records.students import known_students

# Their rows stay with the id: other doors know them, or they are about the id itself.
_ABOUT_THE_ID = ("sync_withdrawals", "extensions", "id_conflicts")


class Conflict(NamedTuple):
    student: Student
    other_name: str


def open_conflicts(records: Records) -> list[Conflict]:
    sql = "SELECT s.*, other_name FROM id_conflicts JOIN students s ON s.id = student ORDER BY s.id"
    return [Conflict(Student(*row[:3]), row[3]) for row in records.rows(sql)]


def note_conflicts(records: Records, other_names: Mapping[str, str]) -> None:
    with records.writing() as sql:
        sql.executemany("INSERT OR REPLACE INTO id_conflicts VALUES (?, ?)", other_names.items())


def settle_conflict(records: Records, student: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM id_conflicts WHERE student = ?", [student])


def move_student(records: Records, move: str, student: str, new_id: str, name: str) -> None:
    """Moves all that is held under one id to an unused one. Marks keep their own ids.

    Nothing happens if the `move` with this id has been made here already, or the id is not of
    someone with this `name`.
    """
    tables = records.rows(
        """SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.name = 'student' AND t.name != 'marks'"""
    )
    ids = {"old": student, "new": new_id}
    with records.writing() as sql:
        insert = "INSERT OR IGNORE INTO moved_students VALUES (?, ?, ?, ?)"
        new_here = sql.execute(insert, [move, student, new_id, name]).rowcount
        names = {id_: each.name for id_, each in known_students(records, ids.values()).items()}
        if not new_here or names != {student: name}:
            return
        relabel(records, student, new_id)
        sql.execute(
            "INSERT INTO students SELECT :new, name, email FROM students WHERE id = :old", ids
        )
        for table in {name for (name,) in tables} - set(_ABOUT_THE_ID):
            sql.execute(f"UPDATE {table} SET student = :new WHERE student = :old", ids)
        sql.execute("UPDATE twins SET twin = :new WHERE twin = :old", ids)
        sql.execute(
            """UPDATE sheet_pages SET students = (
                SELECT json_group_array(iif(value = :old, :new, value)) FROM json_each(students))
            WHERE :old IN (SELECT value FROM json_each(students))""",
            ids,
        )
        sql.execute(
            """INSERT INTO access_changes (kind, subject, ended)
            SELECT DISTINCT kind, column1, 1 FROM access_changes, (VALUES (:old), (:new))
            WHERE subject = :old AND kind NOT IN ('account', 'token')""",
            ids,
        )
        marks = records.rows(f"SELECT {COLUMNS} FROM marks WHERE student = :old ORDER BY n", ids)
        reappend_marks(records, [Mark(*row)._replace(student=new_id) for row in marks])
        settle_conflict(records, student)
        sql.execute("DELETE FROM sync_edits WHERE subject = :old AND kind != 'lectures'", ids)
        sql.execute("DELETE FROM students WHERE id = :old", ids)
