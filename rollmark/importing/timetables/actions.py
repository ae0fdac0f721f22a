"""Actions that bring the lectures of one course or of many in line with a timetable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, fingerprint, require_as_previewed
from rollmark.accounts.permissions import own_or_new_course, require_teaching
from rollmark.importing.courses import Listed
from rollmark.importing.courses.details import compare_courses, save_courses
from rollmark.importing.questions import Question
from rollmark.importing.timetables.changes import TimetableChanges, compare_timetable
from rollmark.importing.timetables.groups import EVERY_SECTION
from rollmark.importing.timetables.slots import AS_NAMED, Slot, Timetable
from rollmark.importing.timetables.terms import TermCalendar
from rollmark.records import rooms
from rollmark.records.entries import save_entries


@dataclass(slots=True)
class TimetableImport:
    courses: dict[str, TimetableChanges] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # besides each course's own

    @property
    def seen(self) -> Seen:
        """For the confirmation of a preview, which is refused if it would do anything else."""
        return fingerprint([(code, changes.seen) for code, changes in self.courses.items()])

    @property
    def lines(self) -> list[str]:
        return [
            changes.course.line(code, changes.summary) for code, changes in self.courses.items()
        ]


def preview_timetables(actor: Actor, timetable: Timetable, *, add: bool = False) -> TimetableImport:
    """What importing would change. Lectures of its groups and dates that it lacks are cancelled.

    With `add`, nothing is cancelled, and only a calendar's own events are moved or renamed.
    """
    found, calendar = TimetableImport(notes=list(timetable.notes)), TermCalendar(actor.records)
    by_course = timetable.by_course()
    about = {code: timetable.about.get(code, Listed()) for code in by_course}
    for code, details in compare_courses(actor, about, found.notes).items():
        compare = partial(compare_timetable, actor.records, code, by_course[code], calendar, add)
        section = timetable.section
        changes = _among_several(code, compare, section) if len(by_course) > 1 else compare(section)
        found.courses[code] = replace(changes, course=details)
    if warning := rooms.warning(actor.records.settings.site.room, {s.room for s in timetable}):
        found.notes.append(warning)
    return found


def _among_several(
    course: str, compare: Callable[[str], TimetableChanges], section: str
) -> TimetableChanges:
    """One answer on sections serves the whole file, so it holds only for the courses that ask."""
    try:
        return compare("")
    except Question as asked:
        options = {key: asked.options[key] for key in (EVERY_SECTION, AS_NAMED)}
        if section in options:
            return compare(section)
        raise Question(asked.key, f"{course}: {asked.question}", options) from None


def import_timetables(
    actor: Actor, timetable: Timetable, *, add: bool = False, seen: Seen = NOTHING_SEEN
) -> TimetableImport:
    """All or nothing. A course is created by its first import."""
    require_teaching(actor)
    with actor.records.writing():
        found = preview_timetables(actor, timetable, add=add)
        require_as_previewed(seen, found.seen)
        save_courses(actor, {code: each.course for code, each in found.courses.items()})
        for code, changes in found.courses.items():
            save_entries(actor.records, changes.entries)
            actor.audit("imported a timetable", f"{code}: {changes.summary}")
        return found


def for_course(actor: Actor, course: str, slots: Sequence[Slot]) -> Timetable:
    """One course's slots, such as a weekly pattern's, as a timetable to preview or import."""
    code = found.id if (found := own_or_new_course(actor, course)) else course
    timetable = slots if isinstance(slots, Timetable) else Timetable(slots, section=AS_NAMED)
    about = {code: next(iter(timetable.about.values()), Listed())}
    return replace(timetable, slots=[slot._replace(course=code) for slot in slots], about=about)


def import_timetable(
    actor: Actor, course: str, slots: Sequence[Slot], *, add: bool = False
) -> TimetableChanges:
    """For one course. Its notes are all that there are."""
    found = import_timetables(actor, for_course(actor, course, slots), add=add)
    (changes,) = found.courses.values()
    return replace(changes, notes=found.notes + changes.notes)
