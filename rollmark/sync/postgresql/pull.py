"""Fetches what other doors and the office have written."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from psycopg.rows import dict_row

from rollmark.records.database import Records
from rollmark.records.marks import Mark, store_marks
from rollmark.sync.cursors import UNSENT, Cursor, newest, save_cursor
from rollmark.sync.postgresql.connection import Central, value
from rollmark.sync.postgresql.department import OF_A_STUDENT, OF_THE_SITE
from rollmark.sync.postgresql.meeting import Meeting
from rollmark.sync.postgresql.push import MARKS_A_BATCH, NAME, unsent_edits
from rollmark.sync.postgresql.tables import (
    CHECKS,
    COURSES,
    LECTURES,
    MEMBERSHIPS,
    STUDENTS,
    Row,
    Table,
)

ROWS_A_WRITE = 2000  # the door waits for the write lock no longer than these take
PAUSE_S = 0.005  # between two writes: longer than a waiting door takes to ask again

Item = TypeVar("Item")

_IN_RANGE = "position > %(after)s AND position <= %(head)s"
_CHANGED = f"batch = ANY (ARRAY(SELECT id FROM batches WHERE {_IN_RANGE}))"
_FOLLOWED = "(%(courses)s::text[] IS NULL OR {} = ANY (%(courses)s))"
_AMONG = "id IN (SELECT json_array_elements_text(%(ids)s))"
_MARK = ", ".join("date_part('epoch', at)" if name == "at" else name for name in Mark._fields)


def in_turns(items: Sequence[Item], size: int = ROWS_A_WRITE) -> Iterator[Sequence[Item]]:
    """Parts to write one at a time, with room between them for the door's own writes."""
    for start in range(0, len(items), size):
        if start:
            time.sleep(PAUSE_S)
        yield items[start : start + size]


@dataclass(slots=True)
class Pull:
    records: Records
    central: Central
    cursor: Cursor
    courses: list[str] | None  # those that this door follows; None: all
    has_mended: bool = False  # and so has something more to send

    def run(self, own_batches: set[str]) -> int:
        """Returns how many marks were new to this door."""
        notes = self.cursor.notes
        if notes.get("courses") != self.courses:
            notes.update(courses=self.courses, rows_at=0, marks_at=0)
        head = value(self.central, "SELECT number_batches()")
        if head == notes.get("marks_at", 0):
            return 0
        last = value(self.central, "SELECT id::text FROM batches WHERE position = %s", [head])
        notes["seen"] = [last, head]
        scope = {"head": head, "courses": self.courses}
        self._rows({**scope, "after": notes.get("rows_at", 0)})
        notes["rows_at"] = head
        return self._marks({**scope, "after": notes.get("marks_at", 0)}, own_batches)

    def _rows(self, scope: dict[str, Any]) -> None:
        self._fetch(COURSES, f"{_CHANGED} AND {_FOLLOWED.format('id')}", scope)
        held = self.records.value("SELECT json_group_array(id) FROM students")
        self._fetch(STUDENTS, f"{_CHANGED} AND {_AMONG}", {**scope, "ids": held})
        changed = f"{_CHANGED} AND {_FOLLOWED.format('course')}"
        self._fetch(MEMBERSHIPS, f"{changed} ORDER BY list_order", scope)
        self._fetch(LECTURES, changed, scope)
        self._department(scope)
        self._fetch(CHECKS, changed, scope)
        clashes = self.central.execute(
            f"""SELECT mark, other_mark, date_part('epoch', other_at),
                coalesce(nullif(other_place, ''), 'another door')
            FROM distant_doors JOIN clashes USING (mark, other_mark)
            JOIN lectures l ON l.id = lecture WHERE {_IN_RANGE} AND {_FOLLOWED.format("course")}""",
            scope,
        ).fetchall()
        for part in in_turns(clashes):
            with self.records.writing() as sql:
                sql.executemany("INSERT OR IGNORE INTO sync_clashes VALUES (?, ?, ?, ?)", part)

    def _department(self, scope: dict[str, Any]) -> None:
        """Of students, only for those held here: all that there is on each who is new."""
        for table in OF_THE_SITE:
            self._fetch(table, _CHANGED, scope)
        # The last student's id is noted too, since a backup may number the rows anew.
        ((last, newest_id, held, new),) = self.records.rows(
            """SELECT max(rowid), id, json_group_array(id), json_group_array(id) FILTER (
                WHERE rowid > coalesce((SELECT rowid FROM students WHERE rowid = ? AND id = ?), 0))
            FROM students""",
            self.cursor.notes.get("students_at", [0, ""]),
        )
        among = "student IN (SELECT json_array_elements_text(%(ids)s))"
        for table in OF_A_STUDENT:
            for when, ids in ((_CHANGED, held), (f"NOT {_CHANGED}", new)):
                if ids != "[]":
                    self._fetch(table, f"{when} AND {among}", {**scope, "ids": ids})
        self.cursor.notes["students_at"] = [last, newest_id]

    def _fetch(self, table: Table, where: str, arguments: dict[str, Any]) -> None:
        columns = ", ".join(
            f"date_part('epoch', {name}) AS {name}" if kind == "time" else name
            for name, kind in table.columns.items()
        )
        reading = self.central.cursor(row_factory=dict_row, binary=True)
        query = f"SELECT {columns} FROM {table.name} WHERE {where}"
        held = set(self.cursor.notes["held"])
        rows = [
            row
            for row in reading.execute(query, arguments).fetchall()
            if table.student_of(row) not in held
        ]
        for column, parent in (("course", COURSES), ("student", STUDENTS)):
            if column in table.columns and table not in OF_A_STUDENT:
                self._require(parent, (row[column] for row in rows))
        for part in in_turns(rows):
            self._store(table, part)

    def _require(self, table: Table, ids: Iterable[str]) -> None:
        missing = self.records.value(
            f"""SELECT json_group_array(value) FROM json_each(?)
            WHERE NOT EXISTS (SELECT 1 FROM {table.name} t WHERE t.id = value)""",
            [json.dumps(list(set(ids)))],
        )
        if missing != "[]":
            self._fetch(table, _AMONG, {"ids": missing})

    def _store(self, table: Table, rows: Sequence[Row]) -> None:
        with self.records.writing() as sql:
            # A row edited here since the push is left alone: the next push brings it back merged.
            edited = {tuple(edit)[3:] for edit in unsent_edits(self.records, self.cursor, table)}
            rows = [row for row in rows if table.key_of(row) not in edited]
            meeting = Meeting(self.records, rows) if table is LECTURES else None
            before = newest(self.records, "sync_edits")
            table.write(self.records, rows)
            sql.execute("UPDATE sync_edits SET token = NULL WHERE n > ?", [before])
            if meeting and meeting.mend():
                self.has_mended = True

    def _marks(self, scope: dict[str, Any], own_batches: set[str]) -> int:
        batches = self.central.execute(
            f"""SELECT id::text, position, marks FROM batches WHERE {_IN_RANGE} AND marks > 0
                AND (%(courses)s::text[] IS NULL OR courses && %(courses)s) ORDER BY position""",
            scope,
        ).fetchall()
        new, page, size = 0, [], 0
        for batch, position, marks in batches:
            if batch not in own_batches:
                page.append(batch)
                size += marks
            if size >= MARKS_A_BATCH:
                new += self._page(page, position)
                page, size = [], 0
        return new + self._page(page, scope["head"])

    def _page(self, batches: list[str], reached: int) -> int:
        course = "(SELECT course FROM lectures l WHERE l.id = lecture)"
        marks: list[Any] = self.central.execute(
            f"""SELECT {_MARK} FROM marks WHERE batch = ANY (%(batches)s::uuid[])
            AND {_FOLLOWED.format(course)} ORDER BY at, sequence""",
            {"batches": batches, "courses": self.courses},
            binary=True,
            prepare=False,
        ).fetchall()
        if held := set(self.cursor.notes["held"]):
            marks = [mark for mark in marks if mark[1] not in held]
        self._require(STUDENTS, (mark[1] for mark in marks))
        self._require(LECTURES, (mark[2] for mark in marks))
        new = sum(self._keep(part) for part in in_turns(marks))
        self.cursor.notes["marks_at"] = reached
        save_cursor(self.records, NAME, self.cursor)
        return new

    def _keep(self, marks: Sequence[Mark]) -> int:
        """Stores them so that they are neither sent back nor counted as a backlog."""
        records, cursor = self.records, self.cursor
        with records.writing():
            # Asked first, because a door put back from a disk image fetches marks of its own.
            unsent = records.value(
                f"SELECT n FROM marks WHERE {UNSENT} ORDER BY n LIMIT 1", asdict(cursor)
            )
            new = store_marks(records, marks)
            cursor.fetched, cursor.fetched_as = newest(records, "marks"), str(records.fact("door"))
            cursor.marks = cursor.fetched if unsent is None else unsent - 1
            save_cursor(records, NAME, cursor)
        return new
