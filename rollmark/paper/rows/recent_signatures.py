"""The recent signatures of students who agreed to checks but have not enrolled."""

from rollmark.enrollment.notice import SHEET_SIGNATURE_DAYS
from rollmark.models.signature import SignatureSample
from rollmark.records.consents import consented
from rollmark.records.database import Records

MOST_KEPT = 5


def save_recent_signature(
    records: Records, student: str, lecture: str, model: str, sample: SignatureSample
) -> None:
    sealed = records.key.seal(sample.to_bytes(), _label(student, lecture))
    now = records.now()
    with records.writing() as sql:
        if "signature" not in consented(records, student):
            return
        sql.execute(
            "INSERT OR IGNORE INTO sheet_signatures VALUES (?, ?, ?, ?, ?, ?)",
            [student, lecture, model, now, now + SHEET_SIGNATURE_DAYS * 86_400, sealed],
        )
        sql.execute(
            """DELETE FROM sheet_signatures WHERE student = ?1 AND rowid NOT IN (
                SELECT rowid FROM sheet_signatures WHERE student = ?1
                ORDER BY rowid DESC LIMIT ?2)""",
            [student, MOST_KEPT],
        )


def recent_signatures(records: Records, student: str, model: str) -> dict[str, SignatureSample]:
    """By lecture."""
    rows = records.rows(
        """SELECT lecture, sealed FROM sheet_signatures
        WHERE student = ? AND model = ? AND erase_at > ?""",
        [student, model, records.now()],
    )
    return {
        lecture: SignatureSample.from_bytes(records.key.open(sealed, _label(student, lecture)))
        for lecture, sealed in rows
    }


def _label(student: str, lecture: str) -> str:
    return f"sheet signature of {student} at {lecture}"
