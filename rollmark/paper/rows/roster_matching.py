"""Matches each row's printed text to a student. A doubtful row is left unmatched."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from rollmark.records.courses import Student

LOOKALIKES = str.maketrans("OQIL|SBZ", "00111582")
SHORTEST_ID = 4  # a shorter one could be the row's own serial number, so it needs the name too
SURE_NAME, CLEAR_LEAD = 0.8, 0.2
WORD_LIKENESS = 0.75


def match_rows(rows: Sequence[Sequence[str]], students: Sequence[Student]) -> list[str | None]:
    """The student of each row of words."""
    ids: dict[str, list[Student]] = {}
    by_word: dict[str, list[Student]] = {}
    for student in students:
        ids.setdefault(_id_key(student.id), []).append(student)
        for word in _name_words(student.name):
            by_word.setdefault(word, []).append(student)
    matched = [_match(words, ids, by_word) for words in rows]
    counts = Counter(matched)
    return [student if counts[student] == 1 else None for student in matched]


def _match(
    words: Sequence[str], ids: dict[str, list[Student]], by_word: dict[str, list[Student]]
) -> str | None:
    keys = {_id_key("".join(words[n : n + span])) for n in range(len(words)) for span in (1, 2, 3)}
    numbered = {student for key in keys if len(key) >= SHORTEST_ID for student in ids.get(key, [])}
    read = _name_words(" ".join(words))
    near = (
        word
        for seen in read
        for word in ([seen] if seen in by_word else get_close_matches(seen, by_word, 2, 0.8))
    )
    candidates = numbered | {student for word in near for student in by_word[word]}
    likeness = {student: _likeness(student, read) for student in candidates}
    best, second = [*sorted(likeness.values(), reverse=True), 0, 0][:2]
    if len(numbered) == 1:
        (student,) = numbered
        # One misread figure gives a classmate's number, and only the name can tell.
        return None if best >= SURE_NAME and likeness[student] < best - CLEAR_LEAD else student.id
    if best >= SURE_NAME and best - second >= CLEAR_LEAD:
        return max(likeness, key=lambda student: likeness[student]).id
    return None


def _likeness(student: Student, read: list[str]) -> float:
    """The share of the student's name that is in the row, in any order."""
    words = _name_words(student.name)
    ratios = [
        max((SequenceMatcher(None, word, seen).ratio() for seen in read), default=0)
        for word in words
    ]
    found = sum(
        len(word) * ratio
        for word, ratio in zip(words, ratios, strict=True)
        if ratio >= WORD_LIKENESS
    )
    return found / max(sum(map(len, words)), 1)


def _id_key(text: str) -> str:
    return "".join(filter(str.isalnum, text.upper().translate(LOOKALIKES)))


def _name_words(name: str) -> list[str]:
    bare = (
        c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c)
    )
    return [
        word for word in "".join(c if c.isalpha() else " " for c in bare).split() if len(word) > 1
    ]
