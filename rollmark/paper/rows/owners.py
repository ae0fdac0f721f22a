"""Whose each row is: as Rollmark printed it, as its print reads, or by its place in a list."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from rollmark.messages import Message
from rollmark.paper.rows.roster_matching import Fit, fit_rows, match_rows
from rollmark.paper.rows.transcript import Row, Transcript
from rollmark.records.courses import Student, get_student, list_students
from rollmark.records.database import Records
from rollmark.reports.register import lecture_roster
from rollmark.searching import plain

# By name is how a lecture's page lists its roster. Commands and exports list it as imported.
Order = Literal["name", "imported", "number"]

UNMATCHED = Message("row-unmatched")
_PUNCTUATION = str.maketrans("-,.'’", "\x21\x22\x23\x24\x24")  # in the order that browsers sort it


@dataclass(frozen=True, slots=True)
class Owner:
    student: str | None
    doubt: Message | None = None  # why there is no student, unless a person has said so
    likely: tuple[str, ...] = ()


def expected_at(records: Records, course: str, lectures: Collection[str]) -> list[Student]:
    """As imported. With no lecture, the whole course."""
    expected = {row.student: None for each in lectures for row in lecture_roster(records, each)}
    return list(expected) if lectures else list_students(records, course)


def in_order(students: list[Student], order: Order) -> list[Student]:
    if order == "imported":
        return students
    return sorted(students, key=lambda s: _natural(s.name if order == "name" else s.id))


def student_name(records: Records, student: str | None) -> Message:
    if student is None:
        return Message("someone-else")
    return Message("student", name=get_student(records, student).name, id=student)


class RowOwners:
    """Takes pages in turn. With an `order`, the rows for the same lectures run on across them."""

    def __init__(self, records: Records, order: Order | None) -> None:
        self._records, self._order = records, order
        self._rows_read: Counter[frozenset[str]] = Counter()

    def of(
        self, transcript: Transcript, roster: list[Student], lectures: Collection[str]
    ) -> list[Owner]:
        if transcript.printed:
            return [Owner(student) for student in transcript.printed.students]
        rows = transcript.rows
        words = [row.words for row in rows]
        if not self._order:
            return list(map(self._by_print, rows, fit_rows(words, roster)))
        first = self._rows_read[frozenset(lectures)]
        self._rows_read[frozenset(lectures)] += len(rows)
        listed = iter(in_order(roster, self._order)[first:])
        printed = match_rows(words, roster)
        return [self._by_place(next(listed, None), reads, printed) for reads in printed]

    def _by_print(self, row: Row, fit: Fit) -> Owner:
        if fit.student:
            return Owner(fit.student)
        doubt = UNMATCHED
        if fit.fault == "repeated":
            doubt = Message("student-on-two-rows", name=student_name(self._records, fit.likely[0]))
        elif fit.fault == "disagrees":
            name = student_name(self._records, fit.likely[0])
            doubt = Message("row-disagrees", text=" ".join(row.words), name=name)
        return Owner(None, doubt, fit.likely)

    def _by_place(
        self, listed: Student | None, reads: str | None, printed: list[str | None]
    ) -> Owner:
        """`reads` is whom the row's own print names, and `printed` has that for the whole page."""
        if listed is None:
            return Owner(None, UNMATCHED, (reads,) if reads else ())
        if reads == listed.id or not (reads or listed.id in printed):
            return Owner(listed.id)
        doubt = Message("row-out-of-order", name=student_name(self._records, listed.id))
        return Owner(None, doubt, (reads,) if reads else ())


def _natural(text: str) -> tuple[str, str]:
    """As a browser sorts: by letters, with numbers by value, and only then by accents."""
    padded = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(30), plain(text))
    return padded.translate(_PUNCTUATION), text.casefold()
