"""Class lists: reading them as they are exported, and bringing a course in line with one."""

from rollmark.importing.rosters.changes import (
    RosterChanges,
    add_student,
    import_roster,
    preview_roster,
)
from rollmark.importing.rosters.reading import read_roster
from rollmark.importing.rosters.roster import ListedStudent, Roster

__all__ = [
    "ListedStudent",
    "Roster",
    "RosterChanges",
    "add_student",
    "import_roster",
    "preview_roster",
    "read_roster",
]
