"""What a holiday does to the timetable: it cancels lectures, as their lecturers could have."""

from dataclasses import replace

from rollmark.records.database import Records
from rollmark.records.days import Days
from rollmark.records.entries import Entry, entries_where, save_entries
from rollmark.records.marks import held_lectures


def cancel_lectures_on(records: Records, days: Days) -> int:
    """Except those with a record of who came, and those started by hand. Returns how many."""
    with records.writing():
        planned = {
            lecture: entries
            for lecture, entries in _lectures_on(records, days).items()
            if not (entries[0].cancelled or any(each.on_the_spot for each in entries))
        }
        for course in {entries[0].course for entries in planned.values()}:
            for lecture in held_lectures(records, course):
                planned.pop(lecture, None)
        return _set_cancelled(records, list(planned.values()), True)


def restore_lectures_on(records: Records, days: Days) -> int:
    """Every cancelled one that is still in its timetable. Returns how many."""
    with records.writing():
        lectures = [each for each in _lectures_on(records, days).values() if each[0].cancelled]
        return _set_cancelled(records, lectures, False)


def _lectures_on(records: Records, days: Days) -> dict[str, list[Entry]]:
    starting = "SELECT id FROM lectures WHERE id = counts_as AND starts_at >= ? AND starts_at < ?"
    times = days.times(records.settings.site.zone)
    return entries_where(records, f"counts_as IN ({starting})", times)


def _set_cancelled(records: Records, lectures: list[list[Entry]], cancelled: bool) -> int:
    listed = [[e for e in entries if not (e.dropped or e.on_the_spot)] for entries in lectures]
    save_entries(records, (replace(e, cancelled=cancelled) for entries in listed for e in entries))
    return sum(map(bool, listed))
