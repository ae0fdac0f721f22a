"""Actions for the office: how each door is, what waits at them, and shutting out a stolen one."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator, require_office
from rollmark.errors import InputError
from rollmark.records.courses import Student
from rollmark.records.entries import lecture_entries
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.marks import current_mark
from rollmark.records.sealing import Key, new_secret
from rollmark.records.students import known_students
from rollmark.sync.campus import DoorState, Fault, WaitingElsewhere, load_campus, own_reviews
from rollmark.sync.run import only_sync

if TYPE_CHECKING:
    from rollmark.sync.postgresql.site_key import Replaced

THIS_KIOSK = "this kiosk"


@dataclass(frozen=True, slots=True)
class Doors:
    own: DoorState
    others: list[DoorState]  # those that need a look come first, and the revoked last
    heard_at: float | None  # when this machine last had word of them


@dataclass(frozen=True, slots=True)
class Waiting:
    """A student's attempts at one lecture and door."""

    door: str
    lecture: Lecture
    student: Student
    at: float  # of the first
    cause: str  # of the last
    attempts: int


def show_doors(actor: Actor, own_faults: Sequence[Fault]) -> Doors:
    require_office(actor)
    site, campus = actor.records.settings.site, load_campus(actor.records)
    known = {door.door: door for door in campus.doors}
    own = known.pop(campus.name, DoorState(door=THIS_KIOSK, place=site.room))
    own.faults, own.version = [*own_faults], version("rollmark")
    if site.office and campus.at and not own.office:
        detail = "Its role is a door's, so its administrators stay here. See `central add-office`."
        own.faults.append(Fault(check="office", state="warning", detail=detail))
    for door in known.values():
        if door.zone and _offsets(door.zone) != _offsets(str(site.zone)):
            detail = f"It is set to {door.zone}, so its days of term and leave differ from ours."
            door.faults.append(Fault(check="time zone", state="warning", detail=detail))
    others = sorted(
        known.values(),
        key=lambda d: (not d.allowed, not (d.faults or d.is_silent or d.last_sync is None)),
    )
    return Doors(own, others, campus.at)


def _offsets(zone: str) -> list[timedelta | None]:
    """In winter and summer, since one zone has several names."""
    with suppress(KeyError, ValueError, OSError):
        year = datetime.now(UTC).year
        return [datetime(year, month, 1, tzinfo=ZoneInfo(zone)).utcoffset() for month in (1, 7)]
    return []


def waiting_everywhere(actor: Actor) -> list[Waiting]:
    """The latest lecture first. One at another door is left out once the student has a mark."""
    require_office(actor)
    records, campus = actor.records, load_campus(actor.records)
    here = campus.name or THIS_KIOSK
    own = [
        WaitingElsewhere(
            door=here, lecture=r.lecture, student=r.student, at=r.at, cause=str(r.cause)
        )
        for r in own_reviews(records)
    ]
    reviews = [*((r, True) for r in own), *((r, False) for r in campus.reviews)]
    students = known_students(records, {review.student for review, _ in reviews})
    lectures = {
        id_: get_lecture(records, id_)
        for id_ in {review.lecture for review, _ in reviews}
        if lecture_entries(records, id_)
    }
    attempts: dict[tuple[str, bool, str, str], list[WaitingElsewhere]] = {}
    for review, is_here in sorted(reviews, key=lambda pair: pair[0].at):
        if (lecture := lectures.get(review.lecture)) and review.student in students:
            slot = review.door, is_here, lecture.id, review.student
            attempts.setdefault(slot, []).append(review)
    found = [
        Waiting(
            *(door, lectures[theirs[0].lecture], students[student]),
            *(theirs[0].at, theirs[-1].cause, len(theirs)),
        )
        for (door, is_here, lecture, student), theirs in attempts.items()
        if is_here or not current_mark(records, lecture, student)
    ]
    return sorted(found, key=lambda each: (-each.lecture.starts_at, each.at))


def shut_out_stolen(actor: Actor, door: str) -> "Replaced | None":
    """Revokes it, and replaces the site key if there is one. Only an office's role can."""
    from rollmark.sync.postgresql.administration import require_current, revoke_door
    from rollmark.sync.postgresql.connection import value
    from rollmark.sync.postgresql.site_key import current_site_key, replace_site_key
    from rollmark.sync.postgresql.target import connect_as_door, key_file

    require_administrator(actor)
    records, file = actor.records, key_file(actor.records.settings)
    if not records.settings.sync.postgresql:
        raise InputError("This kiosk has no central database, and so no other doors.")
    with only_sync(records), connect_as_door(records.settings) as central:
        require_current(central)
        if not value(central, "SELECT is_keeper()"):
            raise InputError("Only an office can revoke a door. Nothing was changed.")
        if door == value(central, "SELECT door_name(session_user)"):
            raise InputError("An office cannot revoke itself. Nothing was changed.")
        replaced = None
        if file is None:
            revoke_door(central, door)
        elif not os.access(file.parent, os.W_OK):
            raise InputError(f"A new key cannot be saved as {file}. Nothing was changed.")
        else:  # the new key reaches this machine as it does the others, so a crash cannot lose it
            old = current_site_key(records, central, file, say=lambda _: None)
            replaced = replace_site_key(central, old, Key(new_secret()), [door])
            current_site_key(records, central, file, say=lambda _: None)
    actor.audit("revoked a door", door, detail="and replaced the site key" if replaced else "")
    return replaced
