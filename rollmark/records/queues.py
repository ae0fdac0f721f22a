"""When late begins at a lecture: at its course's late minute, or when the queue has gone."""

from rollmark.records.courses import get_course
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture

LONGEST_QUEUE_S = 20 * 60  # past the late minute; one station takes 200 students in that time


def late_minute(records: Records, lecture: Lecture) -> float:
    return lecture.starts_at + get_course(records, lecture.course).late_minutes * 60


def late_from(records: Records, lecture: Lecture) -> float:
    minute = late_minute(records, lecture)
    until: float | None = records.value(
        """SELECT max(until) FROM queues JOIN lectures ON id = lecture
        WHERE counts_as = ? AND until BETWEEN ? AND ?""",
        [lecture.id, minute, minute + LONGEST_QUEUE_S],
    )
    return until or minute


def note_queue(records: Records, lecture: str, until: float) -> None:
    with records.writing() as sql:
        sql.execute("INSERT OR REPLACE INTO queues VALUES (?, ?)", [lecture, until])
