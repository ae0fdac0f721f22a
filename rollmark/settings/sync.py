"""Central records."""

from rollmark.settings.section import Section


class SyncSettings(Section):
    pass
