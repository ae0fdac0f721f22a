"""Timetables: from a calendar, a spreadsheet or a weekly pattern to courses' lectures."""

from rollmark.importing.timetables.actions import (
    TimetableImport,
    for_course,
    import_timetable,
    import_timetables,
    preview_timetables,
)
from rollmark.importing.timetables.changes import TimetableChanges, differences
from rollmark.importing.timetables.reading import read_timetable
from rollmark.importing.timetables.slots import Slot, Timetable, weekly

__all__ = [
    "Slot",
    "Timetable",
    "TimetableChanges",
    "TimetableImport",
    "differences",
    "for_course",
    "import_timetable",
    "import_timetables",
    "preview_timetables",
    "read_timetable",
    "weekly",
]
