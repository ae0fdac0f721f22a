"""Class lists: reading them as they are exported, and bringing a course in line with one."""

from rollmark.records.rosters.changes import RosterChanges, import_roster, preview_roster
from rollmark.records.rosters.reading import read_roster
from rollmark.records.rosters.roster import Entry, Roster

__all__ = ["Entry", "Roster", "RosterChanges", "import_roster", "preview_roster", "read_roster"]
