"""Lectures, each made of one or more entries: finding, starting, ending and changing them."""

import uuid
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from rollmark.errors import InputError, NotFoundError
from rollmark.records import rooms
from rollmark.records.clock import known_time
from rollmark.records.courses import get_course, list_groups
from rollmark.records.database import IN_LIST, Parameters, Records, as_list
from rollmark.records.entries import (
    Entry,
    entries_where,
    lecture_entries,
    save_entries,
)
from rollmark.records.merging import LONGEST_S, host_of, merge, read_spans

MAX_MINUTES = LONGEST_S // 60

# The lectures at which some student's mark in force is present or late.
_ATTENDED = """SELECT value FROM json_each(?) WHERE EXISTS (
    SELECT 1 FROM lectures l JOIN marks m ON m.lecture = l.id
    WHERE l.counts_as = value AND m.status IN ('present', 'late')
        AND NOT EXISTS (SELECT 1 FROM marks WHERE replaces = m.id)
        AND NOT EXISTS (SELECT 1 FROM lectures k CROSS JOIN marks o ON o.lecture = k.id
            WHERE k.counts_as = value AND o.student = m.student AND o.revision > m.revision
                AND o.status != 'void'
                AND NOT EXISTS (SELECT 1 FROM marks WHERE replaces = o.id)))"""


@dataclass(frozen=True, slots=True)
class Lecture:
    id: str
    course: str
    group: str  # empty: the whole course
    starts_at: float
    ends_at: float
    title: str = ""
    room: str = ""  # all of its rooms
    on_the_spot: bool = False
    cancelled: bool = False
    taken: bool = False  # somebody came, unless a person has said otherwise
    watched: bool = False  # a working door saw it begin
    decided: bool = False  # a person has said whether it was taken

    def is_in_question(self, now: float) -> bool:
        """Whether its door worked and nobody came, which only the lecturer can explain."""
        settled = self.taken or self.decided or self.cancelled
        return self.watched and self.ends_at <= now and not settled


def lecture_of(entries: list[Entry], attended: bool = False) -> Lecture:
    """From its entries, its own first."""
    own = entries[0]
    standing = [each for each in entries if each.cancelled == own.cancelled]
    leading = [each for each in standing if each.on_the_spot == own.on_the_spot]
    words = [each.taken for each in standing if each.taken is not None]
    return Lecture(
        *(own.id, own.course, own.group, own.starts_at, max(each.ends_at for each in leading)),
        title=next((each.title for each in entries if each.title), ""),
        room=rooms.joined(each.room for each in standing) if standing[1:] else own.room,
        on_the_spot=own.on_the_spot,
        cancelled=own.cancelled,
        taken=all(words) if words else attended,
        watched=any(each.watched for each in standing),
        decided=bool(words),
    )


def _lectures(records: Records, where: str, parameters: Parameters) -> list[Lecture]:
    """In time order. The condition must hold for all of a lecture's entries, or for none."""
    found = entries_where(records, where, parameters)
    attended = {id_ for (id_,) in records.rows(_ATTENDED, [as_list(found)])}
    return sorted(
        (lecture_of(entries, id_ in attended) for id_, entries in found.items()),
        key=lambda each: (each.starts_at, each.id),
    )


def _with_an_entry(records: Records, where: str, parameters: Parameters) -> list[Lecture]:
    return _lectures(
        records, f"counts_as IN (SELECT counts_as FROM lectures WHERE {where})", parameters
    )


def get_lecture(records: Records, lecture: str) -> Lecture:
    """The lecture that has an entry with this id."""
    for found in _with_an_entry(records, "id = ?", [lecture]):
        return found
    raise NotFoundError(f"There is no lecture {lecture}.")


def list_lectures(records: Records, course: str) -> list[Lecture]:
    """In time order, cancelled ones included."""
    return _lectures(records, "course = ?", [get_course(records, course).id])


def lectures_between(records: Records, course: str, since: float, until: float) -> list[Lecture]:
    """Those that start between those times, in order, cancelled ones included."""
    where = "course = ? AND starts_at BETWEEN ? AND ? AND counts_as = id"
    return _with_an_entry(records, where, [course, since, until])


def lectures_after(
    records: Records, courses: Iterable[str], at: float, limit: int = -1
) -> list[Lecture]:
    """These courses' lectures that end after that time and are not cancelled, earliest first."""
    where = f"""ends_at > ? AND course {IN_LIST} AND NOT cancelled
        GROUP BY counts_as ORDER BY min(starts_at), counts_as LIMIT ?"""
    found = _with_an_entry(records, where, [at, as_list(courses), limit])
    return [lecture for lecture in found if lecture.ends_at > at]


def lectures_in_question(records: Records, courses: Iterable[str], since: float) -> list[Lecture]:
    """Of those that have ended since then, the latest first."""
    now = records.now()
    watched = records.rows(
        f"""SELECT DISTINCT counts_as FROM lectures WHERE ends_at BETWEEN ? AND ?
        AND course {IN_LIST} AND watched AND NOT cancelled AND taken IS NULL""",
        [since, now, as_list(courses)],
    )
    ids = {id_ for (id_,) in watched}
    ids -= {id_ for (id_,) in records.rows(_ATTENDED, [as_list(ids)])}
    found = _lectures(records, f"counts_as {IN_LIST}", [as_list(ids)])
    return [lecture for lecture in reversed(found) if lecture.is_in_question(now)]


def start_times(records: Records, since: float, until: float) -> list[float]:
    """The distinct starts, in order, of all entries that end between those times."""
    sql = "SELECT DISTINCT starts_at FROM lectures WHERE ends_at > ? AND ends_at < ? ORDER BY 1"
    return [at for (at,) in records.rows(sql, [since, until])]


def coming_rooms(records: Records, courses: Iterable[str]) -> list[str]:
    """The room cells of these courses' timetables, from now on."""
    rows = records.rows(
        f"""SELECT DISTINCT room FROM lectures
        WHERE ends_at > ? AND course {IN_LIST} AND NOT cancelled AND NOT on_the_spot""",
        [records.now(), as_list(courses)],
    )
    return sorted(room for (room,) in rows)


def open_lectures(records: Records, at: float) -> list[Lecture]:
    """Those that this door takes marks for at that time, the latest to start first.

    Between back-to-back lectures both are open: those arriving have come for the later one.
    """
    rows = records.rows(
        """SELECT l.counts_as, l.room FROM lectures l JOIN courses c ON c.id = l.course
        WHERE l.ends_at > :at AND l.ends_at < :at + 2 * 86400
            AND l.starts_at - c.early_minutes * 60 <= :at AND NOT l.cancelled""",
        {"at": at},
    )
    here = [id_ for id_, room in rows if rooms.opens(records.settings.site.room, room)]
    found = _lectures(records, f"counts_as {IN_LIST}", [as_list(here)]) if here else []
    return sorted(found, key=lambda each: -each.starts_at)


def save_lecture(records: Records, lecture: Lecture) -> None:
    """Adds it as one entry, or replaces the entry with its id. `taken` is then a person's word."""
    fields: dict[str, Any] = asdict(lecture) | {"taken": lecture.taken or None}
    del fields["decided"]
    save_entries(records, [Entry(**fields)])


def start_lecture(
    records: Records, course: str, *, minutes: int = 60, group: str = "", title: str = ""
) -> Lecture:
    """Opens this door now, for the lecture that the class has at this time or else a new one."""
    course = get_course(records, course).id
    if group and group not in list_groups(records, course):
        raise NotFoundError(f"{course} has no group {group}.")
    if not 1 <= minutes <= MAX_MINUTES:
        raise InputError(f"A lecture lasts 1 to {MAX_MINUTES:,} minutes.")
    with records.writing() as sql:
        now = known_time(records.clock)
        for lecture in open_lectures(records, now):
            if (lecture.course, lecture.group) == (course, group):
                return lecture
        room, times = records.settings.site.room, (now, now + minutes * 60)
        entry = Entry(
            uuid.uuid4().hex, course, group, *times, title, room, on_the_spot=True, watched=True
        )
        standing = merge(span for span in read_spans(sql, course) if not span.cancelled)
        if host := host_of(entry.span, standing):
            if host.id in {lecture.id for lecture in open_lectures(records, now)}:
                return get_lecture(records, host.id)
            entry = replace(entry, group=host.group, ends_at=host.ends_at)
        save_entries(records, [entry])
        return get_lecture(records, entry.id)


def reopen_lecture(records: Records, course: str, group: str, title: str) -> bool:
    """Undoes the early end of the lecture that the class would still be at, if so titled."""
    with records.writing():
        now = known_time(records.clock)
        begun = [
            each
            for each in lectures_between(records, course, now - LONGEST_S, now)
            if each.group == group or not (group or each.on_the_spot)
        ]
        if any(now < each.ends_at and not each.cancelled for each in begun):
            return False
        for lecture in (each for each in reversed(begun) if title in ("", each.title)):
            cut_short = [
                replace(each, ends_at=each.due_end, due_end=None)
                for each in lecture_entries(records, lecture.id)
                if each.due_end and now < each.due_end
            ]
            if cut_short:
                save_entries(records, cut_short)
                return True
        return False


def end_lecture(records: Records, lecture: str) -> None:
    """Closes its doors now."""
    with records.writing():
        now, entries = known_time(records.clock), _entries(records, lecture)
        began = min([now, *(each.starts_at for each in entries if not each.cancelled)])
        ended = []
        for each in (each for each in entries if each.ends_at > now):
            # One that had yet to begin must still overlap the rest, or it would count by itself.
            starts_at = each.starts_at if each.starts_at < now else began
            ended.append(replace(each, starts_at=starts_at, ends_at=now, due_end=each.ends_at))
        save_entries(records, ended)


def close_early_doors(records: Records, lecture: str) -> bool:
    """Takes back "Start a lecture" ahead of the timetable. False if nobody had pressed it."""
    with records.writing():
        now = known_time(records.clock)
        started = [
            replace(each, cancelled=True)
            for each in _entries(records, lecture)
            if each.on_the_spot and each.starts_at <= now and not each.cancelled
        ]
        save_entries(records, started)
        return bool(started)


def cancel_lecture(records: Records, lecture: str, cancelled: bool = True) -> None:
    with records.writing():
        entries = _entries(records, lecture)
        # What a timetable had dropped stays dropped, unless that is all there is of the lecture.
        entries = [each for each in entries if not each.dropped] or entries
        save_entries(records, (replace(e, cancelled=cancelled, dropped=False) for e in entries))


def change_lecture(
    records: Records,
    lecture: str,
    *,
    times: tuple[float, float] | None = None,
    title: str | None = None,
    room: str | None = None,
    group: str | None = None,
) -> Lecture:
    """Changes what is given. Its marks stay with it."""
    given: dict[str, Any] = {"title": title, "room": room, "group": group}
    with records.writing():
        entries = [replace(each, listed=each.listing) for each in _entries(records, lecture)]
        if times:
            entries = [each.moved(*times) for each in _movable(entries)]
        texts = {name: text for name, text in given.items() if text is not None}
        save_entries(records, (replace(each, **texts) for each in entries))
        return get_lecture(records, entries[0].id)


def note_taken(records: Records, lecture: str, taken: bool | None = True) -> None:
    """A person's word on whether attendance was taken. With None, the marks decide again."""
    with records.writing():
        save_entries(records, (replace(each, taken=taken) for each in _entries(records, lecture)))


def note_watched(records: Records, lecture: str) -> None:
    with records.writing() as sql:
        sql.execute("UPDATE lectures SET watched = 1 WHERE id = ?", [lecture])


def _entries(records: Records, lecture: str) -> list[Entry]:
    return lecture_entries(records, get_lecture(records, lecture).id)


def _movable(entries: list[Entry]) -> list[Entry]:
    """All of them; but a lecture that was moved onto another by mistake can be moved off again."""
    planned = [each for each in entries if not (each.on_the_spot or each.cancelled)]
    residents = [each for each in planned if not each.is_moved_by_hand]
    newcomers = [each for each in planned if each.is_moved_by_hand]
    return newcomers if residents and newcomers else entries
