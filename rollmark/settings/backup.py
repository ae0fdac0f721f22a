"""Backups."""

from rollmark.settings.section import Section


class BackupSettings(Section):
    pass
