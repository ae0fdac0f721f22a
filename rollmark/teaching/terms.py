"""Actions on terms and holidays.

A course outlives its terms. So a new term keeps every title, threshold, lecturer, class list and
enrolment, and only changes which lectures the reports cover.
"""

from dataclasses import dataclass, replace
from datetime import date

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, require_as_seen
from rollmark.accounts.permissions import own_courses, require_office
from rollmark.errors import InputError, NotFoundError
from rollmark.records import terms
from rollmark.records.audit import change
from rollmark.records.courses import Course
from rollmark.records.days import Days
from rollmark.records.holidays import cancel_lectures_on, restore_lectures_on
from rollmark.records.terms import Holiday, Term


@dataclass(frozen=True, slots=True)
class Calendar:
    terms: list[Term]  # earliest first
    current: Term | None
    holidays: list[Holiday]


def show_calendar(actor: Actor) -> Calendar:
    """Anyone who is logged in may."""
    records = actor.records
    return Calendar(
        terms.list_terms(records), terms.current_term(records), terms.list_holidays(records)
    )


def courses_by_term(actor: Actor) -> tuple[list[Course], list[Course]]:
    """The actor's courses: first today's, then those whose lectures were all in earlier terms."""
    courses, term = own_courses(actor), terms.current_term(actor.records)
    over = terms.courses_ended_before(actor.records, term) if term else set()
    return [c for c in courses if c.id not in over], [c for c in courses if c.id in over]


def add_term(actor: Actor, name: str, first: date, last: date) -> Term:
    require_office(actor)
    term = Term(" ".join(name.split()), Days(first, last))
    with actor.records.writing():
        if same := terms.find_term(actor.records, term.name):
            if same.days != term.days:
                raise InputError(f"There is already a term {same.name}, {same.days}.")
            return same
        terms.save_term(actor.records, term)
        actor.audit("added a term", term.name, detail=str(term.days))
    return term


def change_term(
    actor: Actor, name: str, first: date | None, last: date | None, seen: Seen = NOTHING_SEEN
) -> Term:
    require_office(actor)
    with actor.records.writing():
        old = terms.get_term(actor.records, name)
        new = replace(old, days=Days(first or old.days.first, last or old.days.last))
        if new != old:
            require_as_seen(seen, {"term": str(old.days)})
            terms.save_term(actor.records, new)
            actor.audit("changed a term", new.name, detail=change(old.days, new.days))
    return new


def remove_term(actor: Actor, name: str) -> Term:
    """Its lectures and their marks stay."""
    require_office(actor)
    with actor.records.writing():
        term = terms.get_term(actor.records, name)
        terms.remove_term(actor.records, term)
        actor.audit("removed a term", term.name, detail=str(term.days))
    return term


def add_holiday(actor: Actor, name: str, first: date, last: date) -> int:
    """Cancels its lectures, except any that were held. Returns how many."""
    require_office(actor)
    records, holiday = actor.records, Holiday(" ".join(name.split()), Days(first, last))
    with records.writing():
        if holiday in (known := terms.list_holidays(records)):
            return 0  # a lecture that has been restored since stays so
        for other in (each for each in known if each.days.overlaps(holiday.days)):
            raise InputError(f"{holiday.name} would overlap {other.name}, {other.days}.")
        terms.save_holiday(records, holiday)
        count = cancel_lectures_on(records, holiday.days)
        detail = f"{holiday.days}; lectures cancelled: {count}"
        actor.audit("added a holiday", holiday.name, detail=detail)
    return count


def remove_holiday(actor: Actor, day: date) -> tuple[Holiday, int]:
    """The one on that day. Also returns how many of its lectures are no longer cancelled."""
    require_office(actor)
    records = actor.records
    with records.writing():
        holiday = next((each for each in terms.list_holidays(records) if day in each.days), None)
        if holiday is None:
            raise NotFoundError(f"There is no holiday on {day}.")
        terms.remove_holiday(records, holiday)
        count = restore_lectures_on(records, holiday.days)
        detail = f"{holiday.days}; lectures restored: {count}"
        actor.audit("removed a holiday", holiday.name, detail=detail)
    return holiday, count
