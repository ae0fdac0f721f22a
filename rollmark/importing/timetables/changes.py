"""Bringing a course's lectures in line with a timetable. A moved lecture keeps its id and marks."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import claim_course, own_or_new_course
from rollmark.importing.timetables.groups import for_the_roster
from rollmark.importing.timetables.slots import MAX_TEXT, Slot, Timetable, check_count
from rollmark.records.courses import list_groups
from rollmark.records.database import Records
from rollmark.records.lectures import (
    Lecture,
    dropped_lectures,
    list_lectures,
    save_lecture,
    save_moved,
    set_dropped,
)
from rollmark.records.marks import attended_lectures
from rollmark.records.students import class_sizes
from rollmark.records.times import local


@dataclass(slots=True)
class TimetableChanges:
    added: list[Lecture] = field(default_factory=list)  # or brought back
    moved: list[tuple[Lecture, Lecture]] = field(default_factory=list)  # or renamed; old, new
    cancelled: list[Lecture] = field(default_factory=list)
    kept: list[Lecture] = field(default_factory=list)  # not in the timetable, but students came
    unchanged: int = 0
    notes: list[str] = field(default_factory=list)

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


def preview_timetable(
    actor: Actor, course: str, slots: Sequence[Slot], *, add: bool = False
) -> TimetableChanges:
    """What importing would change. Lectures of the timetable's groups that it lacks are cancelled.

    With `add`, nothing is cancelled.
    """
    check_count("The timetable", len(slots))
    records, changes = actor.records, TimetableChanges()
    exists = own_or_new_course(actor, course)
    changes.notes += slots.notes if isinstance(slots, Timetable) else ()
    wanted = _lectures(records, course, slots, changes.notes)
    planned = [
        each for each in (list_lectures(records, course) if exists else []) if not each.on_the_spot
    ]
    dropped, held = dropped_lectures(records), attended_lectures(records, course)
    pairs, new, gone = _pair(records, planned, wanted, held, add)
    for old, lecture in pairs:
        by_hand = old.cancelled and old.id not in dropped
        lecture = replace(lecture, id=old.id, taken=old.taken, cancelled=by_hand)
        if old.taken and old.starts_at == lecture.starts_at and old.ends_at <= records.now():
            lecture = replace(lecture, ends_at=old.ends_at)  # one that was ended early stays shut
        if lecture == old:
            changes.unchanged += 1
        elif old.cancelled and not by_hand:
            changes.added.append(lecture)
        else:
            changes.moved.append((old, lecture))
    in_use = {each.id for each in planned}
    for lecture in new:
        while lecture.id in in_use:  # by the lecture that moved away from this time
            lecture = replace(lecture, id=_lecture_id(course, lecture.id))
        in_use.add(lecture.id)
        changes.added.append(lecture)
    groups = set() if add else {lecture.group for lecture in wanted}
    for lecture in gone:
        if lecture.group in groups and not lecture.cancelled:
            (changes.kept if lecture.id in held else changes.cancelled).append(lecture)
    return changes


def import_timetable(
    actor: Actor, course: str, slots: Sequence[Slot], *, add: bool = False
) -> TimetableChanges:
    """All or nothing. A course is created by its first import."""
    records = actor.records
    with records.writing():
        claim_course(actor, course)
        changes = preview_timetable(actor, course, slots, add=add)
        for lecture in changes.added:
            save_lecture(records, lecture)
            set_dropped(records, lecture.id, False)
        for _, lecture in changes.moved:
            save_moved(records, lecture)
        for lecture in changes.cancelled:
            save_lecture(records, replace(lecture, cancelled=True))
            set_dropped(records, lecture.id, True)
        actor.audit("imported a timetable", f"{course}: {changes.summary}")
        return changes


def _lecture_id(course: str, key: str) -> str:
    return hashlib.sha256(f"{course}\n{key}".encode()).hexdigest()[:32]


def _lectures(
    records: Records, course: str, slots: Sequence[Slot], notes: list[str]
) -> list[Lecture]:
    """The slots as lectures, under the roster's spelling of each group, and each only once."""
    known, has_students = list_groups(records, course), course in class_sizes(records)
    lectures = (
        Lecture(
            id=_lecture_id(course, slot.key),
            course=course,
            group=slot.group,
            starts_at=slot.starts_at,
            ends_at=slot.ends_at,
            title=slot.title[:MAX_TEXT],
            room=slot.room[:MAX_TEXT],
        )
        for slot in for_the_roster(slots, known, has_students, notes)
    )
    return list({replace(lecture, id=""): lecture for lecture in lectures}.values())


def _pair(
    records: Records, old: list[Lecture], new: list[Lecture], held: set[str], add: bool
) -> tuple[list[tuple[Lecture, Lecture]], list[Lecture], list[Lecture]]:
    """Pairs old lectures with new ones, surest sign first. Also returns the unpaired new and old.

    A spreadsheet's rows have no ids, so one that changes its day or hour is known by its week.
    """
    signs: list[Callable[[Lecture], Hashable]] = [
        lambda each: (each.id, each.starts_at, each.room),
        lambda each: (each.group, each.starts_at, each.room),
        lambda each: (each.group, each.starts_at),
        lambda each: each.id,
    ]

    def week(lecture: Lecture) -> Hashable:
        if lecture.id in held or lecture.cancelled:  # it stays on its day, so matches nothing
            return lecture.id
        return lecture.group, lecture.title, local(records, lecture.starts_at).isocalendar()[:2]

    if not add:
        signs += [
            lambda each: (each.group, each.title, local(records, each.starts_at).date()),
            week,
        ]
    pairs = []
    for sign in signs:
        waiting: defaultdict[Hashable, deque[Lecture]] = defaultdict(deque)
        for lecture in old:
            waiting[sign(lecture)].append(lecture)
        unpaired = []
        for lecture in new:
            if same := waiting.get(sign(lecture)):
                pairs.append((same.popleft(), lecture))
            else:
                unpaired.append(lecture)
        new = unpaired
        old = sorted(
            (each for rest in waiting.values() for each in rest), key=lambda each: each.starts_at
        )
    return pairs, new, old
