"""Timetables: from a calendar, a spreadsheet or a weekly pattern to a course's lectures."""

from rollmark.records.timetables.changes import (
    TimetableChanges,
    import_timetable,
    preview_timetable,
)
from rollmark.records.timetables.reading import read_timetable
from rollmark.records.timetables.slots import Slot, weekly

__all__ = [
    "Slot",
    "TimetableChanges",
    "import_timetable",
    "preview_timetable",
    "read_timetable",
    "weekly",
]
