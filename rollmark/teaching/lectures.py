"""Actions on lectures: listing, starting, ending, cancelling and changing them."""

from collections.abc import Iterable
from datetime import date, time

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, edited, require_as_seen
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.errors import InputError
from rollmark.importing.timetables.slots import slot_on
from rollmark.records import lectures, rooms
from rollmark.records.audit import change
from rollmark.records.entries import Entry, course_entries, lecture_entries
from rollmark.records.lectures import Lecture
from rollmark.records.times import iso_utc, local

JOINED = "The class has another lecture at that time, so the two now count as one."
_TIMES = ("day", "start", "end")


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


def lecture_sources(actor: Actor, course: str) -> dict[str, list[Entry]]:
    """By each lecture's id, the entries that count as it."""
    return course_entries(actor.records, own_course(actor, course).id)


def room_warning(actor: Actor, courses: Iterable[str]) -> str:
    """Empty unless these courses have lectures to come, and this door opens none of them."""
    ids = [own_course(actor, course).id for course in courses]
    return rooms.warning(
        actor.records.settings.site.room, lectures.coming_rooms(actor.records, ids)
    )


def lecture_fields(actor: Actor, lecture: Lecture) -> dict[str, str]:
    """As a page shows them, to send back as what it has seen."""
    starts, ends = (local(actor.records, at) for at in (lecture.starts_at, lecture.ends_at))
    said = {True: "taken", False: "not taken"}[lecture.taken] if lecture.decided else "as marked"
    return {
        "day": f"{starts:%Y-%m-%d}",
        "start": f"{starts:%H:%M}",
        "end": f"{ends:%H:%M}",
        "title": lecture.title,
        "room": lecture.room,
        "state": "cancelled" if lecture.cancelled else "not cancelled",
        "attendance": said,
    }


def start(actor: Actor, course: str, *, minutes: int, group: str, title: str) -> Lecture:
    """The lecture that the class has at this time, even one that was ended early, or a new one."""
    records = actor.records
    with records.writing():
        course = own_course(actor, course).id
        reopened = lectures.reopen_lecture(records, course, group, title)
        lecture = lectures.start_lecture(records, course, minutes=minutes, group=group, title=title)
        _audit(actor, "reopened" if reopened else "started", lecture)
        return lecture


def end(actor: Actor, lecture: str, seen: Seen = NOTHING_SEEN) -> Lecture:
    records = actor.records
    with records.writing():
        found = own_lecture(actor, lecture)
        if found.ends_at > records.now():
            _require_as_seen(actor, found, seen, *_TIMES)
        if found.starts_at <= records.now() or found.taken:
            lectures.end_lecture(records, found.id)
        elif not lectures.close_early_doors(records, found.id):
            raise InputError("That lecture has not begun. To call it off, cancel it.")
        _audit(actor, "ended", found)
        return own_lecture(actor, found.id)


def cancel(actor: Actor, lecture: str, cancelled: bool, seen: Seen = NOTHING_SEEN) -> None:
    with actor.records.writing():
        found = own_lecture(actor, lecture)
        if found.cancelled != cancelled:
            _require_as_seen(actor, found, seen, "day", "start")
        elif not cancelled:
            return
        lectures.cancel_lecture(actor.records, found.id, cancelled)
        _audit(actor, "cancelled" if cancelled else "restored", found)


def say_taken(actor: Actor, lecture: str, taken: bool, seen: Seen = NOTHING_SEEN) -> None:
    """Whether whoever has no mark is absent. Marks count either way."""
    records = actor.records
    with records.writing():
        found = own_lecture(actor, lecture)
        if found.decided and found.taken == taken:
            return
        _require_as_seen(actor, found, seen, "day", "start", "state", "attendance")
        if taken and found.cancelled:
            raise InputError("That lecture is cancelled. Restore it first.")
        lectures.note_taken(records, found.id, None)
        # Where somebody came no word is needed, and clearing their mark should still undo it.
        if not (taken and own_lecture(actor, found.id).taken):
            if taken and found.starts_at > records.now():
                raise InputError("That lecture has not begun.")
            lectures.note_taken(records, found.id, taken)
        _audit(actor, f"said that attendance was {'' if taken else 'not '}taken at", found)


def edit(
    actor: Actor,
    lecture: str,
    *,
    day: date | None = None,
    starts: time | None = None,
    ends: time | None = None,
    title: str | None = None,
    room: str | None = None,
    seen: Seen = NOTHING_SEEN,
) -> tuple[Lecture, bool]:
    """Changes those of the given fields that differ from what was `seen`. Times are local.

    Also returns whether it has thereby become one with another lecture.
    """
    given = {"day": day.isoformat() if day else None, "title": title, "room": room}
    given |= {name: f"{at:%H:%M}" for name, at in (("start", starts), ("end", ends)) if at}
    with actor.records.writing():
        old = own_lecture(actor, lecture)
        stored = lecture_fields(actor, old)
        edits = edited({n: text for n, text in given.items() if text is not None}, seen, stored)
        wanted, times = stored | edits, None
        if any(wanted[name] != stored[name] for name in _TIMES):
            _require_as_seen(actor, old, seen, *_TIMES)  # they make sense only together
            hours = (time.fromisoformat(wanted[name]) for name in ("start", "end"))
            zone = actor.records.settings.site.zone
            slot = slot_on(date.fromisoformat(wanted["day"]), next(hours), next(hours), zone)
            times = slot.starts_at, slot.ends_at
        if wanted == stored:
            return old, False
        before = {each.id for each in lecture_entries(actor.records, old.id)}
        new = lectures.change_lecture(
            actor.records, old.id, times=times, title=edits.get("title"), room=edits.get("room")
        )
        _audit(actor, "changed", old, change(_summary(old), _summary(new)))
        return new, any(each.id not in before for each in lecture_entries(actor.records, new.id))


def _require_as_seen(actor: Actor, lecture: Lecture, seen: Seen, *names: str) -> None:
    stored = lecture_fields(actor, lecture)
    require_as_seen(seen, {name: stored[name] for name in names})


def _summary(lecture: Lecture) -> str:
    times = f"{iso_utc(lecture.starts_at)} to {iso_utc(lecture.ends_at)}"
    return ", ".join(filter(None, [times, lecture.title, lecture.room]))


def _audit(actor: Actor, done: str, lecture: Lecture, detail: str = "") -> None:
    subject = f"{lecture.course} at {iso_utc(lecture.starts_at)}"
    actor.audit(f"{done} a lecture", subject, detail=detail)
