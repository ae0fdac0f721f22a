"""What a list may say of a student besides their name: a card's number, and the office's tags."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from rollmark.errors import InputError
from rollmark.importing.questions import quoted
from rollmark.records.cards import plain_card

ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
EXPORT_AGAIN = "Export the list again, and import it without saving it in between."
MIN_CARD, MAX_CARD = 4, 64
_NO_CARD = re.compile(r"(?i)0*|no|yes|y|n|true|false|lost|no card|(not )?issued")


@dataclass(slots=True)
class Extras:
    """By the id that the list gives. A student on several rows has each on at least one."""

    cards: dict[str, str] = field(default_factory=dict)
    tags: dict[str, dict[str, str]] = field(default_factory=dict)  # blank: they have none
    given_names: dict[str, str] = field(default_factory=dict)  # by the whole name

    def add_card(self, place: str, student: str, card: str) -> None:
        if self.cards.get(student) == card or _NO_CARD.fullmatch(card):
            return
        if ROUNDED.fullmatch(card):
            raise InputError(
                f"{place}: a spreadsheet has rounded the card to {card}. {EXPORT_AGAIN}"
            )
        # A word such as "pending" would be a card that anyone can type.
        if not (
            MIN_CARD <= len(plain_card(card)) <= MAX_CARD and re.search(r"\d|^[a-fA-F:]+$", card)
        ):
            raise InputError(
                f"{place}: {quoted(card)} is no card number, which has {MIN_CARD} to {MAX_CARD} "
                "characters. Nothing was imported. To leave cards out, choose none for their "
                "column (--card-column none)."
            )
        if plain_card(self.cards.setdefault(student, card)) != plain_card(card):
            raise InputError(f"{place}: student {student} has two cards. Nothing was imported.")

    def add_tags(self, place: str, student: str, tags: Mapping[str, str]) -> None:
        known = self.tags.setdefault(student, {})
        for name, value in tags.items():
            known[name] = known.get(name) or value
            if value and known[name].casefold() != value.casefold():
                raise InputError(
                    f"{place}: student {student} has both {quoted(known[name])} and "
                    f"{quoted(value)} under {name}. Nothing was imported."
                )
