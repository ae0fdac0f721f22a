"""What each student has agreed to, purpose by purpose."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from rollmark.records.courses import get_student
from rollmark.records.database import IN_LIST, Records, as_list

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


class Withdrawal(NamedTuple):
    """It has one id at every door and in every copy, and voids each consent that predates it."""

    id: str
    student: str
    purpose: Purpose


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
    guardian: str = "",
) -> None:
    """Logs agreement to the site's present notice."""
    notice, now = records.settings.privacy.notice_version, records.now()
    with records.writing():
        get_student(records, student)
        made = (ConsentRecord(student, p, True, notice, guardian, who, now) for p in purposes)
        store_consents(records, made)


def store_consents(records: Records, consents: Iterable[ConsentRecord]) -> None:
    """Stores records made here or elsewhere. A trigger writes the audit entry of each."""
    with records.writing() as sql:
        sql.executemany(f"INSERT INTO consents ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", consents)


def consents_of(records: Records, student: str) -> dict[Purpose, ConsentRecord]:
    """The record in force for each purpose that the student was ever asked about."""
    rows = records.rows(f"{IN_FORCE} AND student = ?", [student])
    return {row["purpose"]: ConsentRecord(*row) for row in rows}


def consented(records: Records, student: str) -> set[Purpose]:
    return {purpose for purpose, found in consents_of(records, student).items() if found.given}


def consenting(records: Records, purpose: Purpose) -> set[str]:
    """Every student whose consent to this purpose stands."""
    rows = records.rows(f"{IN_FORCE} AND purpose = ? AND given", [purpose])
    return {row["student"] for row in rows}


def answers(records: Records, students: Iterable[str]) -> defaultdict[str, dict[Purpose, bool]]:
    """For each student, whether consent stands to each purpose that they have had a say on.

    A withdrawal counts even if it came before this door knew the student.
    """
    found: defaultdict[str, dict[Purpose, bool]] = defaultdict(dict)
    rows = records.rows(
        f"""SELECT student, purpose, 0, 0 AS n FROM sync_withdrawals WHERE student {IN_LIST}
        UNION ALL SELECT student, purpose, given, n FROM consents WHERE student {IN_LIST}
        ORDER BY n""",
        [as_list(students)] * 2,
    )
    for student, purpose, given, _ in rows:
        found[student][purpose] = bool(given)
    return found


def all_withdrawals(records: Records) -> list[Withdrawal]:
    rows = records.rows("SELECT id, student, purpose FROM sync_withdrawals ORDER BY rowid")
    return [Withdrawal(*row) for row in rows]


def store_withdrawal(records: Records, withdrawal: Withdrawal) -> bool:
    """Returns whether it is new here."""
    with records.writing() as sql:
        insert = "INSERT OR IGNORE INTO sync_withdrawals VALUES (?, ?, ?)"
        return bool(sql.execute(insert, withdrawal).rowcount)


def count_withdrawals(records: Records, student: str, purpose: str) -> int:
    sql = "SELECT count(*) FROM sync_withdrawals WHERE student = ? AND purpose = ?"
    return int(records.value(sql, [student, purpose]))


def withdrawals_known(records: Records) -> int:
    """A mark in the order in which this database heard of withdrawals, for `withdrawn_after`."""
    return int(records.value("SELECT coalesce(max(rowid), 0) FROM sync_withdrawals"))


def withdrawn_after(records: Records, student: str, known: int) -> set[Purpose]:
    sql = "SELECT purpose FROM sync_withdrawals WHERE student = ? AND rowid > ?"
    return {purpose for (purpose,) in records.rows(sql, [student, known])}
