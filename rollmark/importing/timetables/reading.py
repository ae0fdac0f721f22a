"""Reading a timetable from a file of either kind."""

import re
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from rollmark.errors import InputError
from rollmark.importing.questions import NO_ANSWERS, Answers
from rollmark.importing.tables import read_file, read_tables
from rollmark.importing.timetables.slots import AS_NAMED, Timetable, named_zone

_CALENDAR = re.compile(rb"BEGIN:VCALENDAR", re.IGNORECASE)


def read_timetable(
    source: Path | bytes, zone: tzinfo, name: str | None = None, *, answers: Answers = NO_ANSWERS
) -> Timetable:
    """Its lectures in time order. Times that name no zone are in `zone`."""
    content, name = read_file(source, name)
    if "zone" in answers:
        zone = named_zone(answers["zone"])
    if _CALENDAR.search(content[:2000].replace(b"\0", b"")):
        from rollmark.importing.timetables.calendars import read_calendar

        timetable = read_calendar(content, name, zone, answers)
    else:
        from rollmark.importing.timetables.columns import meaning_of
        from rollmark.importing.timetables.sheets import read_sheets

        tables = read_tables(content, name, answers.get("encoding"), meaning_of)
        timetable = read_sheets(tables, name, zone, answers)
    wanted = answers.get("match", "")
    slots = [slot for slot in timetable if wanted.casefold() in slot.title.casefold()]
    if not slots:
        raise InputError(
            f"{name} has no lectures"
            + (f' with "{wanted}" in the title.' if wanted else ".")
            + "".join(f" {note}" for note in timetable.notes[:1])
        )
    section = answers.get("section", "")
    if group := answers.get("group"):
        slots = [slot._replace(key=f"{group} {slot.key}", group=group) for slot in slots]
        section = AS_NAMED
    slots.sort(key=lambda slot: (slot.starts_at, slot.key))
    return replace(timetable, slots=slots, section=section)
