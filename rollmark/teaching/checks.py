"""Actions on what the door checks for a course, or for one lecture."""

from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, edited
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.errors import InputError, NotFoundError
from rollmark.records import checks
from rollmark.records.audit import change
from rollmark.records.checks import Check
from rollmark.records.lectures import Lecture
from rollmark.records.times import iso_utc
from rollmark.settings.door import Mode

USUAL = "usual"  # in place of a mode: a lecture follows its course, and a course the site

# Each mode's name, and what it lets through.
DESCRIPTIONS: dict[Mode, tuple[str, str]] = {
    "both": ("Face and signature", "The hardest for a friend to fake."),
    "spot": (
        "Spot checks",
        "A face or a card is enough, but one student in five also signs, as does anyone doubtful. "
        "A lent card or a good video passes four times in five.",
    ),
    "face": ("Face only", "A mask or a live video call can pass."),
    "signature": ("Signature only", "A good forgery can pass."),
    "none": ("Card or PIN", "No biometrics. A lent card or PIN passes."),
}


@dataclass(frozen=True, slots=True)
class CheckChoice:
    chosen: str  # a mode, or USUAL
    usual: Check  # what holds without a choice
    in_force: Check  # at this door

    @property
    def fields(self) -> dict[str, str]:
        """As a page shows them, to send back as what it has seen."""
        return {"check": self.chosen}


def show_check(actor: Actor, course: str, lecture: str | None = None) -> CheckChoice:
    """That of one of the course's lectures, or else of the course."""
    records, course = actor.records, own_course(actor, course).id
    of_course = checks.course_check(records, course)
    if not lecture:
        site = Check(records.settings.door.mode, "site")
        return CheckChoice(checks.course_choice(records, course) or USUAL, site, of_course)
    found = _lecture_of(actor, course, lecture)
    chosen = checks.lecture_choice(records, found.id) or USUAL
    return CheckChoice(chosen, of_course, checks.lecture_check(records, found))


def choose_check(
    actor: Actor, course: str, wanted: str, lecture: str | None = None, seen: Seen = NOTHING_SEEN
) -> CheckChoice:
    """`wanted` is a mode, or USUAL. Open doors follow at once, and marks that are made stay."""
    records = actor.records
    with records.writing():
        course, old = own_course(actor, course).id, show_check(actor, course, lecture)
        if edited({"check": wanted}, seen, old.fields) and wanted != old.chosen:
            checks.save_choice(records, course, lecture, _allowed(actor, wanted))
            subject = course
            if lecture:
                subject += f" at {iso_utc(_lecture_of(actor, course, lecture).starts_at)}"
            actor.audit("chose the door's check", subject, detail=change(old.chosen, wanted))
        return show_check(actor, course, lecture)


def _lecture_of(actor: Actor, course: str, lecture: str) -> Lecture:
    found = own_lecture(actor, lecture)
    if found.course != course:
        raise NotFoundError(f"{course} has no lecture {lecture}.")
    return found


def _allowed(actor: Actor, wanted: str) -> Mode | None:
    allowed = actor.records.settings.door.allowed_modes
    mode = next((each for each in allowed if each == wanted), None)
    if mode or wanted == USUAL:
        return mode
    why = "needs a biometric that this site has turned off"
    raise InputError(
        f"“{wanted}” {why if wanted in DESCRIPTIONS else 'is no check'}. "
        f"Choose from: {', '.join([*allowed, USUAL])}."
    )
