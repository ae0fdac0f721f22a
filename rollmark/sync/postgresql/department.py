"""Terms, holidays, leave, tags, thresholds and students' links: their central shape."""

import json
from collections.abc import Mapping
from datetime import date

from rollmark.records.database import Records
from rollmark.sync.postgresql.tables import Key, Row, Table

_BY_ID = {"id": "subject"}
_DAYS = {"first_day": "date", "last_day": "date"}


def _table(
    name: str,
    columns: Mapping[str, str],
    key: Mapping[str, str] = _BY_ID,
    blanks: Mapping[str, str] | None = None,
    afterwards: str = "",
) -> Table:
    """One whose rows are the same at a door. `afterwards` is SQL to run for each fetched row."""
    names = ", ".join(columns)

    def read(records: Records, keys: list[Key]) -> list[Row]:
        parts = ", ".join(f"value ->> {index}" for index in range(len(key)))
        sql = f"""SELECT {names} FROM {name}
            WHERE ({", ".join(key)}) IN (SELECT {parts} FROM json_each(?))"""
        return [dict(row) for row in records.rows(sql, [json.dumps(keys)])]

    def write(records: Records, rows: list[Row]) -> None:
        stored = [
            {column: str(item) if isinstance(item, date) else item for column, item in row.items()}
            for row in rows
        ]
        upsert = f"""INSERT INTO {name} ({names}) VALUES ({", ".join(f":{c}" for c in columns)})
            ON CONFLICT DO UPDATE SET {", ".join(f"{c} = :{c}" for c in columns if c not in key)}"""
        for statement in filter(None, (upsert, afterwards)):
            records.connection.executemany(statement, stored)

    return Table(name, columns, key, blanks or {}, read, write)


_NAMED_DAYS = {"id": "text", "name": "text", **_DAYS, "removed": "boolean"}

OF_THE_SITE = (
    _table("terms", _NAMED_DAYS),
    _table("holidays", _NAMED_DAYS),
    _table("thresholds", {"id": "text", "rate": "float8", "missed_in_a_row": "integer"}),
)
OF_A_STUDENT = (
    _table(
        "leave",
        {**dict.fromkeys(["id", "student", "course", "who"], "text"), **_DAYS}
        | {"at": "time", "removed": "boolean"},
        blanks={"removed": "false"},
        afterwards="UPDATE leave SET sealed_reason = NULL WHERE id = :id AND removed",
    ),
    _table(
        "tags",
        dict.fromkeys(["student", "name", "value"], "text"),
        key={"student": "subject ->> 0", "name": "subject ->> 1"},
    ),
    _table(
        "student_links",
        {"id": "text", "student": "text", "generation": "integer"}
        | {"revokes": "boolean", "at": "time"},
    ),
)
