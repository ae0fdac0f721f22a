"""Paper sheets: the pages printed here, the rows already read, and recent signatures."""

import json
from dataclasses import dataclass

from rollmark.errors import NotFoundError
from rollmark.records.consents import withdrawals_known
from rollmark.records.database import Records


@dataclass(frozen=True, slots=True)
class PrintedPage:
    id: str
    course: str
    lecture: str | None  # None: an enrolment page
    students: list[str]
    printed_at: float
    withdrawals_known: int = 0  # when it was printed; `save_pages` fills it in


def save_pages(records: Records, pages: list[PrintedPage]) -> None:
    with records.writing() as sql:
        sql.executemany(
            f"INSERT INTO sheet_pages VALUES (?, ?, ?, ?, ?, {withdrawals_known(records)})",
            [(p.id, p.course, p.lecture, json.dumps(p.students), p.printed_at) for p in pages],
        )


def get_page(records: Records, page: str) -> PrintedPage:
    for row in records.rows("SELECT * FROM sheet_pages WHERE id = ?", [page]):
        return PrintedPage(row[0], row[1], row[2], json.loads(row[3]), *row[4:])
    raise NotFoundError("Another Rollmark printed this page. Read it there.")


def note_row_read(records: Records, lecture: str, student: str) -> bool:
    """Returns whether this is the first time that the student's row for the lecture was read."""
    with records.writing() as sql:
        insert = "INSERT OR IGNORE INTO sheet_rows VALUES (?, ?)"
        return bool(sql.execute(insert, [lecture, student]).rowcount)


def rows_read(records: Records, lecture: str) -> set[str]:
    """The students whose row for the lecture has been dealt with."""
    sql = "SELECT student FROM sheet_rows WHERE lecture = ?"
    return {student for (student,) in records.rows(sql, [lecture])}


def store_signature(
    records: Records, student: str, lecture: str, model: str, sample: bytes, *, days: int, most: int
) -> None:
    """Seals it for that many days, and keeps only the student's `most` recent."""
    sealed, now = records.key.seal(sample, label(student, lecture)), records.now()
    with records.writing() as sql:
        sql.execute(
            "INSERT OR IGNORE INTO sheet_signatures VALUES (?, ?, ?, ?, ?, ?)",
            [student, lecture, model, now, now + days * 86_400, sealed],
        )
        sql.execute(
            """DELETE FROM sheet_signatures WHERE student = ?1 AND rowid NOT IN (
                SELECT rowid FROM sheet_signatures WHERE student = ?1
                ORDER BY rowid DESC LIMIT ?2)""",
            [student, most],
        )


def stored_signatures(records: Records, student: str) -> dict[str, bytes]:
    """By lecture."""
    rows = records.rows(
        "SELECT lecture, sealed FROM sheet_signatures WHERE student = ? AND erase_at > ?",
        [student, records.now()],
    )
    return {lecture: records.key.open(sealed, label(student, lecture)) for lecture, sealed in rows}


def erase_signatures(records: Records, student: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM sheet_signatures WHERE student = ?", [student])


def label(student: str, lecture: str) -> str:
    return f"sheet signature of {student} at {lecture}"
