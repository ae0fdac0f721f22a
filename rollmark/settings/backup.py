"""Backups."""

from pathlib import Path

from pydantic import Field

from rollmark.settings.section import Section


class BackupSettings(Section):
    folder: Path | None = None  # must exist; unset: `backups` in the home folder
    keep: int = Field(14, ge=1, le=1000)
