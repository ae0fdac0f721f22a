"""Sealed templates, one for each student and kind. They are opaque bytes to this module."""

import uuid
from collections.abc import Iterable
from typing import Literal, NamedTuple

from rollmark.errors import InputError
from rollmark.records.choices import note_choice
from rollmark.records.consents import consented
from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.witness import latest_time

Kind = Literal["face", "signature", "handwriting"]
ErasureReason = Literal["withdrawn", "expired", "replaced", "key lost"]
# Erasures that are this door's alone, and that a restore or the central copy can undo.
UNDOABLE = "reason IN ('expired', 'key lost')"


class Stored(NamedTuple):
    enrolment: str
    edition: str
    model: str


def label(student: str, kind: str) -> str:
    return f"{kind} template of {student}"


def save_template(
    records: Records, student: str, kind: Kind, model: str, template: bytes, *, who: str
) -> None:
    """Enrols a template in place of any earlier one. Without consent there is no template."""
    with records.writing():
        if kind not in consented(records, student):
            raise InputError(f"Student {student} has not agreed to the use of their {kind}.")
        erase_templates(records, student, [kind], "replaced", who=who)
        enrolment = uuid.uuid4().hex
        store_template(records, student, kind, enrolment, model, latest_time(records), template)
        if kind != "handwriting":
            note_choice(records, student, kind, enrolment)


def store_template(
    records: Records,
    student: str,
    kind: Kind,
    enrolment: str,
    model: str,
    enrolled_at: float,
    template: bytes,
) -> None:
    """Stores an enrolment made here or elsewhere. The caller has made every check."""
    sealed = records.key.seal(template, label(student, kind))
    with records.writing() as sql:
        sql.execute(f"DELETE FROM erasures WHERE enrolment = ? AND {UNDOABLE}", [enrolment])
        sql.execute(
            "INSERT OR REPLACE INTO templates VALUES (?, ?, ?, ?, ?, ?, ?)",
            [student, kind, enrolment, uuid.uuid4().hex, model, enrolled_at, sealed],
        )


def refresh_template(
    records: Records, student: str, kind: Kind, edition: str, model: str, template: bytes
) -> str:
    """Replaces that edition, and returns the one that is then in force for these bytes.

    If it was erased or enrolled anew meanwhile, nothing is stored.
    """
    sealed, new = records.key.seal(template, label(student, kind)), uuid.uuid4().hex
    with records.writing() as sql:
        changed = sql.execute(
            """UPDATE templates SET sealed = ?, edition = ?, model = ?
            WHERE student = ? AND kind = ? AND edition = ?""",
            [sealed, new, model, student, kind, edition],
        )
        return new if changed.rowcount else edition


def stored_templates(
    records: Records, kind: Kind, students: Iterable[str] | None = None
) -> dict[str, Stored]:
    """Those of these students; by default, everyone's."""
    sql, parameters = "SELECT student, enrolment, edition, model FROM templates", [str(kind)]
    if students is None:
        sql += " WHERE kind = ?"
    else:
        sql += f" WHERE +kind = ? AND student {IN_LIST}"
        parameters.append(as_list(students))
    return {student: Stored(*row) for student, *row in records.rows(sql, parameters)}


def models_in_use(records: Records, kind: Kind) -> set[str]:
    sql = "SELECT DISTINCT model FROM templates WHERE kind = ?"
    return {model for (model,) in records.rows(sql, [kind])}


def open_template(
    records: Records, student: str, kind: Kind, model: str | None = None
) -> bytes | None:
    """With a `model`, only if that made it."""
    sealed = records.value(
        """SELECT sealed FROM templates
        WHERE student = ? AND kind = ? AND model = coalesce(?, model)""",
        [student, kind, model],
    )
    return records.key.open(sealed, label(student, kind)) if sealed else None


def enrolled_kinds(records: Records, students: Iterable[str]) -> dict[str, set[Kind]]:
    kinds: dict[str, set[Kind]] = {student: set() for student in students}
    sql = f"SELECT student, kind FROM templates WHERE student {IN_LIST}"
    for student, kind in records.rows(sql, [as_list(kinds)]):
        kinds[student].add(kind)
    return kinds


def lapsed_templates(records: Records, students: Iterable[str]) -> set[tuple[str, Kind]]:
    """Each student and kind that has ever lost a template to its term or to a lost key."""
    sql = f"SELECT student, kind FROM erasures WHERE {UNDOABLE} AND student {IN_LIST}"
    return set(map(tuple, records.rows(sql, [as_list(students)])))


def erase_templates(
    records: Records, student: str, kinds: Iterable[Kind], reason: ErasureReason, *, who: str
) -> int:
    """Deletes and logs them; returns how many. `Records.purge` then removes the log's copies."""
    chosen, values = f"student = ? AND kind {IN_LIST}", [student, as_list(kinds)]
    with records.writing() as sql:
        sql.execute(
            f"""INSERT OR REPLACE INTO erasures (enrolment, student, kind, reason, who, at)
            SELECT enrolment, student, kind, ?, ?, ? FROM templates WHERE {chosen}""",
            [reason, who, records.now(), *values],
        )
        if reason != "replaced":
            sql.execute(f"DELETE FROM enrolled_files WHERE {chosen}", values)
        return sql.execute(f"DELETE FROM templates WHERE {chosen}", values).rowcount


def note_enrolled_files(records: Records, student: str, kind: Kind, digest: str) -> None:
    with records.writing() as sql:
        sql.execute(
            "INSERT OR IGNORE INTO enrolled_files VALUES (?, ?, ?)", [student, kind, digest]
        )


def were_enrolled(records: Records, student: str, kind: Kind, digest: str) -> bool:
    sql = "SELECT 1 FROM enrolled_files WHERE student = ? AND kind = ? AND digest = ?"
    return bool(records.value(sql, [student, kind, digest]))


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
