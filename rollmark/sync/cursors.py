"""How far each target has got, and what lies beyond."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from rollmark.records.database import Records

# Marks that a target lacks. Those up to :fetched came from it, unless made here in the meantime.
UNSENT = "n > :marks AND (n > :fetched OR door = :fetched_as)"


@dataclass(slots=True)
class Cursor:
    marks: int = 0  # the target has every mark up to this `n`
    edits: int | None = None  # and every edit up to this one; None: it needs everything
    fetched: int = 0  # the last `n` of a mark that came from the target
    fetched_as: str = ""  # this door's id at that time
    notes: dict[str, Any] = field(default_factory=dict)  # the target's own


def load_cursor(records: Records, target: str) -> Cursor:
    saved = records.value("SELECT cursor FROM sync_targets WHERE name = ?", [target])
    return Cursor(**json.loads(saved or "{}"))


def save_cursor(records: Records, target: str, cursor: Cursor) -> None:
    with records.writing() as sql:
        sql.execute(
            """INSERT INTO sync_targets (name, cursor) VALUES (?, ?)
            ON CONFLICT DO UPDATE SET cursor = excluded.cursor""",
            [target, json.dumps(asdict(cursor))],
        )


def newest(records: Records, table: str) -> int:
    """The last `n` that `marks` or `sync_edits` gave out, even if that row has gone."""
    return int(records.value("SELECT seq FROM sqlite_sequence WHERE name = ?", [table]) or 0)


def changed_courses(records: Records, cursor: Cursor, now: float) -> set[str]:
    """Those whose register may differ from when the cursor was saved, at its note `at`."""
    calendar = "SELECT 1 FROM sync_edits WHERE n > ? AND kind IN ('terms', 'holidays')"
    if cursor.edits is None or records.value(calendar, [cursor.edits]):
        return {row[0] for row in records.rows("SELECT id FROM courses")}
    rows = records.rows(
        """SELECT course FROM lectures WHERE id IN (SELECT lecture FROM marks WHERE n > :marks)
        UNION SELECT course FROM sync_edits WHERE n > :edits AND course IS NOT NULL
        UNION SELECT course FROM memberships WHERE student IN (
            SELECT subject FROM sync_edits WHERE n > :edits AND kind = 'students')
        -- A lecture's end makes absences, with nothing written.
        UNION SELECT course FROM lectures
            WHERE ends_at > min(:then, :now) AND ends_at <= max(:then, :now)""",
        {"marks": cursor.marks, "edits": cursor.edits, "then": cursor.notes["at"], "now": now},
    )
    return {row[0] for row in rows}


def forget_sent_edits(records: Records, targets: list[str]) -> None:
    """A target that is no longer set up loses its cursor, and gets everything if it returns."""
    with records.writing() as sql:
        sql.execute(
            "DELETE FROM sync_targets WHERE name NOT IN (SELECT value FROM json_each(?))",
            [json.dumps(targets)],
        )
        reached = [load_cursor(records, target).edits or 0 for target in targets]
        limit = min(reached, default=newest(records, "sync_edits"))
        sql.execute("DELETE FROM sync_edits WHERE n <= ?", [limit])
