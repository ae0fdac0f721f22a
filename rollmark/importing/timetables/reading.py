"""Reading a timetable from a file of either kind."""

import re
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from rollmark.errors import InputError
from rollmark.importing.courses import Catalogue, Listed
from rollmark.importing.courses.rows import EVERY_ROW, left_out_notes
from rollmark.importing.courses.sheets import names_no_course
from rollmark.importing.questions import NO_ANSWERS, Answers, some_of
from rollmark.importing.tables import read_file, read_tables
from rollmark.importing.timetables.slots import AS_NAMED, Timetable, named_zone

_CALENDAR = re.compile(rb"BEGIN:VCALENDAR", re.IGNORECASE)


def read_timetable(
    source: Path | bytes,
    zone: tzinfo,
    name: str | None = None,
    *,
    course: str | Catalogue = "",
    answers: Answers = NO_ANSWERS,
) -> Timetable:
    """The lectures of the courses that are wanted, in time order. `zone` is for times with none."""
    catalogue = Catalogue.of(course)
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
        timetable = read_sheets(tables, name, zone, catalogue, answers)
    if "course" not in timetable.columns:
        timetable = _by_title(timetable, name, catalogue, answers)
    wanted = answers.get("match", "")
    slots = [slot for slot in timetable if wanted.casefold() in slot.title.casefold()]
    if not slots:
        raise InputError(
            f"{name} has no lectures"
            + (f' with "{wanted}" in the title.' if wanted else ".")
            + "".join(f" {note}" for note in timetable.notes[-1:])
        )
    section = answers.get("section", "")
    if group := answers.get("group"):
        slots = [slot._replace(key=f"{group} {slot.key}", group=group) for slot in slots]
        section = AS_NAMED
    slots.sort(key=lambda slot: (slot.starts_at, slot.key))
    about = {code: timetable.about.get(code, Listed()) for code in {slot.course for slot in slots}}
    return replace(timetable, slots=slots, section=section, about=about)


def _by_title(timetable: Timetable, name: str, catalogue: Catalogue, answers: Answers) -> Timetable:
    """With no column of courses, a title with a known course's code in it is that course's."""
    named = {title: catalogue.mentioned_in(title) for title in {slot.title for slot in timetable}}
    mentioned = {code for codes in named.values() for code in codes}
    if only := catalogue.only:
        if only not in mentioned or "match" in answers or answers.get("listed-as") == EVERY_ROW:
            named, mentioned = {}, set()
    elif any(slot.course for slot in timetable) or not timetable:  # by the names of its sheets
        return timetable
    elif not mentioned:
        raise names_no_course(name)
    slots = [
        slot._replace(course=code)
        for slot in timetable
        for code in named.get(slot.title) or [only]
        if code and catalogue.is_wanted(code)
    ]
    notes = left_out_notes(catalogue, sorted(c for c in mentioned if not catalogue.is_wanted(c)))
    if unnamed := [] if only else sorted(title for title, codes in named.items() if not codes):
        notes.append(f"Left out, as their titles name no course: {some_of(unnamed)}.")
    return replace(timetable, slots=slots, notes=[*timetable.notes, *notes])
