"""Actions on lectures: listing, starting, ending, cancelling and moving them."""

from dataclasses import replace
from datetime import date, time

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.errors import InputError
from rollmark.importing.timetables.slots import slot_on
from rollmark.records import lectures
from rollmark.records.audit import change
from rollmark.records.lectures import Lecture
from rollmark.records.times import iso_utc


def course_lectures(actor: Actor, course: str) -> list[Lecture]:
    """In time order, cancelled ones included."""
    return lectures.list_lectures(actor.records, own_course(actor, course).id)


def upcoming_lectures(actor: Actor, course: str) -> list[Lecture]:
    """Those that have yet to end, and are not cancelled."""
    records = actor.records
    return lectures.lectures_after(records, [own_course(actor, course).id], records.now())


def open_here(actor: Actor, course: str) -> list[Lecture]:
    """The course's lectures that this door takes marks for now."""
    records, course = actor.records, own_course(actor, course).id
    return [
        each for each in lectures.open_lectures(records, records.now()) if each.course == course
    ]


def start(actor: Actor, course: str, *, minutes: int, group: str, title: str) -> Lecture:
    with actor.records.writing():
        lecture = lectures.start_lecture(
            actor.records, own_course(actor, course).id, minutes=minutes, group=group, title=title
        )
        _audit(actor, "started", lecture)
        return lecture


def end(actor: Actor, lecture: str) -> None:
    with actor.records.writing():
        found = own_lecture(actor, lecture)
        if found.starts_at > actor.records.now() and not found.taken:
            raise InputError("That lecture has not begun. To call it off, cancel it.")
        lectures.end_lecture(actor.records, found.id)
        _audit(actor, "ended", found)


def cancel(actor: Actor, lecture: str, cancelled: bool) -> None:
    with actor.records.writing():
        found = own_lecture(actor, lecture)
        lectures.cancel_lecture(actor.records, found.id, cancelled)
        _audit(actor, "cancelled" if cancelled else "restored", found)


def move(
    actor: Actor,
    lecture: str,
    day: date,
    starts: time,
    ends: time,
    *,
    title: str | None = None,
    room: str | None = None,
) -> Lecture:
    """Moves it to those local times. Its title and room change only if they are given."""
    slot = slot_on(day, starts, ends, actor.records.settings.site.zone, "", "", "")
    with actor.records.writing():
        old = own_lecture(actor, lecture)
        new = replace(
            old,
            starts_at=slot.starts_at,
            ends_at=slot.ends_at,
            title=old.title if title is None else title,
            room=old.room if room is None else room,
        )
        lectures.save_moved(actor.records, new)
        _audit(actor, "changed", old, change(_summary(old), _summary(new)))
    return new


def _summary(lecture: Lecture) -> str:
    times = f"{iso_utc(lecture.starts_at)} to {iso_utc(lecture.ends_at)}"
    return ", ".join(filter(None, [times, lecture.title, lecture.room]))


def _audit(actor: Actor, done: str, lecture: Lecture, detail: str = "") -> None:
    subject = f"{lecture.course} at {iso_utc(lecture.starts_at)}"
    actor.audit(f"{done} a lecture", subject, detail=detail)
