"""Erasing whatever is past the term that the site's privacy settings give it."""

from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.records import retention
from rollmark.records.audit import System
from rollmark.records.reviews import PICTURE_DAYS
from rollmark.records.templates import erase_templates

DAY_S = 86_400


@dataclass(frozen=True, slots=True)
class Expired:
    templates: int = 0
    pictures: int = 0
    lectures: int = 0


def expire(actor: Actor) -> Expired | None:
    """Returns None, and erases nothing, while the clock is in doubt: it may be years ahead."""
    require_administrator(actor)
    records, stamp = actor.records, actor.records.clock.stamp()
    if not stamp.trusted:
        return None
    privacy, expiry = records.settings.privacy, Actor(records, System.EXPIRY)
    with records.writing():
        due = retention.overdue_templates(
            records,
            enrolled_before=stamp.at - privacy.template_days_at_most * DAY_S,
            unused_since=stamp.at - privacy.template_days_after_course * DAY_S,
        )
        for student, kind in due:
            erase_templates(records, student, [kind], "expired", who=expiry.name)
            expiry.audit("erased an expired template", student=student, detail=kind)
        pictures = retention.erase_review_pictures(records, stamp.at - PICTURE_DAYS * DAY_S)
        pictures += retention.erase_sheet_signatures(records, stamp.at)
        days = privacy.attendance_days
        lectures = retention.erase_attendance(records, stamp.at - days * DAY_S) if days else 0
        if lectures:
            expiry.audit("erased attendance", f"{lectures} lectures")
    expired = Expired(len(due), pictures, lectures)
    if expired != Expired():
        records.purge()
    return expired
