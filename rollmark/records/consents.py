"""What each student has agreed to, purpose by purpose."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from rollmark.records.courses import get_student
from rollmark.records.database import Records

Purpose = Literal["face", "signature", "class-photo", "handwriting"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)


class ConsentRecord(NamedTuple):
    """An agreement, or with `given` false a withdrawal."""

    student: str
    purpose: Purpose
    given: bool
    notice_version: str
    guardian: str
    who: str
    at: float


COLUMNS = ", ".join(ConsentRecord._fields)
# The rule that the newest record for a student and purpose is the one in force.
IN_FORCE = f"""SELECT {COLUMNS} FROM consents c WHERE NOT EXISTS (SELECT 1 FROM consents newer
    WHERE newer.student = c.student AND newer.purpose = c.purpose AND newer.n > c.n)"""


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
    notice, now = records.settings.privacy.notice_version, records.now()
    with records.writing():
        get_student(records, student)
        made = (ConsentRecord(student, p, given, notice, guardian, who, now) for p in purposes)
        store_consents(records, made)


def store_consents(records: Records, consents: Iterable[ConsentRecord]) -> None:
    """Stores records made here or elsewhere. A trigger writes the audit entry of each."""
    with records.writing() as sql:
        sql.executemany(f"INSERT INTO consents ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", consents)


def consents_of(records: Records, student: str) -> dict[Purpose, ConsentRecord]:
    """The record in force for each purpose that the student was ever asked about."""
    rows = records.rows(f"{IN_FORCE} AND student = ?", [student])
    return {row["purpose"]: ConsentRecord(*row) for row in rows}


def answers_to(records: Records, purpose: Purpose) -> dict[str, bool]:
    """Whether consent stands, for each student who was ever asked about this purpose."""
    rows = records.rows(f"{IN_FORCE} AND purpose = ?", [purpose])
    return {row["student"]: bool(row["given"]) for row in rows}


def consented(records: Records, student: str) -> set[Purpose]:
    return {purpose for purpose, found in consents_of(records, student).items() if found.given}


def consenting(records: Records, purpose: Purpose) -> set[str]:
    """Every student whose consent to this purpose stands."""
    return {student for student, given in answers_to(records, purpose).items() if given}


def withdrew_since(records: Records, student: str, purpose: Purpose, at: float) -> bool:
    sql = "SELECT 1 FROM consents WHERE student = ? AND purpose = ? AND NOT given AND at >= ?"
    return bool(records.value(sql, [student, purpose, at]))
