"""What every file within reach knows of withdrawals and erasures.

Before any copy of the database is merged it hears all of this, so the merge itself cannot revive
anything. A withdrawal shows in three tables and in the ledger, and any one of them is enough.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rollmark.backup.salvage import is_out_of_room, salvaging
from rollmark.enrollment.withdrawals import hear, read_ledger
from rollmark.records import consents
from rollmark.records.conflicts import move_student
from rollmark.records.consents import ConsentRecord, Purpose, Withdrawal
from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.identity import POSITION

Slot = tuple[str, Purpose]  # a student and a purpose


class Erasure(NamedTuple):
    enrolment: str
    student: str
    kind: Purpose
    reason: str
    who: str
    at: float

    @property
    def final(self) -> bool:
        return self.reason in ("withdrawn", "replaced")


@dataclass(slots=True)
class Testimony:
    """The few facts that are read from a database or a ledger without copying it."""

    file: Path
    kiosk: str | None = None  # the name of its backups
    door: str = ""
    position: int = 0
    withdrawals: list[Withdrawal] = field(default_factory=list)
    complete: bool = True  # whether that list could be read whole
    consents: list[ConsentRecord] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)
    moves: list[tuple[Any, ...]] = field(default_factory=list)
    withdrawn_at: dict[Slot, float] = field(default_factory=dict)  # the latest, by its own clock

    @classmethod
    def of_ledger(cls, file: Path) -> "Testimony":
        listed = list(read_ledger(file))
        found = cls(file, withdrawals=[withdrawal for withdrawal, _ in listed])
        found.kiosk = next(iter(file.name.split("-")[1:2]), None)
        found.withdrawn_at = {(each.student, each.purpose): at for each, at in listed}
        return found

    @classmethod
    def of_database(cls, file: Path) -> "Testimony":
        """Empty for a file that is no Rollmark database, or cannot be opened at all."""
        found = cls(file)
        try:
            with salvaging(file) as source:
                site = dict(source.rows("site", "name, value"))
                found.kiosk, found.door = site.get("backup_name"), site.get("door", "")
                found.position = (source.query(POSITION) or [(0,)])[0][0]
                found.withdrawals = [
                    *map(Withdrawal._make, source.rows("sync_withdrawals", "id, student, purpose"))
                ]
                found.complete = "sync_withdrawals" not in source.damaged
                found.consents = [
                    *map(ConsentRecord._make, source.rows("consents", consents.COLUMNS))
                ]
                found.erasures = [
                    *map(Erasure._make, source.rows("erasures", ", ".join(Erasure._fields)))
                ]
                found.moves = [*source.rows("moved_students", "id, old_id, new_id, name")]
        except sqlite3.Error as error:
            if is_out_of_room(error):
                raise
        found.withdrawn_at = {(c.student, c.purpose): c.at for c in found.consents if not c.given}
        return found


class Hearsay:
    """Collects testimony, beginning with that of the backup that is being restored."""

    def __init__(self, backup: Testimony) -> None:
        self._backup = backup
        self._withdrawals: dict[Withdrawal, None] = {}
        self._as_made: dict[Slot, ConsentRecord] = {}
        self._agreed_at: dict[Slot, float] = {}
        self._erasures: dict[str, Erasure] = {}
        self._moves: dict[tuple[Any, ...], None] = {}
        self._unnamed: dict[Slot, None] = {}  # withdrawn, under an id that lay in a damaged part
        self.lapsed: set[str] = set()  # enrolments that expired, or whose key was lost
        self.add_own(backup)

    def add_own(self, said: Testimony) -> None:
        """From this kiosk's own past. All of these must come before any other kiosk's."""
        self._add(said, said.withdrawals)
        self._moves |= dict.fromkeys(said.moves)
        self.lapsed |= {each.enrolment for each in said.erasures if not each.final}
        for consent in (each for each in said.consents if each.given):
            slot = consent.student, consent.purpose
            self._agreed_at[slot] = max(consent.at, self._agreed_at.get(slot, 0))
        if not said.complete:
            erased = set(said.erasures) - set(self._backup.erasures)
            recorded = set(said.consents) - set(self._backup.consents)
            slots = [(each.student, each.kind) for each in erased if each.reason == "withdrawn"]
            slots += [(each.student, each.purpose) for each in recorded if not each.given]
            self._unnamed |= dict.fromkeys(sorted(slots))

    def add_other(self, said: Testimony) -> None:
        """From a kiosk that shares a folder with this one, or a spare card that did.

        The two have no history in common, so only dates can show that a student agreed here later.
        """
        later = {s for s, at in said.withdrawn_at.items() if self._agreed_at.get(s, 0) > at}
        self._add(said, (each for each in said.withdrawals if each[1:] not in later))

    def tell(self, records: Records, *, who: str) -> None:
        known = set(self._backup.withdrawals)
        named = {each[1:] for each in self._withdrawals if each not in known}
        unnamed = [
            Withdrawal(f"{self._backup.door}-{self._backup.position}-{'-'.join(slot)}", *slot)
            for slot in self._unnamed
            if slot not in named
        ]
        with records.writing() as sql:
            for move in self._moves:
                move_student(records, *move)
            heard = set(consents.all_withdrawals(records))
            for each in (*self._withdrawals, *unnamed):
                if each not in heard:
                    hear(records, each, who=who, as_made=self._as_made.get(each[1:]))
            sql.executemany(
                f"""INSERT OR REPLACE INTO erasures ({", ".join(Erasure._fields)})
                SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE ?2 IN (SELECT id FROM students)""",
                self._erasures.values(),
            )
            # An erasure names one enrolment, so it is right to apply it whichever door logged it.
            sql.execute(
                f"DELETE FROM templates WHERE enrolment {IN_LIST}", [as_list(self._erasures)]
            )

    def _add(self, said: Testimony, withdrawals: Iterable[Withdrawal]) -> None:
        self._withdrawals |= dict.fromkeys(withdrawals)
        self._as_made |= {(c.student, c.purpose): c for c in said.consents if not c.given}
        self._erasures |= {each.enrolment: each for each in said.erasures if each.final}
