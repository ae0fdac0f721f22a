"""Attempts that did not become marks: failed tries, and those that await the lecturer."""

import sqlite3
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from rollmark.errors import NotFoundError
from rollmark.messages import Message
from rollmark.records.database import IN_LIST, Records, as_list

MAX_TRIES = 3
PICTURE_DAYS = 7
MAX_WAITING = 12  # of one student at one lecture; past that, the first and the latest are kept
VISIT_S = 60  # a student who was asked to sign once more has done so, or gone, within this time
SAYS_HERE = Message("says-here")  # the cause for a student who has no way to check in yet

_PICTURES = {"face": "sealed_face", "signature": "sealed_signature"}
_IN_LECTURE = "lecture IN (SELECT id FROM lectures WHERE counts_as = ?)"
_NOT_UNDERWAY = f"NOT (underway AND abs(at - ?) < {VISIT_S})"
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
    return len(tried_signatures(records, lecture, student))


def tried_signatures(
    records: Records, lecture: str, student: str, besides: str = ""
) -> list[float | None]:
    """For each failed try `besides` that attempt's, its signature's ratio if it had one."""
    rows = records.rows(
        f"""SELECT signature_llr FROM failed_tries
        WHERE {_IN_LECTURE} AND student = ? AND attempt IS NOT ? ORDER BY rowid""",
        [lecture, student, besides],
    )
    return [llr for (llr,) in rows]


def count_failure(
    records: Records,
    lecture: str,
    student: str,
    cause: Message,
    attempt: str | None = None,
    signature_llr: float | None = None,
) -> int:
    """Returns how many tries have now failed. One attempt is counted once."""
    with records.writing() as sql:
        give_try_back(records, student, attempt)
        sql.execute(
            "INSERT INTO failed_tries VALUES (?, ?, ?, ?, ?, ?)",
            [student, lecture, records.now(), cause.to_json(), attempt, signature_llr],
        )
        return failed_tries(records, lecture, student)


def give_try_back(records: Records, student: str, attempt: str | None) -> None:
    with records.writing() as sql:
        sql.execute(
            "DELETE FROM failed_tries WHERE attempt = ? AND student = ?", [attempt, student]
        )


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
    attempt: str | None = None,
    underway: bool = False,
) -> None:
    """Queues an attempt made `at` that time, or now, beside the student's earlier ones.

    Queued again under the same `attempt`, it takes its own place. One that is `underway` is safe
    on disk, but is not shown while the student may still be marked for it.
    """
    at = records.now() if at is None else at
    review = f"{attempt or uuid.uuid4().hex}{sha256(student.encode()).hexdigest()[:8]}"
    face, signature = (
        picture and records.key.seal(picture, label(review, kind))
        for kind, picture in (("face", face_jpeg), ("signature", signature_png))
    )
    with records.writing() as sql:
        sql.execute(
            "INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [review, lecture, student, at, cause.to_json(), confidence, face, signature, underway],
        )
        waiting = their_reviews(records, lecture, student)
        if len(waiting) > MAX_WAITING:
            delete_review(records, waiting[MAX_WAITING // 2].id)


def show_attempts(records: Records, attempts: Iterable[str]) -> None:
    """Their student has left the door, so they are no longer underway."""
    with records.writing() as sql:
        sql.executemany(
            "UPDATE reviews SET underway = 0 WHERE underway AND instr(id, ?) = 1",
            [[attempt] for attempt in attempts],
        )


def list_reviews(records: Records, lecture: str) -> list[Review]:
    """Oldest first, without those that are underway."""
    sql = f"{_SELECT} WHERE {_IN_LECTURE} AND {_NOT_UNDERWAY} ORDER BY at, rowid"
    return [_review(row) for row in records.rows(sql, [lecture, records.now()])]


def their_reviews(records: Records, lecture: str, student: str) -> list[Review]:
    """Oldest first, underway or not."""
    sql = f"{_SELECT} WHERE {_IN_LECTURE} AND student = ? ORDER BY at, rowid"
    return [_review(row) for row in records.rows(sql, [lecture, student])]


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
        WHERE l.course {IN_LIST} AND {_NOT_UNDERWAY}
        GROUP BY 1 ORDER BY max(r.at) DESC LIMIT ?""",
        [as_list(courses), records.now(), limit],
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
