"""Students' links to their own record. Only the digest of a link's secret is stored."""

import secrets
from collections.abc import Iterable

from rollmark.records.accounts import digest
from rollmark.records.database import Records

SECRET_BYTES = 16  # written in hex, as mail programs cut a link that ends in - or _

_GENERATION = """(SELECT coalesce(max(generation) + 1, 0) FROM student_links r
    WHERE r.student = {} AND r.revokes = 1)"""
_WORKS = f"NOT revokes AND generation >= {_GENERATION.format('l.student')}"


def issue_links(records: Records, students: Iterable[str]) -> dict[str, str]:
    """A new secret for each student. Their earlier links go on working."""
    issued = {student: secrets.token_hex(SECRET_BYTES) for student in students}
    _add(records, issued, revokes=False)
    return issued


def revoke_links(records: Records, students: Iterable[str]) -> None:
    """Also ends those that were issued at another door and have yet to arrive here."""
    _add(records, {student: secrets.token_hex() for student in students}, revokes=True)


def link_owner(records: Records, secret: str) -> str | None:
    sql = f"SELECT student FROM student_links l WHERE id = ? AND {_WORKS}"
    student: str | None = records.value(sql, [digest(secret)])
    return student


def working_links(records: Records, student: str) -> list[float]:
    """When each was issued, oldest first."""
    sql = f"SELECT at FROM student_links l WHERE student = ? AND {_WORKS} ORDER BY at"
    return [at for (at,) in records.rows(sql, [student])]


def _add(records: Records, secret_of: dict[str, str], *, revokes: bool) -> None:
    now = records.now()
    with records.writing() as sql:
        sql.executemany(
            f"""INSERT INTO student_links
            VALUES (:id, :student, {_GENERATION.format(":student")}, :revokes, :at)""",
            [
                {"id": digest(secret), "student": student, "revokes": revokes, "at": now}
                for student, secret in secret_of.items()
            ],
        )
