"""Whether two spellings of a name are one person's."""

from difflib import SequenceMatcher

from rollmark.importing.tables import words
from rollmark.records.courses import Student
from rollmark.searching import plain

SAME_SPELLING = 0.85  # about one slip of the keyboard in a short name


def names_agree(first: str, second: str) -> bool:
    """The same words, whatever their case, accents and order. One middle name may be missing.

    It is strict, because it is a lecturer's proof that they know whose id they have.
    """
    one, other = (set(words(plain(name))) for name in (first, second))
    return one == other or (len(one & other) >= 2 and len(one ^ other) == 1)


def looks_like_someone_else(old: Student, new: Student) -> bool:
    """False for a name corrected, shortened to initials, reordered or changed by marriage."""
    before, after = words(old.name), words(new.name)
    if set(before) <= set(after) or set(after) <= set(before):
        return False
    if SequenceMatcher(None, " ".join(before), " ".join(after)).ratio() >= SAME_SPELLING:
        return False
    if not set(before) & set(after):
        return True
    if old.email and new.email and old.email.lower() != new.email.lower():
        return True
    return not (before[0].startswith(after[0]) or after[0].startswith(before[0]))
