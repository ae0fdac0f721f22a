"""Timetables: from a calendar, a spreadsheet or a weekly pattern to a course's lectures."""

from rollmark.importing.timetables.changes import (
    TimetableChanges,
    differences,
    import_timetable,
    preview_timetable,
)
from rollmark.importing.timetables.reading import read_timetable
from rollmark.importing.timetables.slots import Slot, Timetable, weekly

__all__ = [
    "Slot",
    "Timetable",
    "TimetableChanges",
    "differences",
    "import_timetable",
    "preview_timetable",
    "read_timetable",
    "weekly",
]
