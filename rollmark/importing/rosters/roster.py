"""A list of one class or of many, from wherever it came."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rollmark.errors import InputError
from rollmark.importing.courses import Listed
from rollmark.importing.rosters.extras import Extras

MAX_STUDENTS = 50_000
MAX_TEXT = 254  # the longest email address


class ListedStudent(NamedTuple):
    id: str
    name: str
    email: str | None = None
    groups: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ClassList:
    entries: Sequence[ListedStudent]
    withdrawn: Sequence[ListedStudent] = ()  # from the groups given, or with none from the course
    about: Listed = field(default_factory=Listed)


@dataclass(frozen=True, slots=True)
class Roster:
    entries: Sequence[ListedStudent]  # everyone, once
    notes: Sequence[str] = ()  # for whoever imports it, such as the rows left out
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading each meaning came from
    headings: Sequence[str] = ()  # all that an answer may name
    exact_ids: bool = True  # a file's may have been through a spreadsheet
    which_ids: str = ""  # the answer on those that differ from the known ones, once it is given
    changes_only: bool = False  # whoever it does not name stays
    classes: Mapping[str, ClassList] = field(default_factory=dict)  # a file's, by course
    extras: Extras = field(default_factory=Extras)

    @property
    def spare_headings(self) -> list[str]:
        """Those that nothing was read from, which could be tags."""
        used = [at for key, at in self.columns.items() if key != "tags"]
        taken = {*used, *(heading for at in used for heading in at.split("+"))}
        return [heading for heading in self.headings if heading not in taken]

    def as_course(self, course: str) -> "Roster":
        """The list of one class, as that course's."""
        (only,) = self.classes.values() or [ClassList(self.entries)]
        return replace(self, classes={course: only})


def merged(place: str, numbered: Iterable[tuple[int, ListedStudent]]) -> list[ListedStudent]:
    """Checks the entries, and makes one of a student who is listed once for each group."""
    entries: dict[str, tuple[int, ListedStudent]] = {}
    for row, entry in numbered:
        if not (entry.id.strip() and entry.name.strip()):
            raise InputError(f"{place}, row {row}: a student needs an id and a name.")
        if (found := entries.get(entry.id)) and found[1] == entry:
            continue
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
