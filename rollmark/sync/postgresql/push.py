"""Sends a door's edits and marks to the central database. Sending again changes nothing."""

import json
import sqlite3
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from rollmark.records.database import Records, as_list
from rollmark.records.marks import COLUMNS
from rollmark.sync.cursors import UNSENT, Cursor, newest, save_cursor
from rollmark.sync.postgresql.conflicts import find_conflicts, held_ids
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time, value
from rollmark.sync.postgresql.department import OF_A_STUDENT, OF_THE_SITE
from rollmark.sync.postgresql.tables import STUDENTS, TABLES, Key, Row, Table

NAME = "postgresql"
MARKS_A_BATCH = 10_000

_MARK_TYPES = {
    **dict.fromkeys(COLUMNS.split(", "), "text"),
    **dict.fromkeys(["confidence", "at", "monotonic_s"], "float8"),
    **dict.fromkeys(["sequence", "clock_trusted", "revision"], "int8"),
}
_ARRIVING = ", ".join(f"{name} {kind}" for name, kind in _MARK_TYPES.items())
_CONVERTED = ", ".join(
    {"at": "to_timestamp(at)", "clock_trusted": "clock_trusted <> 0"}.get(name, name)
    for name in _MARK_TYPES
)


@dataclass(slots=True)
class _Change:
    new: bool = False  # to this door, which has not seen what the centre may have for it
    fields: set[str] = field(default_factory=set)


def push(records: Records, central: Central, cursor: Cursor) -> set[str]:
    """Returns the batches of marks that it wrote."""
    # Taken before the edits, so that every one of these marks finds its student and lecture.
    last_mark = newest(records, "marks")
    _push_edits(records, central, cursor)
    batches, held = set(), as_list(cursor.notes["held"])
    while cursor.marks < last_mark:
        rows = records.connection.execute(
            f"""SELECT {COLUMNS}, n FROM marks WHERE {UNSENT} AND n <= :last
            AND student NOT IN (SELECT value FROM json_each(:held))
            ORDER BY n LIMIT {MARKS_A_BATCH}""",
            {**asdict(cursor), "last": last_mark, "held": held},
        ).fetchall()
        if rows:
            cursor.notes["pushed"] = _push_marks(central, rows)
            batches.add(cursor.notes["pushed"])
        cursor.marks = rows[-1][-1] if len(rows) == MARKS_A_BATCH else last_mark
        save_cursor(records, NAME, cursor)
    return batches


def _push_marks(central: Central, rows: list[tuple[Any, ...]]) -> str:
    central.execute(f"CREATE TEMP TABLE IF NOT EXISTS arriving ({_ARRIVING}, n int8)")
    with central.transaction():
        central.execute("TRUNCATE arriving")
        with central.cursor().copy("COPY arriving FROM STDIN (FORMAT binary)") as copy:
            copy.set_types([*_MARK_TYPES.values(), "int8"])
            for row in rows:
                copy.write_row(_storable(list(row)) if "\0" in row[6] + row[7] else row)
        batch = str(value(central, "SELECT this_batch()"))
        central.execute(
            f"""INSERT INTO marks ({COLUMNS}, batch) SELECT {_CONVERTED}, %s FROM arriving
            ON CONFLICT (id) DO NOTHING""",
            [batch],
        )
    return batch


def _storable(item: Any) -> Any:
    """PostgreSQL's text has no NUL, and one such row would hold up all that follow it."""
    if isinstance(item, list):
        return [_storable(part) for part in item]
    return item.replace("\0", "") if isinstance(item, str) else item


def unsent_edits(records: Records, cursor: Cursor, table: Table) -> list[sqlite3.Row]:
    """The edits not yet pushed: each one's `n`, `token` and `fields`, then its row's key."""
    return records.rows(
        f"""SELECT n, token, fields, {", ".join(table.key.values())} FROM sync_edits
        WHERE n > ? AND kind = ? AND token IS NOT NULL ORDER BY n""",
        [cursor.edits or 0, table.name],
    )


def _push_edits(records: Records, central: Central, cursor: Cursor) -> None:
    if cursor.edits == newest(records, "sync_edits"):
        return
    with records.connection as sql:
        sql.execute("BEGIN")  # one snapshot, in which every row's parents are also found
        last_edit = newest(records, "sync_edits")
        work = []
        for table in (*TABLES, *OF_THE_SITE, *OF_A_STUDENT):
            edits = unsent_edits(records, cursor, table)
            keys = [tuple(edit)[3:] for edit in edits]
            if cursor.edits is None:
                every = f"SELECT {', '.join(table.key)} FROM {table.name} ORDER BY rowid"
                keys = [tuple(row) for row in records.rows(every)]
            work.append((table, edits, table.read(records, list(dict.fromkeys(keys)))))
    if any(rows for _, _, rows in work):
        with one_door_at_a_time(central):
            for table, edits, rows in (each for each in work if each[1] or each[2]):
                changes = _changes(central, edits)
                if table is STUDENTS:
                    _find_conflicts(records, central, rows, changes)
                    cursor.notes["held"] = sorted({*held_ids(records), *cursor.notes["held"]})
                held = set(cursor.notes["held"])
                sendable = [row for row in rows if table.student_of(row) not in held]
                _merge(central, table, sendable, changes)
            batch = str(value(central, "SELECT this_batch()"))
        cursor.notes["pushed"] = batch
    cursor.edits = last_edit
    save_cursor(records, NAME, cursor)


def _find_conflicts(
    records: Records, central: Central, students: list[Row], changes: dict[Key, _Change]
) -> None:
    """Among the students whose name the centre has not had from this door before."""
    renamed = {id_ for (id_,), each in changes.items() if "name" in each.fields and not each.new}
    same = {id_ for (id_,), each in changes.items() if not each.new} - renamed
    find_conflicts(records, central, [row for row in students if row["id"] not in same], renamed)


def _changes(central: Central, edits: list[sqlite3.Row]) -> dict[Key, _Change]:
    """What each row's edits changed, leaving out those that the centre has had before."""
    fresh = central.execute(
        """INSERT INTO applied_edits SELECT json_array_elements_text(%s)::uuid
        ON CONFLICT DO NOTHING RETURNING uuid_send(token)""",
        [json.dumps([edit["token"].hex() for edit in edits])],
    )
    tokens = {token for (token,) in fresh}
    changes: defaultdict[Key, _Change] = defaultdict(_Change)
    for _, token, fields, *key in edits:
        change = changes[tuple(key)]
        if token in tokens:
            change.new |= not fields
            # The groups on a door's first list are part of that list, not a change to the centre's.
            if not (change.new and fields.startswith("groups")):
                change.fields.update(fields.split())
    return changes


def _merge(central: Central, table: Table, rows: list[Row], changes: dict[Key, _Change]) -> None:
    """An edited column replaces the centre's; a row that is new to the door only fills blanks."""
    alike = defaultdict(list)
    for row in rows:
        change = changes.get(table.key_of(row)) or _Change(new=True)
        stored = {name: _storable(item) for name, item in row.items()}
        alike[change.new, frozenset(change.fields & table.columns.keys())].append(stored)
    names = ", ".join(table.columns)
    types = ", ".join(f"{n} {'float8' if t == 'time' else t}" for n, t in table.columns.items())
    values = ", ".join(f"to_timestamp({n})" if t == "time" else n for n, t in table.columns.items())
    for (new, fields), group in alike.items():
        # Touched even if nothing changes, so that the door fetches what the centre has.
        updates = {"batch": "excluded.batch"}
        for name, blank in table.blanks.items() if new else ():
            updates[name] = (
                f"CASE WHEN t.{name} IS NOT DISTINCT FROM {blank} "
                f"THEN excluded.{name} ELSE t.{name} END"
            )
        updates |= {name: f"excluded.{name}" for name in fields}
        central.execute(
            f"""INSERT INTO {table.name} AS t ({names})
            SELECT {values} FROM json_to_recordset(%s) AS r ({types})
            ON CONFLICT ({", ".join(table.key)})
            DO UPDATE SET {", ".join(f"{name} = {to}" for name, to in updates.items())}""",
            [json.dumps(group)],
        )
