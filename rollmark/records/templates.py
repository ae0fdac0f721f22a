"""Sealed templates, one for each student and kind. They are opaque bytes to this module."""

import json
import uuid
from collections.abc import Iterable
from typing import Literal

from rollmark.errors import InputError
from rollmark.records.consents import consented
from rollmark.records.database import Records

Kind = Literal["face", "signature", "handwriting"]
ErasureReason = Literal["withdrawn", "expired", "replaced"]


def label(student: str, kind: str) -> str:
    return f"{kind} template of {student}"


def save_template(
    records: Records, student: str, kind: Kind, model: str, template: bytes, *, who: str
) -> None:
    """Enrols a template in place of any earlier one. Without consent there is no template."""
    sealed = records.key.seal(template, label(student, kind))
    with records.writing() as sql:
        if kind not in consented(records, student):
            raise InputError(f"Student {student} has not agreed to the use of their {kind}.")
        erase_templates(records, student, [kind], "replaced", who=who)
        sql.execute(
            "INSERT INTO templates VALUES (?, ?, ?, ?, ?, ?, ?)",
            [student, kind, uuid.uuid4().hex, uuid.uuid4().hex, model, records.now(), sealed],
        )


def refresh_template(
    records: Records, student: str, kind: Kind, edition: str, template: bytes
) -> None:
    """Replaces that edition. If it was erased or enrolled anew meanwhile, nothing is stored."""
    sealed = records.key.seal(template, label(student, kind))
    with records.writing() as sql:
        sql.execute(
            """UPDATE templates SET sealed = ?, edition = ?
            WHERE student = ? AND kind = ? AND edition = ?""",
            [sealed, uuid.uuid4().hex, student, kind, edition],
        )


def editions(
    records: Records, kind: Kind, model: str, students: Iterable[str] | None = None
) -> dict[str, str]:
    """Which of these students (by default, all) have a template by this model, and its edition."""
    sql = "SELECT student, edition FROM templates WHERE kind = ? AND model = ?"
    parameters = [kind, model]
    if students is not None:
        sql += " AND student IN (SELECT value FROM json_each(?))"
        parameters.append(json.dumps(list(students)))
    return {row[0]: row[1] for row in records.rows(sql, parameters)}


def open_template(records: Records, student: str, kind: Kind, model: str) -> bytes | None:
    sealed = records.value(
        "SELECT sealed FROM templates WHERE student = ? AND kind = ? AND model = ?",
        [student, kind, model],
    )
    return records.key.open(sealed, label(student, kind)) if sealed else None


def enrolled_kinds(records: Records, students: Iterable[str]) -> dict[str, set[Kind]]:
    kinds: dict[str, set[Kind]] = {student: set() for student in students}
    sql = "SELECT student, kind FROM templates WHERE student IN (SELECT value FROM json_each(?))"
    for student, kind in records.rows(sql, [json.dumps(list(kinds))]):
        kinds[student].add(kind)
    return kinds


def erase_templates(
    records: Records, student: str, kinds: Iterable[Kind], reason: ErasureReason, *, who: str
) -> int:
    """Deletes and logs them; returns how many. `Records.purge` then removes the log's copies."""
    chosen = "student = :student AND kind IN (SELECT value FROM json_each(:kinds))"
    values = {"student": student, "kinds": json.dumps(list(kinds))}
    with records.writing() as sql:
        sql.execute(
            f"""INSERT OR IGNORE INTO erasures
            SELECT enrolment, student, kind, :reason, :who, :now FROM templates WHERE {chosen}""",
            {**values, "reason": reason, "who": who, "now": records.now()},
        )
        return sql.execute(f"DELETE FROM templates WHERE {chosen}", values).rowcount


def twins_of(records: Records, student: str) -> set[str]:
    """Students whom a lecturer has confirmed to have the same face as this one."""
    return {row[0] for row in records.rows("SELECT twin FROM twins WHERE student = ?", [student])}


def confirm_twins(records: Records, student: str, twin: str) -> None:
    with records.writing() as sql:
        sql.executemany(
            "INSERT OR IGNORE INTO twins VALUES (?, ?)", [(student, twin), (twin, student)]
        )


def erase_twins(records: Records, student: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM twins WHERE ? IN (student, twin)", [student])


def enrolment_ids(records: Records, student: str) -> dict[Kind, str]:
    """For each of the student's templates, the id that is new at each enrolment."""
    sql = "SELECT kind, enrolment FROM templates WHERE student = ? ORDER BY kind"
    return dict(map(tuple, records.rows(sql, [student])))


def students_of_other_models(records: Records, kind: Kind, model: str) -> set[str]:
    sql = "SELECT student FROM templates WHERE kind = ? AND model != ?"
    return {student for (student,) in records.rows(sql, [kind, model])}


def any_template(records: Records) -> bool:
    return bool(records.value("SELECT 1 FROM templates LIMIT 1"))
