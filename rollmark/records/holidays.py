"""What a holiday does to the timetable: it cancels lectures, as their lecturers could have."""

from dataclasses import replace

from rollmark.records.database import Records
from rollmark.records.days import Days
from rollmark.records.entries import Entry, entries_where, save_entries
from rollmark.records.marks import held_lectures


def cancel_lectures_on(records: Records, days: Days) -> int:
    """Returns how many."""
    with records.writing():
        lectures = [each for each in _planned_on(records, days) if not each[0].cancelled]
        return _set_cancelled(records, lectures, True)


def restore_lectures_on(records: Records, days: Days) -> int:
    """Those that a holiday would cancel, if they are still in a timetable. Returns how many."""
    with records.writing():
        lectures = [each for each in _planned_on(records, days) if each[0].cancelled]
        return _set_cancelled(records, lectures, False)


def _planned_on(records: Records, days: Days) -> list[list[Entry]]:
    """Each lecture's entries, unless it has a record of who came or was started by hand."""
    starting = "SELECT id FROM lectures WHERE id = counts_as AND starts_at >= ? AND starts_at < ?"
    times = days.times(records.settings.site.zone)
    found = entries_where(records, f"counts_as IN ({starting})", times)
    courses = {entries[0].course for entries in found.values()}
    held = {lecture for course in courses for lecture in held_lectures(records, course)}
    return [
        entries
        for lecture, entries in found.items()
        if lecture not in held and not any(each.on_the_spot for each in entries)
    ]


def _set_cancelled(records: Records, lectures: list[list[Entry]], cancelled: bool) -> int:
    listed = [[e for e in entries if not e.dropped] for entries in lectures]
    save_entries(records, (replace(e, cancelled=cancelled) for entries in listed for e in entries))
    return sum(map(bool, listed))
