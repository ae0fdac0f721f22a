"""The central table of accounts, cards, PINs, exemptions and reasons, sealed with the site key."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from rollmark.errors import StorageError
from rollmark.records.sealing import Key
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time

Value = TypeVar("Value")


class Heading(NamedTuple):
    """What the centre can read of an item."""

    changes: frozenset[str] = frozenset()
    guarded: bool = False  # only an office can have written it


class Item(NamedTuple, Generic[Value]):
    heading: Heading
    at: float
    value: Value


def label(kind: str, subject: str, changes: Iterable[str], guarded: bool) -> str:
    return json.dumps(["item", kind, subject, sorted(changes), guarded])


@dataclass(slots=True)
class SealedItems:
    central: Central
    key: Key
    damaged: list[tuple[str, str]] = field(default_factory=list)  # each one's kind and subject

    def headings(self, kind: str) -> dict[str, Heading]:
        rows = self.central.execute(
            "SELECT subject, changes, guarded FROM sealed_items WHERE kind = %s",
            [kind],
            binary=True,
        )
        return {subject: Heading(frozenset(ids), guarded) for subject, ids, guarded in rows}

    def fetch(
        self, kind: str, subjects: Collection[str], shape: TypeAdapter[tuple[float, Value]]
    ) -> dict[str, Item[Value]]:
        """By subject. Those that do not open, or have another shape, are discarded."""
        found = {}
        for subject, changes, guarded, sealed in self.central.execute(
            """SELECT subject, changes, guarded, sealed FROM sealed_items
            WHERE kind = %s AND subject IN (SELECT json_array_elements_text(%s))""",
            [kind, json.dumps(list(subjects))],
            binary=True,
        ).fetchall():
            try:
                plain = self.key.open(sealed, label(kind, subject, changes, guarded))
                at, value = shape.validate_json(plain)
                found[subject] = Item(Heading(frozenset(changes), guarded), at, value)
            except (StorageError, ValidationError):
                self.discard(kind, subject)
        return found

    def discard(self, kind: str, subject: str) -> None:
        """Every door then sends what it has. A guarded one waits for an office to do this."""
        self.damaged.append((kind, subject))
        delete = "DELETE FROM sealed_items WHERE kind = %s AND subject = %s"
        self.central.execute(delete, [kind, subject])

    def send(
        self, kind: str, items: Mapping[str, Item[Value]], shape: TypeAdapter[tuple[float, Value]]
    ) -> int:
        """One that has changed at the centre meanwhile is left for the next sync to merge."""
        if not items:
            return 0
        rows = [
            {
                "subject": subject,
                "changes": sorted(heading.changes),
                "guarded": heading.guarded,
                "sealed": self.key.seal(
                    shape.dump_json((at, value)), label(kind, subject, *heading)
                ).hex(),
            }
            for subject, (heading, at, value) in items.items()
        ]
        with one_door_at_a_time(self.central):
            return self.central.execute(
                """INSERT INTO sealed_items AS t
                SELECT %s, subject, changes, guarded, %s, decode(sealed, 'hex')
                FROM json_to_recordset(%s)
                    AS r (subject text, changes text[], guarded boolean, sealed text)
                ON CONFLICT (kind, subject) DO UPDATE SET changes = excluded.changes,
                    guarded = excluded.guarded, sealed = excluded.sealed,
                    key_fingerprint = excluded.key_fingerprint
                WHERE excluded.changes @> t.changes""",
                [kind, self.key.fingerprint, json.dumps(rows)],
            ).rowcount
