"""Entries: each thing that a timetable or the Start button has said of a lecture.

Files and doors may make several for one lecture. `lectures.py` reads and changes them together.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from rollmark.errors import InputError
from rollmark.records.database import Parameters, Records
from rollmark.records.merging import LONGEST_S, Span, merge_stored


class Listing(NamedTuple):
    """An entry as its timetable last gave it, which tells the file's changes from a person's."""

    starts_at: float
    ends_at: float
    title: str = ""
    room: str = ""
    event: str = ""  # a calendar's own name for it, which survives a move


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    course: str
    group: str  # empty: the whole course
    starts_at: float
    ends_at: float
    title: str = ""
    room: str = ""
    on_the_spot: bool = False
    cancelled: bool = False
    watched: bool = False  # a working door saw it begin
    taken: bool | None = None  # a person's word on whether attendance was
    dropped: bool = False  # cancelled by a timetable, and not by a person
    listed: Listing | None = None  # None: no timetable has given it, or none since 0.1.0
    due_end: float | None = None  # if it was ended early, when it would have ended

    @property
    def span(self) -> Span:
        times = self.starts_at, self.ends_at
        return Span(self.group, *times, self.id, self.on_the_spot, self.cancelled)

    @property
    def listing(self) -> Listing:
        return self.listed or Listing(self.starts_at, self.ends_at, self.title, self.room)

    @property
    def is_moved_by_hand(self) -> bool:
        return not overlap(self, self.listing)

    def moved(self, starts_at: float, ends_at: float) -> Self:
        """What was seen or said of its attendance does not hold for quite another time."""
        new = replace(self, starts_at=starts_at, ends_at=ends_at, due_end=None)
        return new if overlap(self, new) else replace(new, watched=False, taken=None)


def overlap(one: Entry | Listing, other: Entry | Listing) -> bool:
    shared_s = min(one.ends_at, other.ends_at) - max(one.starts_at, other.starts_at)
    return shared_s > 0 or one.starts_at == other.starts_at


def derived_id(*parts: object) -> str:
    """The same at every door that derives it."""
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:32]


def entry_of(row: sqlite3.Row | dict[str, Any]) -> Entry:
    """From a row of `lectures`, a door's or the centre's."""
    return Entry(
        *(row["id"], row["course"], row["group_name"], row["starts_at"], row["ends_at"]),
        *(row["title"], row["room"], bool(row["on_the_spot"]), bool(row["cancelled"])),
        watched=bool(row["watched"]),
        taken=None if row["taken"] is None else bool(row["taken"]),
        dropped=bool(row["dropped"] and row["cancelled"]),
        listed=Listing(*json.loads(row["listed"])) if row["listed"] else None,
        due_end=row["due_end"],
    )


def entries_where(records: Records, where: str, parameters: Parameters) -> dict[str, list[Entry]]:
    """By the id of their lecture. A lecture's own entry comes first, then the rest by rank."""
    found: dict[str, list[Entry]] = {}
    for row in records.rows(
        f"""SELECT * FROM lectures WHERE {where}
        ORDER BY id != counts_as, cancelled, on_the_spot, starts_at, id""",
        parameters,
    ):
        found.setdefault(row["counts_as"], []).append(entry_of(row))
    return found


def course_entries(records: Records, course: str) -> dict[str, list[Entry]]:
    return entries_where(records, "course = ?", [course])


def lecture_entries(records: Records, lecture: str) -> list[Entry]:
    """Of the lecture that has an entry with this id."""
    same = "counts_as = (SELECT counts_as FROM lectures WHERE id = ?)"
    return next(iter(entries_where(records, same, [lecture]).values()), [])


def is_in_use(records: Records, entry: str) -> bool:
    return bool(records.value("SELECT 1 FROM lectures WHERE id = ?", [entry]))


def save_entries(records: Records, entries: Iterable[Entry]) -> None:
    """Adds them, or changes those with their ids, and works out their courses' lectures again."""
    rows: list[dict[str, Any]] = []
    for entry in entries:
        if not 0 <= entry.ends_at - entry.starts_at <= LONGEST_S:
            raise InputError("A lecture ends after it starts, and within 24 hours.")
        row = {name: getattr(entry, name) for name in Entry.__slots__}
        rows.append(row | {"listed": entry.listed and json.dumps(entry.listed)})
    with records.writing() as sql:
        sql.executemany(
            """INSERT INTO lectures VALUES (:id, :course, :group, :starts_at, :ends_at, :title,
                :room, :on_the_spot, :cancelled, :watched, :id, :taken, :dropped, :listed, :due_end)
            ON CONFLICT DO UPDATE SET group_name = :group, starts_at = :starts_at,
                ends_at = :ends_at, title = :title, room = :room, cancelled = :cancelled,
                watched = :watched, taken = :taken, dropped = :dropped, listed = :listed,
                due_end = :due_end""",
            rows,
        )
        merge_stored(sql, {row["course"] for row in rows})
