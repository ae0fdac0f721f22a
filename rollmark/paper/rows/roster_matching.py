"""Matches each row's printed text to a student, only where nothing on the row speaks against it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise
from typing import Literal

from rollmark.records.courses import Student
from rollmark.searching import plain

LOOKALIKES = str.maketrans("OQIL|SBZ", "00111582")
SHORTEST_ID = 4  # a shorter one could be the row's own serial number, so it needs the name too
WORD_LIKENESS = 0.75  # of a misread word to the printed one
LIKELY_NAME = 0.6  # of a student's name, for them to be suggested
MOST_LIKELY = 3
TITLES = {"mr", "ms", "mx", "dr", "mrs", "miss", "prof", "rev", "herr", "frau", "mme", "mlle"}
COMMON_ROWS, COMMON_SHARE = 3, 0.3  # a word or number in this many rows is about the whole class


@dataclass(frozen=True, slots=True)
class Fit:
    student: str | None
    likely: tuple[str, ...] = ()  # for a person to choose from, where there is no student
    fault: Literal["disagrees", "repeated"] | None = None  # with the first of those


@dataclass(frozen=True, slots=True)
class _Print:
    """What one row says."""

    keys: set[str]  # whatever could be an id, also where spaces split it
    numbers: set[str]
    words: list[str]
    names: list[str]  # the words that could be part of a name

    @classmethod
    def of(cls, tokens: Sequence[str]) -> "_Print":
        spans = (tokens[n : n + span] for n in range(len(tokens)) for span in (1, 2, 3))
        numbers = [token for token in tokens if any(map(str.isdecimal, token))]
        lettered = _words(" ".join(token for token in tokens if token not in numbers))
        return cls(
            {_id_key("".join(span)) for span in spans},
            set(map(_id_key, numbers)),
            _words(" ".join(tokens)),
            [word for word in lettered if len(word) > 2 and word not in TITLES],
        )


def match_rows(rows: Sequence[Sequence[str]], students: Sequence[Student]) -> list[str | None]:
    """The student of each row of words."""
    return [fit.student for fit in fit_rows(rows, students)]


def fit_rows(rows: Sequence[Sequence[str]], students: Sequence[Student]) -> list[Fit]:
    """Of one page. No student gets two rows."""
    fits = _Page(rows, students).fits()
    counts = Counter(fit.student for fit in fits)
    return [
        Fit(None, (fit.student,), "repeated") if fit.student and counts[fit.student] > 1 else fit
        for fit in fits
    ]


class _Page:
    def __init__(self, rows: Sequence[Sequence[str]], students: Sequence[Student]) -> None:
        self._keys = {student.id: _id_key(student.id) for student in students}
        self._names = {s.id: [word for word in _words(s.name) if len(word) > 1] for s in students}
        self._by_key = _index((key, student) for student, key in self._keys.items())
        self._by_word = _index((w, student) for student, ws in self._names.items() for w in ws)
        self._rows = self._without_common([_Print.of(row) for row in rows])
        self._named = [self._spelt_out(row) for row in self._rows]
        shown = [
            any(self._keys[student] in row.keys for student in named)
            for row, named in zip(self._rows, self._named, strict=True)
            if named
        ]
        self._shows_ids = 2 * sum(shown) > len(shown)
        self._shows_other_numbers = len(shown) >= COMMON_ROWS and not any(shown)

    def fits(self) -> list[Fit]:
        return [self._fit(row, named) for row, named in zip(self._rows, self._named, strict=True)]

    def _fit(self, row: _Print, named: list[str]) -> Fit:
        keys = sorted(key for key in row.keys if len(key) >= SHORTEST_ID)
        numbered = [student for key in keys for student in self._by_key.get(key, [])]
        both = [student for student in named if self._keys[student] in row.keys]
        if len(both) == 1 and (not numbered or both[0] in numbered):
            return Fit(both[0])
        # One misread figure gives a classmate's number, and only the name can tell.
        if len(numbered) == 1 and not named and self._name_allows(row, numbered[0]):
            return Fit(numbered[0])
        if len(named) == 1 and not numbered and self._number_allows(row, named[0]):
            return Fit(named[0])
        likely = tuple(dict.fromkeys([*numbered, *(named or self._resembling(row))]))[:MOST_LIKELY]
        namesakes = len(named) > 1 and not numbered
        return Fit(None, likely, "disagrees" if likely and not namesakes else None)

    def _without_common(self, rows: list[_Print]) -> list[_Print]:
        """Such as a department or a year."""
        counts = Counter(each for row in rows for each in {*row.names, *row.numbers})
        least = max(COMMON_ROWS, COMMON_SHARE * len(rows))
        common = {each for each, count in counts.items() if count >= least} - self._by_word.keys()
        return [
            replace(r, names=[w for w in r.names if w not in common], numbers=r.numbers - common)
            for r in rows
        ]

    def _spelt_out(self, row: _Print) -> list[str]:
        """Those with the fullest name that is in the row letter for letter, middle names aside."""
        found = {}
        for student in dict.fromkeys(s for w in row.words for s in self._by_word.get(w, [])):
            name = self._names[student]
            there = sum(word in row.words for word in name)
            if there == len(name) or (there > 1 and set(row.names) <= set(name)):
                found[student] = there, there == len(name)
        return [student for student, fullness in found.items() if fullness == max(found.values())]

    def _name_allows(self, row: _Print, student: str) -> bool:
        """Whether the row has no name, or theirs but for misread letters and missing words."""
        name = self._names[student]
        if not "".join(name).isascii():  # Tesseract makes nonsense of it
            return True
        initials = {word for word in row.words if len(word) == 1}
        found = [_is_among(word, row.words) for word in name]
        whole = any(found) and all(f or w[0] in initials for f, w in zip(found, name, strict=True))
        return whole or all(_is_among(word, name) for word in row.names)

    def _number_allows(self, row: _Print, student: str) -> bool:
        """Whether the row has no number, theirs with its start left off, or one of another kind."""
        own = self._keys[student]
        if len(own) < SHORTEST_ID:
            return not self._shows_ids
        numbers = [number for number in row.numbers if len(number) >= SHORTEST_ID]
        if self._shows_other_numbers:
            numbers = [number for number in numbers if len(number) == len(own)]
        return not numbers or any(own.endswith(each) or each.endswith(own) for each in numbers)

    def _resembling(self, row: _Print) -> list[str]:
        near = (w for seen in row.names for w in get_close_matches(seen, self._by_word, 2, 0.75))
        shares = {}
        for student in dict.fromkeys(s for word in near for s in self._by_word[word]):
            name = self._names[student]
            there = sum(len(word) for word in name if _is_among(word, row.words))
            shares[student] = there / sum(map(len, name))
        return sorted((s for s in shares if shares[s] >= LIKELY_NAME), key=lambda s: -shares[s])


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key, student in pairs:
        found.setdefault(key, []).append(student)
    return found


def _is_among(word: str, words: list[str]) -> bool:
    """Also with a letter misread, or a space lost or added."""
    joined = list(map("".join, pairwise(words)))
    return (len(word) > 2 and word in "".join(words)) or any(
        SequenceMatcher(None, word, seen).ratio() >= WORD_LIKENESS for seen in words + joined
    )


def _id_key(text: str) -> str:
    return "".join(filter(str.isalnum, text.upper().translate(LOOKALIKES)))


def _words(text: str) -> list[str]:
    """With the letters that Tesseract cannot tell apart made alike."""
    letters = "".join(c if c.isalpha() else " " for c in plain(text))
    return [w if w in TITLES else w.replace("l", "i").replace("rn", "m") for w in letters.split()]
