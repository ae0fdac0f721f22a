"""Who may check in at this door just now, and to which lecture."""

from dataclasses import dataclass, field

from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, note_taken, open_lectures, start_times
from rollmark.records.marks import arrival_status

LOOK_AHEAD_DAYS = 8  # a saved time is behind, never ahead; a week holds every class


@dataclass(frozen=True, slots=True)
class Roll:
    lectures: list[Lecture] = field(default_factory=list)  # the one starting nearest to now first
    lecture_of: dict[str, Lecture] = field(default_factory=dict)  # by student

    @property
    def heading(self) -> str:
        names = (" · ".join(filter(None, (n.course, n.group, n.title))) for n in self.lectures[:2])
        return "  |  ".join(dict.fromkeys(names))

    def find(self, typed: str) -> str | None:
        """The student with this id, in whatever case it was typed."""
        if typed in self.lecture_of:
            return typed
        alike = [student for student in self.lecture_of if student.casefold() == typed.casefold()]
        return alike[0] if len(alike) == 1 else None


def door_lectures(records: Records) -> list[Lecture]:
    """The open lectures. On a guessed time, also each other class's next one here, in order."""
    stamp = records.clock.stamp()
    lectures = open_lectures(records, stamp.at)
    if stamp.trusted:
        return lectures
    for starts_at in start_times(records, stamp.at, stamp.at + LOOK_AHEAD_DAYS * 86400):
        lectures += open_lectures(records, max(starts_at, stamp.at))
    classes: dict[tuple[str, str], Lecture] = {}
    for lecture in lectures:
        classes.setdefault((lecture.course, lecture.group), lecture)
    return list(classes.values())


def current_roll(records: Records) -> Roll:
    """Who may check in now. A student of two open lectures gets the one whose start is nearer."""
    now = records.now()
    lectures = sorted(door_lectures(records), key=lambda lecture: abs(lecture.starts_at - now))
    lecture_of = {
        student.id: lecture
        for lecture in reversed(lectures)
        for student in list_students(records, lecture.course, lecture.group)
    }
    return Roll(lectures, lecture_of)


def note_watched(records: Records, roll: Roll) -> None:
    """Counts attendance as taken at each lecture whose start this working door has seen.

    A door switched on after the late minute does not, nor one that may be in another room.
    """
    stamp = records.clock.stamp()
    for lecture in roll.lectures:
        here = records.settings.site.room or not lecture.room
        due = stamp.trusted and lecture.starts_at <= stamp.at and not lecture.taken
        if here and due and arrival_status(records, lecture, stamp.at) == "present":
            note_taken(records, lecture.id)
