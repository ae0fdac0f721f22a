"""What the site's terms and holidays keep a timetable from doing."""

import math
from collections.abc import Sequence
from datetime import date

from rollmark.importing.questions import some_of
from rollmark.importing.timetables.slots import Slot
from rollmark.records.database import Records
from rollmark.records.taught import has_lectures_before
from rollmark.records.terms import list_holidays, list_terms
from rollmark.records.times import local


class TermCalendar:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._holidays = [each.days for each in list_holidays(records)]
        self._terms = [each.days.times(records.settings.site.zone) for each in list_terms(records)]

    def to_import(self, course: str, slots: Sequence[Slot], notes: list[str]) -> list[Slot]:
        """Without repeats that fall on holidays, or what a file still has of earlier terms.

        A file that lies wholly in an earlier term is that term's own, and may revise it.
        """
        latest = min(self._records.now(), max((slot.starts_at for slot in slots), default=0))
        begun = [end for start, end in self._terms if start <= latest]
        closed = begun[-2] if begun[1:] else -math.inf
        if any(slot.starts_at < closed for slot in slots) and has_lectures_before(
            self._records, course, closed
        ):
            count, slots = len(slots), [slot for slot in slots if slot.starts_at >= closed]
            notes.append(
                f"Lectures of earlier terms, which stay as they are: {count - len(slots):,}."
            )
        skipped = {slot: day for slot in slots if (day := self._holiday(slot))}
        if skipped:
            days = [str(day) for day in sorted(set(skipped.values()))]
            notes.append(f"Holidays that were skipped: {some_of(days, 10)}.")
        return [slot for slot in slots if slot not in skipped]

    def reach(self, starts: Sequence[float]) -> tuple[float, float]:
        """When the stored lectures start that a file of these may move or cancel: in its terms."""
        first, last = min(starts, default=0), max(starts, default=0)
        edges = [edge for term in self._terms for edge in term]
        return (
            max((edge for edge in edges if edge <= first), default=-math.inf),
            min((edge for edge in edges if edge > last), default=math.inf),
        )

    def _holiday(self, slot: Slot) -> date | None:
        if not (slot.repeats and self._holidays):
            return None
        day = local(self._records, slot.starts_at).date()
        return day if any(day in days for days in self._holidays) else None
