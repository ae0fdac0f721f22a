"""Giving students the cards that a list has for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_student
from rollmark.errors import InputError
from rollmark.importing.questions import some_of
from rollmark.records.cards import card_spellings, plain_card
from rollmark.records.listed_cards import CardIndex
from rollmark.records.students import all_students
from rollmark.records.ways_in import card_holder, save_card

LONGEST_NUMBER = 20  # of the digits that a reader types


@dataclass(slots=True)
class CardChanges:
    given: dict[str, str] = field(default_factory=dict, repr=False)  # the number, by student
    replaced: list[str] = field(default_factory=list)  # of those, whose earlier card stops working
    confirmed: list[str] = field(default_factory=list, repr=False)  # until now only digests


def compare_cards(actor: Actor, cards: Mapping[str, str], notes: list[str]) -> CardChanges:
    """`cards` are those of students whom the actor may manage. An old list revives no lost card."""
    changes = CardChanges()
    if not cards:
        return changes
    index = CardIndex(actor.records)
    ids = {each.casefold() for each in (*cards, *(s.id for s in all_students(actor.records)))}
    listed: dict[str, str] = {}
    held: dict[str, str] = {}  # who has the card that each student is to get
    own_number, taken_back = [], []
    for student, card in cards.items():
        if (other := listed.setdefault(plain_card(card), student)) != student:
            raise InputError(f"Students {other} and {student} have one card. Nothing was imported.")
        holder, had = index.holder(card), index.has_card(student)
        if holder == student and student in index.only_here:
            changes.confirmed.append(card)
        if holder == student or (had and student in map(index.holder, _with_zeros(card))):
            continue
        spellings = card_spellings(card)
        if student.casefold() in spellings:
            own_number.append(student)
        elif not ids.isdisjoint(spellings):
            raise InputError(f"The card of {student} is a student's number. Nothing was imported.")
        elif any(index.was_taken_from(student, each) for each in (card, *_with_zeros(card))):
            taken_back.append(student)
        else:
            changes.given[student] = card
            changes.replaced += [student] * had
            held |= {student: holder} if holder else {}
    for student, holder in held.items():
        if holder not in changes.given:
            whom = f"student {holder}" if may_see_student(actor, holder) else "another student"
            raise InputError(
                f"The card of {student} already belongs to {whom}. Nothing was imported."
            )
    for students, why in (
        (own_number, "it is the student's own number, which anyone can type"),
        (taken_back, "it was taken back or replaced, which only the student's page undoes"),
    ):
        notes += [f"No card was given where {why}: {some_of(students)}."] * bool(students)
    return changes


def _with_zeros(card: str) -> list[str]:
    """What a number may have been before a spreadsheet took its leading zeros."""
    return [card.zfill(n) for n in range(len(card) + 1, LONGEST_NUMBER + 1) if card.isdecimal()]


def save_cards(actor: Actor, changes: CardChanges) -> None:
    for card in changes.confirmed:  # looking one up seals its number, so that sync can share it
        card_holder(actor.records, card)
    for student in changes.replaced:  # first, as two students may have swapped theirs
        save_card(actor.records, student, None)
    for student, card in changes.given.items():
        save_card(actor.records, student, card)
        actor.audit("gave a card", student=student, detail="from a roster")
