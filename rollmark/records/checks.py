"""What the door checks: the lecture's choice, else its course's, else the site's mode."""

from typing import Literal, NamedTuple

from rollmark.records.database import Records
from rollmark.records.entries import lecture_entries
from rollmark.records.lectures import Lecture
from rollmark.settings.door import Mode


class Check(NamedTuple):
    mode: Mode
    chosen_by: Literal["lecture", "course", "site"]


def course_choice(records: Records, course: str) -> Mode | None:
    sql = "SELECT mode FROM checks WHERE course = ? AND lecture = ''"
    mode: Mode | None = records.value(sql, [course])
    return mode


def lecture_choice(records: Records, lecture: str) -> Mode | None:
    """Where its entries disagree, as when two doors each started it, every door takes the same."""
    mode: Mode | None = records.value(
        """SELECT c.mode FROM lectures l JOIN checks c ON (c.course, c.lecture) = (l.course, l.id)
        WHERE l.counts_as = ? AND c.mode IS NOT NULL ORDER BY l.id != l.counts_as, l.id""",
        [lecture],
    )
    return mode


def course_check(records: Records, course: str) -> Check:
    """A choice that needs a biometric which this site has turned off does not hold here."""
    mode, door = course_choice(records, course), records.settings.door
    return Check(mode, "course") if mode in door.allowed_modes else Check(door.mode, "site")


def lecture_check(records: Records, lecture: Lecture) -> Check:
    mode = lecture_choice(records, lecture.id)
    allowed = mode is not None and mode in records.settings.door.allowed_modes
    return Check(mode, "lecture") if mode and allowed else course_check(records, lecture.course)


def save_choice(records: Records, course: str, lecture: str | None, mode: Mode | None) -> None:
    """For one lecture, or with None for the course. No `mode` takes the choice back."""
    entries = [entry.id for entry in lecture_entries(records, lecture)] if lecture else [""]
    with records.writing() as sql:
        sql.executemany(
            "INSERT INTO checks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET mode = excluded.mode",
            [(course, entry, mode) for entry in entries],
        )
