"""Lectures: finding, starting, ending and merging them."""

import sqlite3
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rollmark.errors import InputError, NotFoundError
from rollmark.records.clock import known_time
from rollmark.records.courses import get_course, list_groups
from rollmark.records.database import IN_LIST, Records, as_list

MAX_MINUTES = 24 * 60


@dataclass(frozen=True, slots=True)
class Lecture:
    id: str
    course: str
    group: str  # empty: the whole course
    starts_at: float
    ends_at: float
    title: str = ""
    room: str = ""
    on_the_spot: bool = False
    cancelled: bool = False
    taken: bool = False


def _lecture(row: sqlite3.Row) -> Lecture:
    flags = bool(row["on_the_spot"]), bool(row["cancelled"]), bool(row["taken"])
    return Lecture(row[0], row[1], row[2], row[3], row[4], row[5], row[6], *flags)


def get_lecture(records: Records, lecture: str) -> Lecture:
    """The lecture with this id, or the one that it merged into."""
    sql = "SELECT * FROM lectures WHERE id = (SELECT counts_as FROM lectures WHERE id = ?)"
    for row in records.rows(sql, [lecture]):
        return _lecture(row)
    raise NotFoundError(f"There is no lecture {lecture}.")


def list_lectures(records: Records, course: str) -> list[Lecture]:
    """In time order, cancelled ones included."""
    get_course(records, course)
    sql = "SELECT * FROM lectures WHERE course = ? AND counts_as = id ORDER BY starts_at, id"
    return [_lecture(row) for row in records.rows(sql, [course])]


def lectures_after(
    records: Records, courses: Iterable[str], at: float, limit: int = -1
) -> list[Lecture]:
    """These courses' lectures that end after that time and are not cancelled, earliest first."""
    rows = records.rows(
        f"""SELECT * FROM lectures WHERE ends_at > ? AND course {IN_LIST} AND counts_as = id
        AND NOT cancelled ORDER BY starts_at, id LIMIT ?""",
        [at, as_list(courses), limit],
    )
    return [_lecture(row) for row in rows]


def start_times(records: Records, since: float, until: float) -> list[float]:
    """The distinct starts, in order, of all lectures that end between those times."""
    sql = "SELECT DISTINCT starts_at FROM lectures WHERE ends_at > ? AND ends_at < ? ORDER BY 1"
    return [at for (at,) in records.rows(sql, [since, until])]


def dropped_lectures(records: Records) -> set[str]:
    """Those that were cancelled because a timetable no longer had them."""
    return {row[0] for row in records.rows("SELECT lecture FROM dropped_lectures")}


def set_dropped(records: Records, lecture: str, dropped: bool) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM dropped_lectures WHERE lecture = ?", [lecture])
        sql.execute("INSERT INTO dropped_lectures SELECT ? WHERE ?", [lecture, dropped])


def save_lecture(records: Records, lecture: Lecture) -> None:
    """Adds a lecture, or moves, renames or cancels the one with its id. Its marks stay with it."""
    if not 0 <= lecture.ends_at - lecture.starts_at <= MAX_MINUTES * 60:
        raise InputError("A lecture ends after it starts, and within 24 hours.")
    with records.writing() as sql:
        sql.execute(
            """INSERT INTO lectures VALUES (:id, :course, :group, :starts_at, :ends_at, :title,
                :room, :on_the_spot, :cancelled, :taken, :id)
            ON CONFLICT DO UPDATE SET group_name = :group, starts_at = :starts_at,
                ends_at = :ends_at, title = :title, room = :room, cancelled = :cancelled,
                taken = max(taken, :taken)""",
            {name: getattr(lecture, name) for name in Lecture.__slots__},
        )


def save_moved(records: Records, lecture: Lecture) -> None:
    with records.writing() as sql:
        save_lecture(records, lecture)
        if lecture.starts_at > records.now():  # it can no longer have been taken
            sql.execute(
                """UPDATE lectures SET taken = 0 WHERE id = :id AND NOT EXISTS (
                    SELECT 1 FROM marks WHERE lecture = :id AND status != 'excused')""",
                {"id": lecture.id},
            )


def open_lectures(records: Records, at: float) -> list[Lecture]:
    """Those that this door takes marks for at that time, the latest to start first.

    Between back-to-back lectures both are open: those arriving have come for the later one.
    """
    rows = records.rows(
        """SELECT l.* FROM lectures l JOIN courses c ON c.id = l.course
        WHERE l.ends_at > :at AND l.ends_at < :at + 2 * 86400
            AND l.starts_at - c.early_minutes * 60 <= :at AND NOT l.cancelled
        ORDER BY l.starts_at DESC, l.id""",
        {"at": at},
    )
    room = _room_key(records.settings.site.room)
    here = (row for row in rows if not room or _room_key(row["room"]) in ("", room))
    return [get_lecture(records, id_) for id_ in dict.fromkeys(row["counts_as"] for row in here)]


def _room_key(room: str) -> str:
    """B 2.01, b2.01 and B-2.01 are one room."""
    return "".join(filter(str.isalnum, room.casefold()))


def start_lecture(
    records: Records, course: str, *, minutes: int = 60, group: str = "", title: str = ""
) -> Lecture:
    """Starts a lecture now. If this class already has one open here, that one is returned."""
    get_course(records, course)
    if group and group not in list_groups(records, course):
        raise NotFoundError(f"{course} has no group {group}.")
    if not 1 <= minutes <= MAX_MINUTES:
        raise InputError(f"A lecture lasts 1 to {MAX_MINUTES:,} minutes.")
    with records.writing():
        now = known_time(records.clock)
        for lecture in open_lectures(records, now):
            if (lecture.course, lecture.group) == (course, group):
                return lecture
        lecture = Lecture(
            id=uuid.uuid4().hex,
            course=course,
            group=group,
            starts_at=now,
            ends_at=now + minutes * 60,
            title=title,
            room=records.settings.site.room,
            on_the_spot=True,
            taken=True,
        )
        save_lecture(records, lecture)
        merge_overlapping(records, course)
        return get_lecture(records, lecture.id)


def end_lecture(records: Records, lecture: str) -> None:
    """Closes the door on it now; whoever is unmarked is then absent."""
    with records.writing() as sql:
        sql.execute(
            """UPDATE lectures SET ends_at = :now, starts_at = min(starts_at, :now)
            WHERE counts_as = :id AND ends_at > :now""",
            {"id": get_lecture(records, lecture).id, "now": known_time(records.clock)},
        )


def cancel_lecture(records: Records, lecture: str, cancelled: bool = True) -> None:
    with records.writing() as sql:
        sql.execute(
            "UPDATE lectures SET cancelled = ? WHERE counts_as = ?",
            [cancelled, get_lecture(records, lecture).id],
        )


def note_taken(records: Records, lecture: str) -> None:
    """Says that attendance was taken, so that whoever has no mark at the end is absent."""
    with records.writing() as sql:
        sql.execute("UPDATE lectures SET taken = 1 WHERE id = ? AND NOT taken", [lecture])


def merge_overlapping(records: Records, course: str) -> None:
    """Makes one lecture of those that a group had started on the spot at several doors.

    The result depends only on the lectures' own fields, so every door arrives at the same one.
    """
    with records.writing() as sql:
        rows = records.rows(
            """SELECT * FROM lectures WHERE course = ? AND on_the_spot
            ORDER BY group_name, starts_at, id""",
            [course],
        )
        first: Lecture | None = None
        for row in rows:
            lecture = _lecture(row)
            if first and first.group == lecture.group and lecture.starts_at < first.ends_at:
                first = replace(first, ends_at=max(first.ends_at, lecture.ends_at))
            else:
                first = lecture
            if row["counts_as"] != first.id:
                sql.execute("UPDATE lectures SET counts_as = ? WHERE id = ?", [first.id, row["id"]])
