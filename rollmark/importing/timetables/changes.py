"""Bringing a course's lectures in line with a timetable, and undoing nothing that a person did."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import Seen, fingerprint
from rollmark.importing.courses import CourseChanges
from rollmark.importing.timetables.groups import for_the_roster
from rollmark.importing.timetables.pairing import Planned, pair, planned_lectures
from rollmark.importing.timetables.slots import MAX_TEXT, Slot, check_count
from rollmark.importing.timetables.terms import TermCalendar
from rollmark.records import rooms
from rollmark.records.audit import change
from rollmark.records.courses import find_course, list_students
from rollmark.records.database import Records
from rollmark.records.entries import (
    Entry,
    Listing,
    course_entries,
    derived_id,
    is_in_use,
)
from rollmark.records.lectures import Lecture, lecture_of
from rollmark.records.marks import held_lectures
from rollmark.records.merging import merge
from rollmark.records.students import groups_by_student
from rollmark.records.times import local

# A longer pause between lectures parts one timetable from the next: a week off, or with no
# lecture in common to show that the file is a revision, a week.
REVISED_PAUSE_S, UNRELATED_PAUSE_S = 15 * 86400, 8 * 86400


@dataclass(slots=True)
class TimetableChanges:
    added: list[Lecture] = field(default_factory=list)  # or brought back
    moved: list[tuple[Lecture, Lecture]] = field(default_factory=list)  # or renamed; old, new
    cancelled: list[Lecture] = field(default_factory=list)
    kept: list[Lecture] = field(default_factory=list)  # not in the timetable, but it was held
    unchanged: int = 0
    notes: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list, repr=False)  # to save
    course: CourseChanges = field(default_factory=CourseChanges)

    @property
    def seen(self) -> Seen:
        """For the confirmation of a preview, which is refused if it would do anything else."""
        shown = (*self.added, *self.cancelled, *(each for pair in self.moved for each in pair))
        return fingerprint([replace(each, watched=False) for each in shown], self.course)

    @property
    def summary(self) -> str:
        counts = {
            "added": len(self.added),
            "moved or renamed": len(self.moved),
            "cancelled": len(self.cancelled),
            "kept because they were held": len(self.kept),
            "unchanged": self.unchanged,
        }
        return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "no lectures"


def compare_timetable(
    records: Records,
    course: str,
    slots: Sequence[Slot],
    calendar: TermCalendar,
    add: bool,
    section: str,
) -> TimetableChanges:
    """`section` is the answer on groups that the roster lacks."""
    check_count(f"The timetable of {course}", len(slots))
    changes, now = TimetableChanges(), records.now()
    slots = calendar.to_import(course, slots, changes.notes)
    wanted = _wanted(records, course, slots, section, changes.notes)
    stored = course_entries(records, course)
    since, until = calendar.reach([each.starts_at for each in wanted])
    planned = [
        each
        for each in planned_lectures(stored, held_lectures(records, course))
        if since <= each.listing.starts_at < until
    ]
    pairs = pair(planned, wanted, records.settings.site.zone, add)
    for at, old in sorted(pairs.items()):
        _revise(changes, old, wanted[at], add and not old.is_event(wanted[at]), now)
    ids: set[str] = set()
    for entry in (each for at, each in enumerate(wanted) if at not in pairs):
        while entry.id in ids or is_in_use(records, entry.id):  # by one that is elsewhere now
            entry = replace(entry, id=derived_id(entry.id, entry.starts_at))
        ids.add(entry.id)
        changes.entries.append(entry)
    paired = set(pairs.values())
    gone = [each for each in planned if each not in paired and not each.first.cancelled]
    for old in () if add else _within_reach(gone, wanted, bool(pairs), now):
        (changes.kept if old.held else changes.cancelled).append(lecture_of(old.entries))
        if not old.held:
            standing = (each for each in old.entries if not each.cancelled)
            changes.entries += (replace(e, cancelled=True, dropped=True) for e in standing)
    _list_new(changes, stored, ids)
    if by_hand := sum(each.first.cancelled and not each.is_dropped for each in paired):
        changes.notes.append(
            f"Lectures that stay cancelled, as a person cancelled them: {by_hand}."
        )
    return changes


def differences(actor: Actor, old: Lecture, new: Lecture) -> str:
    """Such as "end 10:00 → 11:00; room LT1 → LT2"."""

    def fields(lecture: Lecture) -> dict[str, str]:
        starts, ends = (local(actor.records, at) for at in (lecture.starts_at, lecture.ends_at))
        times = {"day": f"{starts:%a %Y-%m-%d}", "start": f"{starts:%H:%M}", "end": f"{ends:%H:%M}"}
        return times | {"title": lecture.title, "room": lecture.room, "group": lecture.group}

    before, after = fields(old), fields(new)
    return "; ".join(f"{n} {change(was, after[n])}" for n, was in before.items() if was != after[n])


def _wanted(
    records: Records, course: str, slots: Sequence[Slot], section: str, notes: list[str]
) -> list[Entry]:
    """Under the roster's spelling of each group. Rows that differ only in their room are one."""
    grouped = any(slot.group for slot in slots) and find_course(records, course)
    members = list_students(records, course) if grouped else []
    groups = groups_by_student(records, course) if members else {}
    known = sorted({group for student in members for group in groups.get(student.id, ())})
    together = defaultdict(list)
    for slot in for_the_roster(slots, section, known, bool(members), notes):
        together[slot.starts_at, slot.ends_at, slot.group].append(slot)
    entries = []
    for (starts_at, ends_at, group), alike in sorted(together.items()):
        first = min(alike, key=lambda slot: slot.key)
        title = next((slot.title[:MAX_TEXT] for slot in alike if slot.title), "")
        room = rooms.joined(slot.room[:MAX_TEXT] for slot in alike)
        event = derived_id(first.key) if first.is_event else ""
        listed = Listing(starts_at, ends_at, title, room, event)
        entries.append(
            Entry(derived_id(course, first.key), course, group, *listed[:4], listed=listed)
        )
    return entries


def _revise(
    changes: TimetableChanges, old: Planned, new: Entry, only_add: bool, now: float
) -> None:
    """Takes from the file only what it has changed since it was last imported."""
    was, listed, first = old.listing, new.listing, old.first
    edits = {}
    if only_add and not old.is_dropped:
        edits = {"title": first.title or new.title, "room": rooms.joined([old.room, new.room])}
        listed = was
    else:
        texts = {"title": (was.title, new.title), "room": (was.room, new.room)}
        edits = {name: after for name, (before, after) in texts.items() if before != after}
    runs_on = listed.starts_at == first.starts_at and now < first.ends_at
    moves = listed[:2] != was[:2] and (runs_on or not old.held)
    entries = []
    for entry in old.entries:
        entry = replace(entry, listed=listed, **edits)  # type: ignore[arg-type]
        entry = entry.moved(*listed[:2]) if moves else entry
        entry = entry if old.held else replace(entry, group=new.group)
        entries.append(replace(entry, cancelled=False, dropped=False) if old.is_dropped else entry)
    changes.entries += (each for each in entries if each not in old.entries)
    before, after = lecture_of(old.entries), lecture_of(entries)
    if old.is_dropped:
        changes.added.append(after)
    elif before == after:
        changes.unchanged += 1
    else:
        changes.moved.append((before, after))


def _within_reach(
    gone: list[Planned], wanted: list[Entry], revises: bool, now: float
) -> Iterator[Planned]:
    """Those of the file's groups and dates, and any that run on from them, as a dropped last week.

    Before its first day only those still to come: a file may well begin with today.
    """
    groups = {each.group for each in wanted}
    gone = [each for each in gone if each.first.group in groups]
    pause_s = REVISED_PAUSE_S if revises else UNRELATED_PAUSE_S
    since = min((each.starts_at for each in wanted), default=now)
    until = max((each.starts_at for each in wanted), default=now)
    starts = sorted(each.listing.starts_at for each in gone)
    for at in starts:
        until = at if until < at <= until + pause_s else until
    for at in reversed(starts):
        since = at if max(since - pause_s, now) <= at < since else since
    return (each for each in gone if since <= each.listing.starts_at <= until)


def _list_new(changes: TimetableChanges, stored: dict[str, list[Entry]], new: set[str]) -> None:
    """A new entry is a new lecture, or else a change to the one that it turns out to be part of."""
    entries = {each.id: each for some in stored.values() for each in some}
    entries |= {each.id: each for each in changes.entries}
    for merged in merge(each.span for each in entries.values()) if new else ():
        parts = sorted((entries[id_] for id_ in merged.entries), key=lambda e: e.id != merged.id)
        earlier = [each for each in parts if each.id not in new and not each.cancelled]
        if new.isdisjoint(merged.entries):
            continue
        if not earlier:
            changes.added.append(lecture_of(parts))
        elif (before := replace(lecture_of(earlier), id=merged.id)) == lecture_of(parts):
            changes.unchanged += 1
        else:
            changes.moved.append((before, lecture_of(parts)))
    changes.added.sort(key=lambda each: each.starts_at)
