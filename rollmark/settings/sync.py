"""Central records. Secrets are named by their files, so that this table never holds one."""

from pathlib import Path

from pydantic import Field

from rollmark.settings.section import Section


class FolderSettings(Section):
    enabled: bool = True
    path: Path | None = None  # unset: `exports` in the home folder


class PostgresqlSettings(Section):
    url: str  # postgresql://role@host/database
    password_file: Path | None = None
    ca_file: Path | None = None  # unset: the system's authorities
    place: str = ""  # doors in one place are never distant from each other; empty: site.room
    courses: tuple[str, ...] = ()  # fetched besides those held here; empty: every course
    site_key_file: Path | None = None  # setting it turns on the sharing of all that is secret
    share_templates: bool = True  # without it, the site key still shares cards, PINs and accounts


class MoodleSettings(Section):
    url: str
    token_file: Path
    activities: dict[str, int]  # course code: the id= in the attendance activity's address
    ca_file: Path | None = None
    pull_roster: bool = True
    send_absences: bool = True
    automatic_remark: str = "system auto recorded"  # what Moodle puts beside its own Absent


class AcronymSettings(Section):
    """What the site's Moodle calls each status."""

    present: str = "P"
    late: str = "L"
    excused: str = "E"
    absent: str = "A"


class SyncSettings(Section):
    folder: FolderSettings = Field(default_factory=FolderSettings)
    postgresql: PostgresqlSettings | None = None
    moodle: MoodleSettings | None = None
    acronyms: AcronymSettings = Field(default_factory=AcronymSettings)
