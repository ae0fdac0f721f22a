"""Who may check in at this door just now, and to which lecture."""

from dataclasses import dataclass, field

from rollmark.records.clock_repair import door_lectures
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, note_taken
from rollmark.records.marks import arrival_status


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


def current_roll(records: Records) -> Roll:
    """A student of two back-to-back lectures has come for the one whose start is nearer."""
    now = records.now()
    lectures = sorted(door_lectures(records), key=lambda lecture: abs(lecture.starts_at - now))
    lecture_of = {
        student.id: lecture
        for lecture in reversed(lectures)
        for student in list_students(records, lecture.course, lecture.group)
    }
    return Roll(lectures, lecture_of)


def note_watched(records: Records, roll: Roll) -> None:
    """A working door that was there as a lecture began may call those who never came absent.

    One switched on later, or one that does not know whether it is in that room, may not.
    """
    stamp = records.clock.stamp()
    for lecture in roll.lectures:
        here = records.settings.site.room or not lecture.room
        due = stamp.trusted and lecture.starts_at <= stamp.at and not lecture.taken
        if here and due and arrival_status(records, lecture, stamp.at) == "present":
            note_taken(records, lecture.id)
