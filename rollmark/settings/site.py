"""The institution, and how long it keeps things."""

from zoneinfo import ZoneInfo

from pydantic import Field
from tzlocal import get_localzone

from rollmark.messages import Language
from rollmark.settings.section import Section


class SiteSettings(Section):
    name: str = ""
    room: str = ""  # the door opens lectures in this room, and those with no room; empty: all
    office: bool = False  # no camera and no door screen: only the pages, and sync
    zone: ZoneInfo = Field(default_factory=get_localzone)
    language: Language = "en"  # of the door screen and the notice


class PrivacySettings(Section):
    contact: str = ""  # whom the notice tells students to ask
    notice_version: str = "1"
    template_days_after_course: int = Field(120, ge=1, le=365)
    template_days_at_most: int = Field(730, ge=1, le=1094)
    attendance_days: int | None = Field(None, ge=30)  # unset: the register is kept
