"""Finding a table's headings below its titles, and what each one means."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from rollmark.errors import InputError
from rollmark.importing.tables.files import Table

MAX_TITLE_ROWS = 60
MAX_HEADING = 100
OTHER = "other"  # the meaning of a heading about something else, such as a guardian
_ORDINALS = str.maketrans({"°": "o", "º": "o", "#": " no ", "№": " no ", "ı": "i"})


def words(text: str) -> list[str]:
    """In lower case, without accents or punctuation."""
    plain = unicodedata.normalize("NFKD", text.translate(_ORDINALS)).casefold()
    kept = (
        char if unicodedata.category(char)[0] in "LMN" else " "
        for char in plain
        if not unicodedata.combining(char)
    )
    return "".join(kept).split()


def fold(text: str) -> str:
    """The same for "E-Mail", "e mail" and "EMAIL"."""
    return "".join(words(text))


def vocabulary(phrases: Mapping[str, str]) -> dict[str, str]:
    """From each meaning's headings, separated by commas, to the meaning of each folded heading."""
    return {fold(one): meaning for meaning, all_ in phrases.items() for one in all_.split(",")}


@dataclass(frozen=True, slots=True)
class Layout:
    table: Table
    first_row: int  # of the body; 0 when there are no headings
    headings: list[str]
    meanings: list[str | None]
    _values: dict[int, list[str]] = field(default_factory=dict, init=False, compare=False)

    def find(self, *meanings: str | None) -> list[int]:
        """The columns that mean one of these and hold something."""
        return [
            index
            for index, meaning in enumerate(self.meanings)
            if meaning in meanings and self.values(index)
        ]

    def values(self, column: int) -> list[str]:
        if column not in self._values:
            body = self.table.rows[self.first_row :]
            self._values[column] = [row[column] for row in body if row[column]]
        return self._values[column]

    def label(self, column: int) -> str:
        """What an answer calls this column: its heading, or else its number from 1."""
        heading = self.headings[column]
        usable = 0 < len(heading) <= MAX_HEADING and self.headings.count(heading) == 1
        return heading if usable else str(column + 1)

    def labels(self) -> list[str]:
        """Of the columns that hold something."""
        return [self.label(at) for at in range(len(self.headings)) if self.values(at)]

    def example(self, *columns: int) -> str:
        """The heading and the first value, by which a person can pick a column."""
        shown = " ".join(self.values(at)[0][:MAX_HEADING] for at in columns)
        return f"{self.headings[columns[0]][:MAX_HEADING]}: {shown}".lstrip(": ")

    def named(self, label: str) -> int:
        for index, heading in enumerate(self.headings):
            if heading == label or (fold(label) and fold(heading) == fold(label)):
                return index
        if label.isdecimal() and len(label) < 6 and 0 < int(label) <= len(self.headings):
            return int(label) - 1
        raise InputError(f'{self.table.place} has no column "{label}".')


def find_layout(
    table: Table,
    meaning_of: Callable[[str], str | None],
    is_body: Callable[[list[str]], bool] = lambda _: False,
) -> Layout:
    """Takes the row with the most meanings as the headings, with a second row that completes it.

    `is_body` knows a row that is none, though a value in it may be a heading's word.
    """

    def meanings(row: list[str]) -> list[str | None]:
        return [_meaning(cell, meaning_of) for cell in row]

    def score(row: list[str]) -> int:
        # A label beside its value, such as "Email: | a@example.edu", is part of the title.
        return (
            0 if any(map(_is_data, row[:3])) or is_body(row) else len(set(meanings(row)) - {None})
        )

    top = table.rows[:MAX_TITLE_ROWS]
    scores = [score(row) for row in top]
    if not any(scores):
        return _without_meanings(table)
    at = scores.index(max(scores))
    if at + 1 < len(top) and scores[at + 1] and _completes(top[at], top[at + 1], meanings(top[at])):
        at += 1
    elif not (
        at and not is_body(top[at - 1]) and _completes(top[at - 1], top[at], meanings(top[at - 1]))
    ):
        return Layout(table, at + 1, top[at], meanings(top[at]))
    headings, found = [], []
    above = ""
    for upper, lower in zip(top[at - 1], top[at], strict=True):
        above = upper or above  # a merged cell's text is in its first column alone
        both = f"{above} {lower}".strip() if lower and lower != upper else upper
        headings.append(lower or upper)
        together, own, span = meanings([both, lower, above])
        narrows = own and together == span != OTHER  # as "First" does under "Name"
        found.append(own if narrows else together or own or (span if upper else None))
    return Layout(table, at + 1, headings, found)


def _without_meanings(table: Table) -> Layout:
    """In an unknown language, the headings are the full row of words just above the numbers."""
    top = table.rows[:MAX_TITLE_ROWS]
    width = len(top[0]) if top else 0
    fullest = max((sum(map(bool, row)) for row in top), default=0)
    full = [at for at, row in enumerate(top) if sum(map(bool, row)) > max(1, fullest / 2)]
    if len(full) > 1:
        first, second = (re.search(r"[\d@]", "".join(top[at])) for at in full[:2])
        if second and not first:
            return Layout(table, full[0] + 1, top[full[0]], [None] * width)
    return Layout(table, 0, [""] * width, [None] * width)


def _meaning(cell: str, meaning_of: Callable[[str], str | None]) -> str | None:
    """Also sees through "Name (in full)" and "Nom / Surname"."""
    if not cell or len(cell) > MAX_HEADING:
        return None
    parts = [cell, re.sub(r"[(\[].*", "", cell), *reversed(re.split(r"[/|]", cell))]
    return next(filter(None, map(meaning_of, filter(None, dict.fromkeys(parts)))), None)


def _is_data(cell: str) -> bool:
    return re.fullmatch(r"[^\s@]+@\S+|#?\d{5,}", cell) is not None


def _completes(upper: list[str], lower: list[str], meanings: list[str | None]) -> bool:
    """Whether two rows are one set of headings: merged cells leave gaps in one or the other."""
    pairs = list(zip(upper, lower, strict=True))
    gaps = any(above and below in ("", above) for above, below in pairs)
    # The first student, whose role or name happens to be a heading's word.
    values = any(
        meaning and meaning != OTHER and below != above and re.search(r"[\d@]", below)
        for meaning, (above, below) in zip(meanings, pairs, strict=True)
    )
    return (
        sum(map(bool, upper)) > 1
        and sum(map(bool, lower)) > 1
        and gaps
        and not values
        and not any(_is_data(cell) or "=" in cell for cell in (*upper[:3], *lower[:3]))
    )
