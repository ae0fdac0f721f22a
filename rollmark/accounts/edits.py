"""No lost updates: a change carries what its author saw, and is refused if that has changed."""

import hashlib
from collections.abc import Mapping
from types import MappingProxyType
from typing import TypeVar

from rollmark.errors import InputError

Seen = Mapping[str, str]  # each field, as the page showed it
NOTHING_SEEN: Seen = MappingProxyType({})
Value = TypeVar("Value")


class StaleError(InputError):
    """Somebody else has changed what this would overwrite."""

    def __init__(self, message: str, newer: Seen) -> None:
        super().__init__(message)
        self.newer = dict(newer)  # for the page to show, after which its author may try again


def edited(wanted: Mapping[str, Value], seen: Seen, stored: Seen) -> dict[str, Value]:
    """Those of the wanted fields that their author changed. Values are compared as text.

    A field that is not in `seen`, as from a command, counts as seen just now.
    """
    edits = {
        name: value
        for name, value in wanted.items()
        if str(value) != seen.get(name, stored[name]).strip()
    }
    require_as_seen(seen, {n: stored[n] for n, value in edits.items() if stored[n] != str(value)})
    return edits


def require_as_seen(seen: Seen, stored: Seen, told: str = "") -> None:
    """`told` says what is there now, where the stored values would mean nothing to a person."""
    newer = {name: value for name, value in stored.items() if seen.get(name, value) != value}
    if newer:
        changes = (f"{_label(name)} has been changed to “{to}”" for name, to in newer.items())
        told = told or f"{', and '.join(changes)} since this page was opened"
        raise StaleError(f"Nothing was saved: {told}.", newer)


def _label(name: str) -> str:
    return name if "." in name else f"the {name.replace('_', ' ')}"  # a setting keeps its name


def fingerprint(*changes: object) -> Seen:
    """What a preview has seen: the changes that it lists."""
    return {"preview": hashlib.sha256(repr(changes).encode()).hexdigest()}


def require_as_previewed(seen: Seen, stored: Seen) -> None:
    """No second try gets past it: the new preview must be read first."""
    if seen and seen != stored:
        raise InputError(
            "Nothing was imported: the course has been changed since this preview. "
            "Reload the page to see what the import would do now."
        )
