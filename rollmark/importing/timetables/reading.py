"""Reading a timetable from a file of either kind."""

import re
from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rollmark.errors import InputError
from rollmark.importing.questions import NO_ANSWERS, Answers
from rollmark.importing.tables import decode, read_file, read_tables
from rollmark.importing.timetables.slots import Slot

_CALENDAR = re.compile(rb"BEGIN:VCALENDAR", re.IGNORECASE)


def read_timetable(
    source: Path | bytes, zone: tzinfo, name: str | None = None, *, answers: Answers = NO_ANSWERS
) -> list[Slot]:
    """Its lectures in time order. Times that name no zone are in `zone`."""
    content, name = read_file(source, name)
    if "zone" in answers:
        try:
            zone = ZoneInfo(answers["zone"])
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise InputError(f"{answers['zone']} is no time zone, as Europe/Paris is.") from error
    if _CALENDAR.search(content[:200].replace(b"\0", b"")):
        from rollmark.importing.timetables.calendars import read_calendar

        slots = read_calendar(decode(content, name, answers.get("encoding")), name, zone, answers)
    else:
        from rollmark.importing.timetables.sheets import read_sheets

        slots = read_sheets(
            read_tables(content, name, answers.get("encoding")), name, zone, answers
        )
    wanted = answers.get("match", "")
    slots = [slot for slot in slots if wanted.casefold() in slot.title.casefold()]
    if not slots:
        raise InputError(
            f"{name} has no lectures" + (f' with "{wanted}" in the title.' if wanted else ".")
        )
    if group := answers.get("group"):
        slots = [slot._replace(key=f"{group} {slot.key}", group=group) for slot in slots]
    return sorted(slots, key=lambda slot: (slot.starts_at, slot.key))
