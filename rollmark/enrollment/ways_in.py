"""Actions on a student's card, PIN and exemption. Each holds in all of their courses."""

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen
from rollmark.accounts.permissions import managed_student, may_see_student
from rollmark.enrollment.choices import AT_THE_DOOR, enrolled_ways, withdraw_for
from rollmark.enrollment.seen import require_unchanged
from rollmark.enrollment.withdrawals import finish_erasing, with_dependents, withdraw
from rollmark.errors import InputError
from rollmark.records import ways_in
from rollmark.records.cards import card_spellings, plain_card
from rollmark.records.choices import note_choice, standing_choices
from rollmark.records.consents import consented

MIN_CARD, MAX_CARD = 4, 64


def set_card(
    actor: Actor, student: str, card: str | None, *, alone: bool = False, seen: Seen = NOTHING_SEEN
) -> None:
    """Ties the characters that a reader types to a student. None takes the card away.

    `alone`: they choose the card instead of biometrics, which erases the door's templates.
    """
    if card is not None and not MIN_CARD <= len(plain_card(card)) <= MAX_CARD:
        raise InputError(f"A card number has {MIN_CARD} to {MAX_CARD} characters.")
    if card is None and alone:
        raise InputError("Give the number of the card that they choose.")
    records = actor.records
    if card is not None:
        records.key  # noqa: B018 - a first key must not be rolled back with a refused card
    with records.writing():
        managed_student(actor, student)
        require_unchanged(records, student, seen, "card", *["way_in"] * alone)
        if card is not None:
            _require_free(actor, student, card)
        ways_in.save_card(records, student, card)
        actor.audit("gave a card" if card else "took back a card", student=student)
        if alone:
            _decline_biometrics(actor, student)
            ways_in.make_card_enough(records, student)
            actor.audit("made a card enough by itself", student=student)
    if alone:
        finish_erasing(records)


def _require_free(actor: Actor, student: str, card: str) -> None:
    holder = ways_in.card_holder(actor.records, card)
    if holder and holder != student:
        whom = f"student {holder}" if may_see_student(actor, holder) else "another student"
        raise InputError(f"That card already belongs to {whom}.")
    spellings = card_spellings(card)
    if student.casefold() in spellings:
        raise InputError("That is the student's own number. Anyone can type it, so it is no card.")
    if any(ways_in.is_another_students_id(actor.records, each, student) for each in spellings):
        raise InputError("That is another student's number, so it cannot be this one's card.")


def choose_no_biometrics(actor: Actor, student: str, seen: Seen = NOTHING_SEEN) -> str:
    """Erases the door's templates and returns a new PIN, which is shown once."""
    records = actor.records
    records.key  # noqa: B018 - a first key must not be rolled back with a refusal
    with records.writing():
        managed_student(actor, student)
        require_unchanged(records, student, seen, "way_in")
        _decline_biometrics(actor, student)
        pin = ways_in.issue_pin(records, student)
        actor.audit("issued a PIN", student=student)
    finish_erasing(records)
    return pin


def _decline_biometrics(actor: Actor, student: str) -> None:
    """Withdraws the consents that stand, here or at another door, and records no others."""
    records = actor.records
    standing = consented(records, student) & with_dependents(AT_THE_DOOR)
    if records.settings.door.mode == "none":  # everyone needs a card or PIN, so it refuses nothing
        withdraw(records, student, standing, who=actor.name)
    else:
        standing |= enrolled_ways(standing_choices(records, [student])[student])
        withdraw_for(records, note_choice(records, student, "pin"), standing, who=actor.name)


def take_back_pin(actor: Actor, student: str, seen: Seen = NOTHING_SEEN) -> None:
    """After this, a folder's enrolment no longer skips a student who never withdrew."""
    with actor.records.writing():
        require_unchanged(actor.records, managed_student(actor, student).id, seen, "way_in")
        ways_in.withdraw_pin(actor.records, student)
        note_choice(actor.records, student, "undecided")
        actor.audit("took back a PIN", student=student)


def set_cue_exempt(actor: Actor, student: str, exempt: bool) -> None:
    with actor.records.writing():
        ways_in.save_cue_exempt(actor.records, managed_student(actor, student).id, exempt)
        actor.audit("exempted from the cue" if exempt else "ended an exemption", student=student)
