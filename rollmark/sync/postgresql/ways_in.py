"""Carries cards, PINs and exemptions to every door that has the student."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from rollmark.enrollment.choices import settle_choices
from rollmark.records.access_changes import hear_changes, versions
from rollmark.records.audit import System, audit
from rollmark.records.choices import standing_choices
from rollmark.records.database import Records
from rollmark.records.ways_in import (
    PARTS,
    Portable,
    card_holder,
    end_part,
    portable_parts,
    put_part,
)
from rollmark.sync.postgresql.pull import in_turns
from rollmark.sync.postgresql.sealed_items import Heading, Item, SealedItems
from rollmark.sync.target import Say

SHAPE = TypeAdapter(tuple[float, Portable])
STUDENTS_A_TURN = 200

_ACTIONS = {  # for the audit trail: with a value, and with none
    "card": ("gave a card", "took back a card"),
    "pin": ("issued a PIN, or made a card enough", "took back a PIN"),
    "exemption": ("exempted from the cue", "ended an exemption"),
}


@dataclass(slots=True)
class WaysInExchange:
    records: Records
    items: SealedItems
    students: Collection[str]
    former_cards: Mapping[str, Collection[str]]  # by student
    again: bool  # this door may have lost, with its key, what it had heard of
    exchange_choices: Callable[[], None]
    say: Say

    def run(self) -> None:
        sent = fetched = 0
        for part in PARTS:
            there = self.items.headings(part)
            fetched += self._fetch(part, there)
            sent += self._send(part, there)
        if sent or fetched:
            self.say(f"Cards, PINs and exemptions shared: {sent:,} sent, {fetched:,} fetched.")

    def _fetch(self, part: str, there: dict[str, Heading]) -> int:
        here = versions(self.records, part)
        wanted = [
            student
            for student, (changes, _) in there.items()
            if student in self.students
            and (
                changes - here[student].changes or (self.again and changes == here[student].changes)
            )
        ]
        arrived = self.items.fetch(part, wanted, SHAPE)
        if arrived and part == "pin":  # a door that had not heard of its choice would end a PIN
            self.exchange_choices()
        # Endings first, as a card may have passed from one student to another.
        order = sorted(arrived, key=lambda student: arrived[student].value is not None)
        fetched = 0
        for students in in_turns(order, STUDENTS_A_TURN):
            with self.records.writing():
                fetched += self._take(part, students, arrived)
                if part == "pin":
                    settle_choices(self.records, who=System.ANOTHER_DOOR, only=students)
        return fetched

    def _take(self, part: str, students: Sequence[str], arrived: dict[str, Item[Portable]]) -> int:
        """Takes these out of `arrived`, and returns how many changed anything."""
        records, changed = self.records, 0
        here, values = versions(records, part, students), portable_parts(records, part, students)
        kept = self._pins_kept(students) if part == "pin" else set()
        for student in students:
            (changes, _), at, value = arrived.pop(student)
            mine = here[student]
            if changes < mine.changes:
                continue
            former = self.former_cards.get(student, ()) if part == "card" else ()
            # A card that was taken back loses first: it may be from an old list at a new door.
            theirs, ours = (value not in former, at), (values.get(student) not in former, mine.at)
            wins = mine.changes <= changes or theirs >= ours
            hear_changes(records, part, student, changes, at if wins else mine.at, ended=True)
            if not wins or (value is None and student in kept):
                continue
            if part == "card" and value and not self._free(value, student, at, arrived):
                end_part(records, student, part)
            elif part == "card" or student not in values or values[student] != value:
                put_part(records, student, part, value)
            if student not in values or values[student] != value:
                audit(records, System.ANOTHER_DOOR, _ACTIONS[part][value is None], student=student)
                changed += 1
        return changed

    def _pins_kept(self, students: Sequence[str]) -> set[str]:
        """Where the door uses no biometrics, a PIN outlives an enrolment at another."""
        if self.records.settings.door.mode != "none":
            return set()
        choices = standing_choices(self.records, students)
        return {s for s, made in choices.items() if made[-1].way in ("face", "signature")}

    def _free(self, card: str, student: str, at: float, to_come: Collection[str]) -> bool:
        """Takes the card from whoever else has it here, unless they were given it later."""
        records = self.records
        holder = card_holder(records, card)
        if holder is None or holder == student:
            return True
        if holder in to_come:
            put_part(records, holder, "card", None)
            return True
        later = (at, student) > (versions(records, "card", [holder])[holder].at, holder)
        keeps, loses = (student, holder) if later else (holder, student)
        self.say(f"One card was given to two students. {keeps} keeps it, and {loses} has none.")
        if later:
            end_part(records, holder, "card")
            audit(records, System.ANOTHER_DOOR, "took back a card", student=holder)
        return later

    def _send(self, part: str, there: dict[str, Heading]) -> int:
        records = self.records
        with records.connection as sql:
            sql.execute("BEGIN")  # so that no change comes between the log and the values
            ahead = {
                student: version
                for student, version in versions(records, part).items()
                if student in self.students
                and version.changes > there.get(student, Heading()).changes
            }
            unsent = {
                student: Item(Heading(frozenset(ahead[student].changes)), ahead[student].at, value)
                for student, value in portable_parts(records, part, ahead).items()
            }
        if unsent and part == "pin":
            self.exchange_choices()
        return self.items.send(part, unsent, SHAPE)
