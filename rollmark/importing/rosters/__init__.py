"""Class lists: reading them as they are exported, and bringing courses in line with them."""

from rollmark.importing.rosters.actions import (
    RosterImport,
    add_student,
    import_roster,
    import_rosters,
    preview_roster,
    preview_rosters,
)
from rollmark.importing.rosters.changes import RosterChanges
from rollmark.importing.rosters.reading import read_roster
from rollmark.importing.rosters.roster import ListedStudent, Roster

__all__ = [
    "ListedStudent",
    "Roster",
    "RosterChanges",
    "RosterImport",
    "add_student",
    "import_roster",
    "import_rosters",
    "preview_roster",
    "preview_rosters",
    "read_roster",
]
