"""Attempts that did not become marks: failed tries, and those that await the lecturer."""

import sqlite3
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rollmark.errors import NotFoundError
from rollmark.messages import Message
from rollmark.records.database import IN_LIST, Records, as_list

MAX_TRIES = 3
PICTURE_DAYS = 7

_PICTURES = {"face": "sealed_face", "signature": "sealed_signature"}
_IN_LECTURE = "lecture IN (SELECT id FROM lectures WHERE counts_as = ?)"
_SELECT = """SELECT id, lecture, student, at, cause, confidence,
    sealed_face IS NOT NULL, sealed_signature IS NOT NULL FROM reviews"""


@dataclass(frozen=True, slots=True)
class Review:
    id: str
    lecture: str
    student: str
    at: float
    cause: Message
    confidence: float | None
    has_face: bool
    has_signature: bool


def label(review: str, kind: str) -> str:
    return f"{kind} picture {review}"


def _review(row: sqlite3.Row) -> Review:
    return Review(row[0], row[1], row[2], row[3], Message.from_json(row[4]), *row[5:])


def failed_tries(records: Records, lecture: str, student: str) -> int:
    sql = f"SELECT count(*) FROM failed_tries WHERE {_IN_LECTURE} AND student = ?"
    return int(records.value(sql, [lecture, student]))


def count_failure(records: Records, lecture: str, student: str, cause: Message) -> int:
    """Returns how many tries have now failed."""
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO failed_tries VALUES (?, ?, ?, ?)",
            [student, lecture, records.now(), cause.to_json()],
        )
        return failed_tries(records, lecture, student)


def ask_lecturer(
    records: Records,
    lecture: str,
    student: str,
    cause: Message,
    *,
    confidence: float | None = None,
    face_jpeg: bytes | None = None,
    signature_png: bytes | None = None,
    at: float | None = None,
) -> None:
    """Queues an attempt made `at` that time, or now, in place of this student's earlier one."""
    at = records.now() if at is None else at
    review = uuid.uuid4().hex
    face, signature = (
        picture and records.key.seal(picture, label(review, kind))
        for kind, picture in (("face", face_jpeg), ("signature", signature_png))
    )
    with records.writing() as sql:
        sql.execute(
            "INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [review, lecture, student, at, cause.to_json(), confidence, face, signature],
        )


def list_reviews(records: Records, lecture: str) -> list[Review]:
    rows = records.rows(f"{_SELECT} WHERE {_IN_LECTURE} ORDER BY at", [lecture])
    return [_review(row) for row in rows]


def review_picture(records: Records, review: str, kind: Literal["face", "signature"]) -> bytes:
    """A JPEG of the face, or a PNG of the signature."""
    sealed = records.value(f"SELECT {_PICTURES[kind]} FROM reviews WHERE id = ?", [review])
    if not sealed:
        raise NotFoundError("That picture is no longer kept.")
    return records.key.open(sealed, label(review, kind))


def reviews_starting_with(records: Records, start: str) -> list[Review]:
    return [_review(row) for row in records.rows(f"{_SELECT} WHERE instr(id, ?) = 1", [start])]


def waiting_counts(records: Records, courses: Iterable[str], limit: int) -> dict[str, int]:
    """How many attempts wait at each of these courses' lectures, the latest first."""
    rows = records.rows(
        f"""SELECT l.counts_as, count(*) FROM reviews r JOIN lectures l ON l.id = r.lecture
        WHERE l.course {IN_LIST} GROUP BY 1 ORDER BY max(r.at) DESC LIMIT ?""",
        [as_list(courses), limit],
    )
    return dict(map(tuple, rows))


def delete_review(records: Records, review: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM reviews WHERE id = ?", [review])


def erase_pictures(records: Records, student: str, kinds: Iterable[str]) -> None:
    """Takes the pictures of these kinds out of the student's waiting attempts."""
    with records.writing() as sql:
        for kind in _PICTURES.keys() & set(kinds):
            sql.execute(f"UPDATE reviews SET {_PICTURES[kind]} = NULL WHERE student = ?", [student])
