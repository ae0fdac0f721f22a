"""Days of the week as people type them in cells. Monday is 0."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

from rollmark.importing.tables.calendar_names import JOINING, WORD, languages, simplified

NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MAX_LENGTH = 120
_LETTERS = {"m": 0, "t": 1, "w": 2, "r": 3, "f": 4, "s": 5, "u": 6}
_RUN = re.compile("mon?|tue?|wed?|thu?|fri?|sat?|sun?|[mtwrfsu]")
_DIGITS = re.compile(r"[-\d ,;/&+.|_·]+")
_A_PLACE_A_DAY = re.compile(r"[-mtwrfsu]{5,7}")  # such as "-T-R-"
# Americans write "M-W" and "T-Th" for two days, and also for three.
_TWO_OR_THREE = re.compile(r"m ?- ?w|t ?- ?(th|r)|w ?- ?f")


@lru_cache(maxsize=1024)
def weekdays(cell: str) -> tuple[int, ...]:
    """Such as "Mon, Wed", "Mon-Fri" or "MWF". Empty unless the whole cell is understood."""
    if len(cell) > MAX_LENGTH or re.search(r"\d", cell):
        return ()
    text = simplified(cell).replace("weekdays", "mon-fri")
    if not WORD.search(text) or _TWO_OR_THREE.fullmatch(text):
        return ()
    for at, (_, names) in enumerate(languages()):
        if found := _in_language(text, names, english=at == 0):
            return found
    return ()


def _in_language(text: str, names: Mapping[str, int], english: bool) -> tuple[int, ...]:
    def digits(match: re.Match[str]) -> str:
        word = match[0]
        day = names.get(word, names.get(word.removesuffix("s")) if len(word) > 5 else None)
        if day is not None:
            return str(day)
        return JOINING.get(word, (english and _run_together(word, names)) or word)

    has_gaps = _A_PLACE_A_DAY.fullmatch(text)
    text = WORD.sub(digits, text if has_gaps else re.sub(r"-{2,}|\.{2,}", "-", text))
    if not _DIGITS.fullmatch(text):
        return ()
    days: set[int] = set()
    for chain in re.findall(r"[-\d]+", re.sub(r"[ .]*-[ .]*", "-", text)):
        if span := re.fullmatch(r"(\d)-(\d)", chain):
            first, last = map(int, span.groups())
            days.update((first + n) % 7 for n in range((last - first) % 7 + 1))
        elif has_gaps or re.fullmatch(r"\d+|\d(-\d)+", chain):  # "Mon-Wed-Fri" is a list
            days.update(map(int, chain.replace("-", "")))
        else:
            return ()
    return tuple(sorted(days))


def _run_together(word: str, names: Mapping[str, int]) -> str:
    """The digits for "mwf", "tuth" or "mtwtf"; none for a word whose letters are out of order."""
    parts = _RUN.findall(word)
    days: list[int] = []
    for part in parts:
        day = names.get(part, _LETTERS.get(part, 0))
        again = {"t": 3, "s": 6}.get(part, day)  # the second T is Thursday
        days.append(again if days and day <= days[-1] < 6 else day)
    ordered = days[1:] if days[:1] == [6] else days
    whole = "".join(parts) == word and all(a < b for a, b in pairwise(ordered))
    return "".join(map(str, days)) if whole else ""
