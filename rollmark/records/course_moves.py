"""Giving a course another code, and deleting an empty one."""

from typing import NamedTuple

from rollmark.records.courses import find_course, folded_code
from rollmark.records.database import Records
from rollmark.records.merging import merge_stored
from rollmark.records.sealed import relabel_course

_OF_A_MEMBER = ("group_members", "group_changes", "memberships")


class CourseMove(NamedTuple):
    id: str
    old_code: str
    new_code: str | None  # None: it was deleted
    shared: bool = True  # False: it concerns this door alone


def course_moves(records: Records) -> list[CourseMove]:
    """Oldest first."""
    return [CourseMove(*row) for row in records.rows("SELECT * FROM course_moves ORDER BY rowid")]


def note_move(records: Records, move: CourseMove) -> None:
    with records.writing() as sql:
        sql.execute(
            """INSERT INTO course_moves VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET old_code = excluded.old_code, shared = excluded.shared""",
            move,
        )


def latest_code(records: Records, course: str) -> str:
    """For a code in the settings: the course that has it in any case, or else the one that had."""
    for move in [] if find_course(records, course) else course_moves(records):
        if move.new_code and folded_code(move.old_code) == folded_code(course):
            course = move.new_code
    return found.id if (found := find_course(records, course)) else course


def is_empty(records: Records, course: str) -> bool:
    """Whether it has only a roster and a timetable: no mark, attempt or exam script."""
    of_it = "IN (SELECT id FROM lectures WHERE course = :course)"
    return not records.value(
        f"""SELECT 1 FROM marks WHERE lecture {of_it}
        UNION ALL SELECT 1 FROM reviews WHERE lecture {of_it}
        UNION ALL SELECT 1 FROM held_attempts WHERE guess {of_it}
        UNION ALL SELECT 1 FROM exam_scripts WHERE course = :course LIMIT 1""",
        {"course": course},
    )


def is_unsent(records: Records, course: str) -> bool:
    """Whether it was created here, and some target has yet to hear of it."""
    sql = """SELECT 1 FROM sync_edits
        WHERE kind = 'courses' AND course = ? AND fields = '' AND token NOT NULL"""
    return bool(records.value(sql, [course]))


def make_move(records: Records, move: CourseMove) -> None:
    """Notes it, and carries it out. A course that is not here, or not empty to delete, stays so."""
    with records.writing():
        note_move(records, move)
        if not _exists(records, move.old_code) or move.old_code == move.new_code:
            return
        if move.new_code:
            _rename(records, move.old_code, move.new_code)
        elif is_empty(records, move.old_code):
            _delete(records, move.old_code)


def _rename(records: Records, old: str, new: str) -> None:
    """If the new code is a course's already, the two become one, and its own rows stand."""
    sql, codes = records.connection, {"old": old, "new": new}
    sql.execute("PRAGMA defer_foreign_keys = ON")
    relabel_course(records, old, new)
    in_both = "course = :old AND student IN (SELECT student FROM memberships WHERE course = :new)"
    for table in _OF_A_MEMBER:
        sql.execute(f"DELETE FROM {table} WHERE {in_both}", codes)
    for table in _tables_with(records, "course"):
        sql.execute(f"UPDATE OR IGNORE {table} SET course = :new WHERE course = :old", codes)
    sql.execute("UPDATE OR IGNORE courses SET id = :new WHERE id = :old", codes)
    _delete(records, old)
    merge_stored(sql, [new])


def _delete(records: Records, course: str) -> None:
    sql = records.connection
    sql.execute("PRAGMA defer_foreign_keys = ON")
    for table in _tables_with(records, "lecture"):
        of_it = "lecture IN (SELECT id FROM lectures WHERE course = ?)"
        sql.execute(f"DELETE FROM {table} WHERE {of_it}", [course])
    # The edits go last, since deleting the rest makes more of them.
    for table in (*_tables_with(records, "course"), "sync_edits"):
        sql.execute(f"DELETE FROM {table} WHERE course = ?", [course])
    sql.execute("DELETE FROM courses WHERE id = ?", [course])


def _exists(records: Records, course: str) -> bool:
    return bool(records.value("SELECT 1 FROM courses WHERE id = ?", [course]))


def _tables_with(records: Records, column: str) -> list[str]:
    sql = """SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.name = ?"""
    return [name for (name,) in records.rows(sql, [column])]
