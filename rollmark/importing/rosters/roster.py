"""A class list, from wherever it came."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rollmark.errors import InputError

MAX_STUDENTS = 50_000
MAX_TEXT = 254  # the longest email address


class ListedStudent(NamedTuple):
    id: str
    name: str
    email: str | None = None
    groups: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Roster:
    entries: Sequence[ListedStudent]
    notes: Sequence[str] = ()  # for whoever imports it, such as the rows left out
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading each meaning came from
    headings: Sequence[str] = ()  # all that an answer may name
    exact_ids: bool = True  # a file's may have been through a spreadsheet
    which_ids: str = ""  # the answer on those that differ from the known ones, once it is given
    changes_only: bool = False  # whoever it does not name stays
    withdrawn: Sequence[ListedStudent] = ()  # from the groups given, or with none from the course


def merged(place: str, numbered: Iterable[tuple[int, ListedStudent]]) -> list[ListedStudent]:
    """Checks the entries, and makes one of a student who is listed once for each group."""
    entries: dict[str, tuple[int, ListedStudent]] = {}
    for row, entry in numbered:
        if not (entry.id.strip() and entry.name.strip()):
            raise InputError(f"{place}, row {row}: a student needs an id and a name.")
        if max(map(len, (entry.id, entry.name, entry.email or "", *entry.groups))) > MAX_TEXT:
            raise InputError(f"{place}, row {row}: a cell is longer than {MAX_TEXT} characters.")
        first_row, first = entries.setdefault(entry.id, (row, entry))
        if first is not entry:
            if first.name.casefold() != entry.name.casefold():
                raise InputError(
                    f"{place}, rows {first_row} and {row}: student {entry.id} appears twice, "
                    "with different names. Nothing was imported."
                )
            groups = tuple(dict.fromkeys(first.groups + entry.groups))
            email = first.email or entry.email
            entries[entry.id] = first_row, first._replace(email=email, groups=groups)
    if len(entries) > MAX_STUDENTS:
        raise InputError(f"{place} lists more than {MAX_STUDENTS:,} students.")
    return [entry for _, entry in entries.values()]
