"""Who may check in at this door just now, and to which lecture."""

from dataclasses import dataclass, field, replace

from rollmark.records import lectures as stored
from rollmark.records.checks import lecture_check
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, open_lectures, start_times
from rollmark.records.marks import ATTENDED, arrival_status, current_statuses
from rollmark.settings.door import Mode

LOOK_AHEAD_DAYS = 8  # a saved time is behind, never ahead; a week holds every class


@dataclass(frozen=True, slots=True)
class Roll:
    lectures: list[Lecture] = field(default_factory=list)  # the one starting nearest to now first
    lecture_of: dict[str, Lecture] = field(default_factory=dict)  # by student
    checks: dict[str, Mode] = field(default_factory=dict)  # by lecture, in the same order
    made_from: object = field(default=None, compare=False)

    @property
    def modes(self) -> list[Mode]:
        return list(dict.fromkeys(self.checks.values()))

    def mode_of(self, student: str) -> Mode:
        return self.checks[self.lecture_of[student].id]

    @property
    def heading(self) -> str:
        names = (" · ".join(filter(None, (n.course, n.group, n.title))) for n in self.lectures[:2])
        return "  |  ".join(dict.fromkeys(names))

    def whose_check_is(self, *modes: Mode) -> list[str]:
        return [s for s, lecture in self.lecture_of.items() if self.checks[lecture.id] in modes]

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


def current_roll(records: Records, last: Roll | None = None) -> Roll:
    """`last` itself if nothing has been written since, and the same lectures are open."""
    edition, now, lectures = records.edition(), records.now(), door_lectures(records)
    made_from = edition, records.settings, _nearest_first(lectures, now)
    if last and last.made_from == made_from:
        return last
    return replace(roll_of(records, lectures, now), made_from=made_from)


def _nearest_first(lectures: list[Lecture], at: float) -> list[Lecture]:
    return sorted(lectures, key=lambda lecture: abs(lecture.starts_at - at))


def roll_of(records: Records, lectures: list[Lecture], at: float) -> Roll:
    """Every student of these lectures' courses, each with the one that they have come for.

    That is one of their own if they have any here, and else another group's. Of several, it is one
    that names this room, then the one whose start is nearer.
    """
    lectures = _nearest_first(lectures, at)
    has_room = bool(records.settings.site.room)
    likeliest = sorted(lectures, key=lambda lecture: has_room and not lecture.room)
    own = {
        student.id: lecture
        for lecture in reversed(likeliest)
        for student in list_students(records, lecture.course, lecture.group)
    }
    visiting = {
        student.id: lecture
        for lecture in reversed(likeliest)
        if lecture.group
        for student in list_students(records, lecture.course)
    }
    # Whoever came to the whole class's lecture and checks in again has come for the lab after it.
    for earlier in (each for each in lectures if visiting and not each.group):
        for student, status in current_statuses(records, earlier.id).items():
            follows = student in visiting and earlier.ends_at <= visiting[student].starts_at
            if follows and status in ATTENDED and own.get(student) is earlier:
                del own[student]
    checks = {lecture.id: lecture_check(records, lecture).mode for lecture in lectures}
    return Roll(lectures, visiting | own, checks)


def note_watched(records: Records, roll: Roll) -> None:
    """Notes each lecture whose start this working door has seen. If nobody comes, someone is asked.

    A door switched on after the late minute has not, nor one that may be in another room.
    """
    stamp = records.clock.stamp()
    for lecture in roll.lectures:
        here = records.settings.site.room or not lecture.room
        due = stamp.trusted and lecture.starts_at <= stamp.at and not lecture.watched
        if here and due and arrival_status(records, lecture, stamp.at) == "present":
            stored.note_watched(records, lecture.id)
