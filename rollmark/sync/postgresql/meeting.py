"""What a door mends when another door's timetable meets what has happened here.

Each is what the import would have done, had it been made here.
"""

from collections import defaultdict
from dataclasses import replace

from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.entries import (
    Entry,
    course_entries,
    derived_id,
    entry_of,
    is_in_use,
    overlap,
    save_entries,
)
from rollmark.records.identity import history
from rollmark.records.marks import COUNTING, Mark, held_lectures, store_marks
from rollmark.records.merging import EARLY_START_S
from rollmark.sync.postgresql.tables import Row


class Meeting:
    """Made before fetched entries are stored, so that it knows what they replace."""

    def __init__(self, records: Records, rows: list[Row]) -> None:
        self._records, self._fetched = records, [entry_of(row) for row in rows]
        ids = as_list(entry.id for entry in self._fetched)
        known = records.rows(f"SELECT * FROM lectures WHERE id {IN_LIST}", [ids])
        self._before = {row["id"]: entry_of(row) for row in known}

    def mend(self) -> bool:
        """Returns whether anything was changed."""
        changes = self._records.connection.total_changes
        for new in self._fetched:
            if (old := self._before.get(new.id)) and not old.cancelled:
                self._keep_if_held(old, new)
        newcomers = [each for each in self._fetched if each.id not in self._before]
        for course in {each.course for each in newcomers}:
            self._share_edits(course, {each.id for each in newcomers})
        return self._records.connection.total_changes > changes

    def _keep_if_held(self, old: Entry, new: Entry) -> None:
        """A lecture that was held here stays, though a timetable has moved or dropped it."""
        marks = self._own_marks(old) if new.dropped or not overlap(old, new) else []
        if all(mark.status == "excused" for mark in marks):
            return
        # A person's move takes the marks along. One back to the timetable's time may be either's.
        relisted = new.listed and new.listed.starts_at != old.listing.starts_at
        made_then = any(old.starts_at - EARLY_START_S <= mark.at <= old.ends_at for mark in marks)
        put_back = new.listed and not new.is_moved_by_hand and made_then
        if not overlap(old, new) and (relisted or put_back):
            self._set_apart(old, new, marks)
        elif new.dropped:
            save_entries(self._records, [replace(new, cancelled=False, dropped=False)])

    def _set_apart(self, old: Entry, new: Entry, marks: list[Mark]) -> None:
        """Every door that held it derives the same ids, and moves only its own marks."""
        held = replace(old, id=derived_id(old.id, "held", round(old.starts_at)))
        if not is_in_use(self._records, held.id):
            save_entries(self._records, [held])
        save_entries(self._records, [replace(new, watched=False, taken=None)])
        there: Row = {"lecture": held.id, "door": self._records.fact("door")}
        moved_marks = (
            mark._replace(id=derived_id(mark.id, held.id), replaces=mark.id, **there)
            for mark in marks
        )
        store_marks(self._records, moved_marks)
        for table in ("reviews", "failed_tries", "sheet_rows", "moodle_sessions"):
            update = f"UPDATE OR IGNORE {table} SET lecture = ? WHERE lecture = ?"
            self._records.connection.execute(update, [held.id, old.id])

    def _own_marks(self, entry: Entry) -> list[Mark]:
        rows = self._records.rows(
            f"""SELECT {", ".join(f"m.{name}" for name in Mark._fields)} FROM {COUNTING}
            WHERE l.id = ? AND m.door {IN_LIST} ORDER BY m.n""",
            [entry.id, as_list(history(self._records))],
        )
        return [Mark(*row) for row in rows]

    def _share_edits(self, course: str, newcomers: set[str]) -> None:
        """Two doors may give a timetable's row two ids. A person's edit holds for both."""
        twins = defaultdict(list)
        for lecture, entries in course_entries(self._records, course).items():
            for each in (each for each in entries if each.listed and not each.dropped):
                twins[each.group, *each.listing[:2]].append((lecture, each))
        meeting = [
            some for some in twins.values() if some[1:] and newcomers & {e.id for _, e in some}
        ]
        held = held_lectures(self._records, course) if meeting else set()
        mended = []
        for some in meeting:
            edited = [each for _, each in some if each.cancelled or each.is_moved_by_hand]
            mended += [
                replace(each.moved(edit.starts_at, edit.ends_at), cancelled=edit.cancelled)
                for edit in edited[:1]
                for lecture, each in some
                if each not in edited and lecture not in held
            ]
        save_entries(self._records, mended)
