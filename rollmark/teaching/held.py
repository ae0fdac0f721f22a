"""Whether a photo or a sheet can show who came to a lecture."""

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.errors import InputError
from rollmark.records.lectures import Lecture
from rollmark.records.times import local


def why_not_held(actor: Actor, lecture: Lecture) -> str:
    """Nothing, once its door has opened."""
    records = actor.records
    which = f"The lecture of {local(records, lecture.starts_at):%Y-%m-%d %H:%M}"
    if lecture.cancelled:
        return f"{which} is cancelled. Restore it first."
    opens_at = lecture.starts_at - own_course(actor, lecture.course).early_minutes * 60
    return f"{which} is still to come." if records.now() < opens_at else ""


def require_held(actor: Actor, lecture: Lecture) -> None:
    if why := why_not_held(actor, lecture):
        raise InputError(why)
