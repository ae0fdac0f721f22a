"""Tells every door of the cards that were taken back, so that an old list revives none there."""

import json
from collections.abc import Collection

from pydantic import TypeAdapter

from rollmark.records.database import Records
from rollmark.records.former_cards import former_cards, note_former_cards
from rollmark.sync.postgresql.pull import in_turns
from rollmark.sync.postgresql.sealed_items import Heading, Item, SealedItems

KIND = "former cards"
SHAPE = TypeAdapter(tuple[float, set[str]])


def exchange_former_cards(
    records: Records, items: SealedItems, students: Collection[str]
) -> dict[str, set[str]]:
    """A student's set only grows, so two doors' are joined. Returns the numbers, by student."""

    def ids(student: str) -> frozenset[str]:
        return frozenset(items.key.digest(json.dumps([student, c]))[:16] for c in here[student])

    here, there = former_cards(records), items.headings(KIND)
    wanted = [s for s, (changes, _) in there.items() if s in students and changes - ids(s)]
    arrived = items.fetch(KIND, wanted, SHAPE)
    new = [(s, card) for s, item in arrived.items() for card in item.value - here[s]]
    for part in in_turns(new):
        note_former_cards(records, part)
    for student, card in new:
        here[student].add(card)
    unsent = {}
    for student in filter(students.__contains__, here):
        known = there.get(student, Heading()).changes
        if unheard := ids(student) - known:
            unsent[student] = Item(Heading(known | unheard), 0.0, here[student])
    items.send(KIND, unsent, SHAPE)
    return here
