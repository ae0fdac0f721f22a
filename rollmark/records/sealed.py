"""Everything in the database that depends on its key, for moving it to another key or id."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from sqlite3 import Row

from rollmark.errors import StorageError
from rollmark.records import (
    exams,
    leave,
    reviews,
    sheet_reviews,
    sheets,
    templates,
    waiting_enrolments,
    ways_in,
)
from rollmark.records.audit import System
from rollmark.records.database import Records
from rollmark.records.sealing import Key
from rollmark.records.ways_in import FORMER_KEY


@dataclass(frozen=True, slots=True)
class SealedColumn:
    table: str
    label: Callable[[Row, str], str]  # from the row and its student's id
    column: str = "sealed"
    optional: bool = False  # the row means something without it


_SCRIPTS = SealedColumn("exam_scripts", lambda r, s: exams.Exam(r["course"], r["exam"]).label(s))
OF_NO_STUDENT = (
    SealedColumn("sheet_reviews", lambda row, _: sheet_reviews.label(row["id"])),
    SealedColumn("sheet_review_pictures", lambda r, _: sheet_reviews.label(r["review"], r["page"])),
    SealedColumn("former_keys", lambda *_: FORMER_KEY),
)
SEALED = (
    _SCRIPTS,
    SealedColumn("templates", lambda row, student: templates.label(student, row["kind"])),
    SealedColumn("exam_references", lambda _, student: templates.label(student, "handwriting")),
    SealedColumn("sheet_signatures", lambda row, student: sheets.label(student, row["lecture"])),
    SealedColumn("reviews", lambda r, _: reviews.label(r["id"], "face"), "sealed_face", True),
    SealedColumn(
        "reviews", lambda r, _: reviews.label(r["id"], "signature"), "sealed_signature", True
    ),
    SealedColumn("ways_in", lambda _, student: ways_in.label(student, "card"), "sealed_card", True),
    SealedColumn("former_cards", lambda _, student: ways_in.label(student, "card"), optional=True),
    SealedColumn("ways_in", lambda _, student: ways_in.label(student, "pin"), "sealed_pin", True),
    SealedColumn("leave", lambda row, _: leave.label(row["id"]), "sealed_reason", True),
    SealedColumn("waiting_enrolments", lambda r, _: waiting_enrolments.label(r["id"], "sealed")),
    SealedColumn(
        "waiting_enrolments",
        lambda r, _: waiting_enrolments.label(r["id"], "sealed_picture"),
        "sealed_picture",
    ),
    *OF_NO_STUDENT,
)


def reseal(records: Records, old: Key, new: Key) -> None:
    """Moves everything to the new key, which may be the same, and drops what does not open.

    The digests of cards and of older PINs cannot move, so the old key is kept for them.
    """
    with records.writing() as sql:
        for sealed in SEALED:
            for row in _rows(records, sealed):
                label = sealed.label(row, dict(row).get("student", ""))
                _rewrite(records, sealed, row, (old, label), (new, label))
        issued = records.value(
            "SELECT 1 FROM ways_in WHERE coalesce(card_digest, pin_hash) NOT NULL"
        )
        if issued and old.fingerprint != new.fingerprint:
            kept = old.fingerprint, new.seal(old.secret, FORMER_KEY)
            sql.execute("INSERT OR IGNORE INTO former_keys VALUES (?, ?)", kept)
        records.set_fact("key", new.fingerprint)


def relabel(records: Records, student: str, new_id: str) -> None:
    """Seals what is the student's for their new id. The caller then changes the rows' ids."""
    for sealed in (each for each in SEALED if each not in OF_NO_STUDENT):
        for row in _rows(records, sealed, student):
            old, new = ((records.key, sealed.label(row, id_)) for id_ in (student, new_id))
            _rewrite(records, sealed, row, old, new)


def relabel_course(records: Records, course: str, new_code: str) -> None:
    """Seals a course's exam scripts for its new code. The caller then changes the rows' codes."""
    for (rowid,) in records.rows(
        "SELECT rowid FROM exam_scripts WHERE course = ? AND sealed NOT NULL", [course]
    ):
        (row,) = records.rows("SELECT rowid AS n, * FROM exam_scripts WHERE rowid = ?", [rowid])
        old, new = (exams.Exam(c, row["exam"]).label(row["student"]) for c in (course, new_code))
        _rewrite(records, _SCRIPTS, row, (records.key, old), (records.key, new))


def drop_sealed(records: Records) -> None:
    """For a key that is lost. Should it turn up, a restore brings all of this back."""
    with records.writing() as sql:
        for student, kind in records.rows("SELECT student, kind FROM templates"):
            templates.erase_templates(records, student, [kind], "key lost", who=System.ROLLMARK)
        for sealed in SEALED:
            emptied = f"UPDATE {sealed.table} SET {sealed.column} = NULL"
            sql.execute(emptied if sealed.optional else f"DELETE FROM {sealed.table}")
        sql.execute("UPDATE ways_in SET card_digest = NULL, pin_hash = NULL")
        sql.execute("DELETE FROM site WHERE name = 'key'")


def _rows(records: Records, sealed: SealedColumn, student: str | None = None) -> Iterator[Row]:
    """One at a time, since they are large."""
    whose, values = ("AND student = ?", [student]) if student else ("", [])
    listing = f"SELECT rowid FROM {sealed.table} WHERE {sealed.column} NOT NULL {whose}"
    for (rowid,) in records.rows(listing, values):
        yield from records.rows(
            f"SELECT rowid AS n, * FROM {sealed.table} WHERE rowid = ?", [rowid]
        )


def _rewrite(
    records: Records, sealed: SealedColumn, row: Row, old: tuple[Key, str], new: tuple[Key, str]
) -> None:
    try:
        plain = old[0].open(row[sealed.column], old[1])
        if old == new:
            return
        blob = new[0].seal(plain, new[1])
    except StorageError:
        blob = None
    with records.writing() as sql:
        if blob or sealed.optional:
            update = f"UPDATE {sealed.table} SET {sealed.column} = ? WHERE rowid = ?"
            sql.execute(update, [blob, row["n"]])
        else:
            sql.execute(f"DELETE FROM {sealed.table} WHERE rowid = ?", [row["n"]])
