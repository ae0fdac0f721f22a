"""Attempts that did not become marks: failed tries, and those that await the lecturer."""

import uuid
from dataclasses import dataclass
from typing import Literal

from rollmark.errors import NotFoundError
from rollmark.records.audit import audit
from rollmark.records.database import Records
from rollmark.records.lectures import get_lecture
from rollmark.records.marks import arrival_status, correct

MAX_TRIES = 3
PICTURE_DAYS = 7

_IN_LECTURE = "lecture IN (SELECT id FROM lectures WHERE counts_as = ?)"
_SELECT = """SELECT id, lecture, student, at, cause, confidence,
    sealed_face IS NOT NULL, sealed_signature IS NOT NULL FROM reviews"""


@dataclass(frozen=True, slots=True)
class Review:
    id: str
    lecture: str
    student: str
    at: float
    cause: str  # in plain words
    confidence: float | None
    has_face: bool
    has_signature: bool


def failed_tries(records: Records, lecture: str, student: str) -> int:
    sql = f"SELECT count(*) FROM failed_tries WHERE {_IN_LECTURE} AND student = ?"
    return int(records.value(sql, [lecture, student]))


def count_failure(records: Records, lecture: str, student: str, cause: str) -> int:
    """Returns how many tries have now failed."""
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO failed_tries VALUES (?, ?, ?, ?)", [student, lecture, records.now(), cause]
        )
        return failed_tries(records, lecture, student)


def ask_lecturer(
    records: Records,
    lecture: str,
    student: str,
    cause: str,
    *,
    confidence: float | None = None,
    face_jpeg: bytes | None = None,
    signature_png: bytes | None = None,
) -> None:
    """Queues an attempt, in place of this student's earlier one."""
    review = uuid.uuid4().hex
    face, signature = (
        picture and records.key.seal(picture, f"{kind} picture {review}")
        for kind, picture in (("face", face_jpeg), ("signature", signature_png))
    )
    with records.writing() as sql:
        sql.execute(
            "INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [review, lecture, student, records.now(), cause, confidence, face, signature],
        )


def list_reviews(records: Records, lecture: str) -> list[Review]:
    rows = records.rows(f"{_SELECT} WHERE {_IN_LECTURE} ORDER BY at", [lecture])
    return [Review(*row) for row in rows]


def get_review(records: Records, review: str) -> Review:
    for row in records.rows(f"{_SELECT} WHERE id = ?", [review]):
        return Review(*row)
    raise NotFoundError("That attempt has already been settled.")


def review_picture(records: Records, review: str, kind: Literal["face", "signature"]) -> bytes:
    """A JPEG of the face, or a PNG of the signature."""
    column = {"face": "sealed_face", "signature": "sealed_signature"}[kind]
    sealed = records.value(f"SELECT {column} FROM reviews WHERE id = ?", [review])
    if not sealed:
        raise NotFoundError("That picture is no longer kept.")
    return records.key.open(sealed, f"{kind} picture {review}")


def settle(records: Records, review: str, *, accept: bool, who: str, reason: str = "") -> None:
    """Accepting marks the student as of their attempt; declining leaves their status alone."""
    with records.writing() as sql:
        found = get_review(records, review)
        sql.execute("DELETE FROM reviews WHERE id = ?", [review])
        if accept:
            status = arrival_status(records, get_lecture(records, found.lecture), found.at)
            reason = reason or f"Accepted after review: {found.cause}"
            correct(records, found.lecture, found.student, status, who=who, reason=reason)
        else:
            audit(records, who, "declined an attempt", found.student)
    records.purge()
