"""What each student has agreed to, purpose by purpose."""

from collections.abc import Iterable
from typing import Literal, get_args

from rollmark.records.courses import get_student
from rollmark.records.database import Records

Purpose = Literal["face", "signature", "class-photo", "handwriting"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)


def record_consent(
    records: Records,
    student: str,
    purposes: Iterable[Purpose],
    *,
    who: str,
    given: bool = True,
    guardian: str = "",
) -> None:
    """Logs agreement to, or withdrawal from, the site's present notice."""
    notice = records.settings.privacy.notice_version
    with records.writing() as sql:
        get_student(records, student)
        sql.executemany(
            """INSERT INTO consents (student, purpose, given, notice_version, guardian, who, at)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            [(student, p, given, notice, guardian, who, records.now()) for p in purposes],
        )


def consented(records: Records, student: str) -> set[Purpose]:
    rows = records.rows(
        "SELECT purpose, given, max(n) FROM consents WHERE student = ? GROUP BY purpose", [student]
    )
    return {row["purpose"] for row in rows if row["given"]}


def consenting(records: Records, purpose: Purpose) -> set[str]:
    """Every student whose consent to this purpose stands."""
    rows = records.rows(
        "SELECT student, given, max(n) FROM consents WHERE purpose = ? GROUP BY student", [purpose]
    )
    return {row["student"] for row in rows if row["given"]}
