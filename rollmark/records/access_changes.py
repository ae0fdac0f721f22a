"""The log of changes to accounts, cards, PINs and exemptions, by which two doors compare them.

Whoever has every change that the other has, and more, holds the later state.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from rollmark.records.database import IN_LIST, Records, as_list


@dataclass(slots=True)
class Version:
    changes: set[str] = field(default_factory=set)
    at: float = 0.0  # of the last change


def log_change(records: Records, kind: str, subject: str, at: float) -> None:
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO access_changes (kind, subject, ended, at) VALUES (?, ?, 1, ?)",
            [kind, subject, at],
        )


def versions(
    records: Records, kind: str, subjects: Iterable[str] | None = None
) -> defaultdict[str, Version]:
    """By subject; by default every one that has had a change."""
    among, values = (
        ("", []) if subjects is None else (f"AND subject {IN_LIST}", [as_list(subjects)])
    )
    found: defaultdict[str, Version] = defaultdict(Version)
    for subject, change, at in records.rows(
        f"SELECT subject, id, at FROM access_changes WHERE kind = ? {among} ORDER BY rowid",
        [kind, *values],
    ):
        found[subject].changes.add(change)
        found[subject].at = at
    return found


def hear_changes(
    records: Records, kind: str, subject: str, changes: Collection[str], at: float, *, ended: bool
) -> None:
    """Notes another door's, once the state here takes account of them."""
    with records.writing() as sql:
        sql.executemany(
            "INSERT OR IGNORE INTO access_changes VALUES (?, ?, ?, ?, ?)",
            [(change, kind, subject, ended, at) for change in sorted(changes)],
        )
