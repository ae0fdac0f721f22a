"""Rooms as timetables write them: several in a cell, with other words around them."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

MAX_WORDS = 8  # of one room's name
_BETWEEN = re.compile(r"[,;/&+|\n]| (?:and|und|et|en|y|e|or) ")
# "B 2.01" is one word, so that neither B2 nor 201 is found in it.
_WORD = re.compile(r"(?:[^\W\d_][ .-]?(?=\d))?[^\W_]+(?:(?<=\d)[.-](?=\d)[^\W_]+)*")
_FILLER = re.compile(r"\b(?:rooms?|rms?)\b")
_PLURAL = re.compile(r"(?<=[^\W\d_]{2})s(?= \d| \w\b)")
_NUMBER = re.compile(r"\d|[a-z]$")
_NUMBERED = re.compile(r"(\D*?)(?:\d[\d.]*[a-z]?|\b[a-z])\W*")


def opens(door: str, rooms: str) -> bool:
    """Whether a door in that room opens a lecture in these. A blank stands for every room."""
    return not _key(door) or not _key(rooms) or names_room(rooms, door)


@lru_cache(maxsize=1024)
def names_room(rooms: str, room: str) -> bool:
    """True of LT2 in "LT1, LT2", "LT 1 & 2" and "Exam (Main Building, LT-2)", but not in LT2A."""
    if _key(room) in ("", _key(rooms)):
        return bool(_key(room))
    wanted, words, prefix = _key(_plain(room)), list[str](), ""
    for part in map(str.strip, _BETWEEN.split(_plain(rooms))):
        if _NUMBER.match(part):  # it continues a list, as the 2 of "LT1, 2" does
            words += _WORD.findall(prefix + part)
        elif numbered := _NUMBERED.fullmatch(part):
            prefix = numbered[1]
        words += _WORD.findall(part)
    return any(
        _key("".join(words[first : first + length])) == wanted
        for first in range(len(words))
        for length in range(1, MAX_WORDS + 1)
    )


def joined(cells: Iterable[str]) -> str:
    """One cell for all of these, which names no room twice."""
    listed: dict[str, str] = {}
    seen: set[str] = set()
    for cell in filter(None, cells):
        parts = {_key(part) for part in _BETWEEN.split(cell.casefold())}
        if not parts <= seen:
            listed = {key: old for key, old in listed.items() if key not in parts}
            listed[_key(cell)] = cell
            seen |= parts
    return ", ".join(listed.values())


def warning(door: str, cells: Collection[str]) -> str:
    """Empty unless a door in that room opens none of the lectures in these."""
    if not cells or any(opens(door, cell) for cell in cells):
        return ""
    named = sorted(set(cells))
    listed = "; ".join(cell[:60] for cell in named[:3]) + " and others" * (len(named) > 3)
    return (
        f"This door is in {door}, which matches no lecture's room ({listed}), so it opens for "
        "none of them. If they are held here, change the room in the settings or the timetable."
    )


def _plain(text: str) -> str:
    return _PLURAL.sub("", _FILLER.sub(" ", text.casefold()))


def _key(room: str) -> str:
    """B 2.01, b2.01 and B-2.01 are one room."""
    return "".join(filter(str.isalnum, room.casefold()))
