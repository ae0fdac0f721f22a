"""Withdrawal, expiry, the way in without biometrics, and all that is held on a student."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, get_args

from rollmark.records.audit import audit
from rollmark.records.consents import PURPOSES, Purpose, record_consent
from rollmark.records.courses import get_student
from rollmark.records.database import Records
from rollmark.records.reviews import PICTURE_DAYS
from rollmark.records.templates import Kind, erase_templates
from rollmark.records.times import iso_utc
from rollmark.records.ways_in import issue_pin, way_in

DAY_S = 86_400
KINDS: tuple[Kind, ...] = get_args(Kind)


def forget(
    records: Records, student: str, who: str, purposes: Collection[Purpose] = PURPOSES
) -> int:
    """Withdraws consent and erases the templates and pictures it covered. Marks stay.

    Returns the number of templates erased. A running door lets go of them within a second.
    """
    erased = withdraw(records, student, who, purposes)
    records.purge()
    return erased


def withdraw(records: Records, student: str, who: str, purposes: Collection[Purpose]) -> int:
    """The part of `forget` that may run inside a larger transaction.

    It is logged even where no consent stands here, since another door may hold one.
    """
    kinds = [kind for kind in KINDS if kind in purposes]
    withdrawn = {*purposes, "class-photo"} if "face" in purposes else set(purposes)
    with records.writing() as sql:
        get_student(records, student)
        record_consent(records, student, sorted(withdrawn), who=who, given=False)
        erased = erase_templates(records, student, kinds, "withdrawn", who=who)
        if "face" in kinds:
            sql.execute("UPDATE reviews SET sealed_face = NULL WHERE student = ?", [student])
            sql.execute("DELETE FROM twins WHERE ? IN (student, twin)", [student])
        if "signature" in kinds:
            sql.execute("UPDATE reviews SET sealed_signature = NULL WHERE student = ?", [student])
        audit(records, who, f"withdrew consent to {', '.join(purposes)}", student)
    return erased


def choose_no_biometrics(records: Records, student: str, who: str) -> str:
    """Erases the door's templates and returns a new PIN, which is shown once.

    Nobody has both: a PIN beside a template would be a way to let a friend sign in.
    """
    forget(records, student, who, ["face", "signature"])
    pin = issue_pin(records, student)
    audit(records, who, "issued a PIN", student)
    return pin


@dataclass(frozen=True, slots=True)
class Expired:
    templates: int = 0
    pictures: int = 0
    lectures: int = 0


def expire(records: Records) -> Expired | None:
    """Erases whatever is past its term. None if the clock is in doubt: it may be years ahead."""
    stamp = records.clock.stamp()
    if not stamp.trusted:
        return None
    privacy = records.settings.privacy
    with records.writing() as sql:
        due = records.rows(
            """SELECT student, kind FROM templates t WHERE enrolled_at < :oldest OR (
                enrolled_at < :unused AND NOT EXISTS (
                    SELECT 1 FROM memberships m JOIN lectures l ON l.course = m.course
                    WHERE m.student = t.student AND NOT l.cancelled
                        AND min(l.ends_at, coalesce(m.left_at, l.ends_at)) >= :unused))""",
            {
                "oldest": stamp.at - privacy.template_days_at_most * DAY_S,
                "unused": stamp.at - privacy.template_days_after_course * DAY_S,
            },
        )
        for student, kind in due:
            erase_templates(records, student, [kind], "expired", who="expiry")
        pictures = sql.execute(
            """UPDATE reviews SET sealed_face = NULL, sealed_signature = NULL
            WHERE at < ? AND coalesce(sealed_face, sealed_signature) IS NOT NULL""",
            [stamp.at - PICTURE_DAYS * DAY_S],
        ).rowcount
        on_sheets = "DELETE FROM sheet_signatures WHERE erase_at < ?"
        pictures += sql.execute(on_sheets, [stamp.at]).rowcount
        days = privacy.attendance_days
        lectures = _erase_attendance(records, stamp.at - days * DAY_S) if days else 0
    expired = Expired(len(due), pictures, lectures)
    if expired != Expired():
        records.purge()
    return expired


def _erase_attendance(records: Records, before: float) -> int:
    """Empties the register of old lectures, which then count as not taken."""
    old = "SELECT id FROM lectures WHERE ends_at < ?"
    with records.writing() as sql:
        records.set_fact("expiring", "marks")
        for table in ("marks", "failed_tries", "reviews", "sheet_rows", "sheet_signatures"):
            sql.execute(f"DELETE FROM {table} WHERE lecture IN ({old})", [before])
        sql.execute("DELETE FROM held_attempts WHERE shown_at < ?", [before])
        sql.execute("DELETE FROM site WHERE name = 'expiring'")
        count = sql.execute(
            "UPDATE lectures SET taken = 0 WHERE taken AND ends_at < ?", [before]
        ).rowcount
        if count:
            audit(records, "expiry", "erased attendance", f"{count} lectures")
        return count


_HELD = {
    "courses": """SELECT course, nullif(joined_at, 0) AS joined_at, left_at
        FROM memberships WHERE student = ?""",
    "groups": "SELECT course, group_name FROM group_members WHERE student = ?",
    "consents": """SELECT purpose, given, notice_version, guardian, who, at
        FROM consents WHERE student = ? ORDER BY n""",
    "templates": """SELECT kind, model, enrolled_at, length(sealed) AS encrypted_bytes
        FROM templates WHERE student = ?""",
    "erasures": "SELECT kind, reason, who, at FROM erasures WHERE student = ?",
    "marks": """SELECT l.course, l.starts_at, m.status, m.method, m.confidence, m.who, m.reason,
        m.at, m.door, m.clock_trusted FROM marks m JOIN lectures l ON l.id = m.lecture
        WHERE m.student = ? ORDER BY m.n""",
    "failed_tries": "SELECT at, cause FROM failed_tries WHERE student = ?",
    "awaiting_review": """SELECT at, cause, confidence, sealed_face IS NOT NULL AS face_picture,
        sealed_signature IS NOT NULL AS signature_picture FROM reviews WHERE student = ?""",
    "awaiting_the_time": "SELECT method, shown_at FROM held_attempts WHERE student = ?",
    "sheet_signatures": """SELECT at, erase_at, length(sealed) AS encrypted_bytes
        FROM sheet_signatures WHERE student = ?""",
    "exam_scripts": """SELECT course, exam, at, problem, length(sealed) AS encrypted_bytes
        FROM exam_scripts WHERE student = ?""",
    "twins": "SELECT twin FROM twins WHERE student = ?",
    "audit": "SELECT at, who, action FROM audit WHERE subject = ? ORDER BY n",
}


def everything_held(records: Records, student: str) -> dict[str, Any]:
    """Ready for JSON. Templates are listed but not copied: biometrics stay on the device."""
    held: dict[str, Any] = {
        "student": asdict(get_student(records, student)),
        "way_in": asdict(way_in(records, student)),
    }
    for name, sql in _HELD.items():
        held[name] = [
            {
                column: iso_utc(value) if value and f"_{column}".endswith("_at") else value
                for column, value in dict(row).items()
            }
            for row in records.rows(sql, [student])
        ]
    return held
