"""Erasing whatever is past the term that the site's privacy settings give it."""

from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.enrollment.terms import erase_expired
from rollmark.records import retention
from rollmark.records.audit import System
from rollmark.records.home import sweep_if_idle
from rollmark.records.reviews import PICTURE_DAYS
from rollmark.records.sheet_reviews import erase_old_reviews
from rollmark.records.waiting_enrolments import erase_old_waiting
from rollmark.records.witness import DAY_S, keep_witness
from rollmark.sync.status import has_heard_lately

FRESH_TIMETABLE_S = 7 * DAY_S


@dataclass(frozen=True, slots=True)
class Expired:
    templates: int = 0
    pictures: int = 0
    lectures: int = 0


def expire(actor: Actor, *, at_once: bool = False) -> Expired | None:
    """Returns None, and erases nothing, while the time is a guess.

    `at_once` is the actor's word that the date and the timetable are right, so nothing waits.
    """
    require_administrator(actor)
    records = actor.records
    sweep_if_idle(records.settings, records.fact("backup_name"))
    if not records.clock.stamp().trusted:
        return None
    expiry = actor if at_once else Actor(records, System.EXPIRY)
    with records.writing():
        time, informed = keep_witness(records), has_heard_lately(records, FRESH_TIMETABLE_S)
        templates = erase_expired(expiry, time, informed=informed, at_once=at_once)
        # These go by the date alone: little is lost with them, and students were promised days.
        pictures = retention.erase_review_pictures(records, time.at - PICTURE_DAYS * DAY_S)
        pictures += retention.erase_sheet_signatures(records, time.at)
        pictures += erase_old_reviews(records, time.at)
        pictures += erase_old_waiting(records, time.at)
        days, now = records.settings.privacy.attendance_days, time.at if at_once else time.sure_at
        lectures = retention.erase_attendance(records, now - days * DAY_S) if days else 0
        if lectures:
            expiry.audit("erased attendance", f"{lectures} lectures")
    expired = Expired(templates, pictures, lectures)
    if expired != Expired():
        records.purge()
    return expired
