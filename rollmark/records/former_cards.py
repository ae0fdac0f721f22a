"""The cards that students once had, as they travel between doors."""

from collections import defaultdict
from collections.abc import Iterable

from rollmark.records.database import Records
from rollmark.records.ways_in import card_digest, label


def former_cards(records: Records) -> defaultdict[str, set[str]]:
    """The numbers, by student. One that this door knew only by its digest is left out."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for student, sealed in records.rows(
        "SELECT student, sealed FROM former_cards WHERE sealed NOT NULL"
    ):
        found[student].add(records.key.open(sealed, label(student, "card")).decode())
    return found


def note_former_cards(records: Records, cards: Iterable[tuple[str, str]]) -> None:
    """Each is a student and a number."""
    key = records.key
    rows = [
        (student, card_digest(key, card), key.seal(card.encode(), label(student, "card")))
        for student, card in cards
    ]
    with records.writing() as sql:
        sql.executemany("INSERT OR REPLACE INTO former_cards VALUES (?, ?, ?)", rows)
