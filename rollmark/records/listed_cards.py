"""Looking up a whole list's cards at once, among those in use and those that have been."""

from rollmark.records.cards import card_spellings
from rollmark.records.database import Records
from rollmark.records.ways_in import card_digest, card_keys


class CardIndex:
    """As the cards stood when it was made."""

    def __init__(self, records: Records) -> None:
        sql = "SELECT card_digest, student FROM ways_in WHERE card_digest NOT NULL"
        self._holders: dict[str, str] = dict(map(tuple, records.rows(sql)))
        self._with_a_card = set(self._holders.values())
        sql = "SELECT student FROM ways_in WHERE card_digest NOT NULL AND sealed_card IS NULL"
        self.only_here = {student for (student,) in records.rows(sql)}  # known by its digest alone
        self._former = set(map(tuple, records.rows("SELECT student, digest FROM former_cards")))
        self._had_a_card = {student for student, _ in self._former}
        self._keys = card_keys(records) if self._holders or self._former else []

    def has_card(self, student: str) -> bool:
        return student in self._with_a_card

    def holder(self, card: str) -> str | None:
        digests = (card_digest(key, each) for key in self._keys for each in card_spellings(card))
        return next(filter(None, map(self._holders.get, digests)), None)

    def was_taken_from(self, student: str, card: str) -> bool:
        return student in self._had_a_card and any(
            (student, card_digest(key, each)) in self._former
            for key in self._keys
            for each in card_spellings(card)
        )
