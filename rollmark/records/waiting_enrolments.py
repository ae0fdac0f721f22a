"""Samples that students gave by themselves, sealed until a lecturer confirms who gave them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rollmark.errors import NotFoundError
from rollmark.records.database import IN_LIST, Records, as_list

KEPT_DAYS = 7
Part = Literal["sealed", "sealed_picture"]

_SELECT = "SELECT id, student, at FROM waiting_enrolments"
_GONE = "That enrolment has been confirmed or erased already."


@dataclass(frozen=True, slots=True)
class WaitingEnrolment:
    id: str
    student: str
    at: float


def label(waiting: str, part: Part) -> str:
    return f"{part} of waiting enrolment {waiting}"


def insert_waiting(
    records: Records, waiting: WaitingEnrolment, picture: bytes, samples: bytes
) -> None:
    sealed_picture = records.key.seal(picture, label(waiting.id, "sealed_picture"))
    sealed = records.key.seal(samples, label(waiting.id, "sealed"))
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO waiting_enrolments VALUES (?, ?, ?, ?, ?)",
            [waiting.id, waiting.student, waiting.at, sealed_picture, sealed],
        )


def waiting_of(records: Records, students: Iterable[str]) -> list[WaitingEnrolment]:
    """Oldest first."""
    rows = records.rows(f"{_SELECT} WHERE student {IN_LIST} ORDER BY rowid", [as_list(students)])
    return [WaitingEnrolment(*row) for row in rows]


def get_waiting(records: Records, waiting: str) -> WaitingEnrolment:
    for row in records.rows(f"{_SELECT} WHERE id = ?", [waiting]):
        return WaitingEnrolment(*row)
    raise NotFoundError(_GONE)


def open_waiting(records: Records, waiting: str, part: Part) -> bytes:
    sealed = records.value(f"SELECT {part} FROM waiting_enrolments WHERE id = ?", [waiting])
    if sealed is None:
        raise NotFoundError(_GONE)
    return records.key.open(sealed, label(waiting, part))


def delete_waiting(records: Records, waiting: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM waiting_enrolments WHERE id = ?", [waiting])


def erase_old_waiting(records: Records, now: float) -> int:
    with records.writing() as sql:
        before = now - KEPT_DAYS * 86_400
        return sql.execute("DELETE FROM waiting_enrolments WHERE at < ?", [before]).rowcount
