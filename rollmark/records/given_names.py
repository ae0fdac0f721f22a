"""What to call a student."""

import re
from collections.abc import Mapping

from anyascii import anyascii

from rollmark.records.courses import Student
from rollmark.records.database import Records

_SUFFIX = re.compile(r",? (Jr|Sr|II|III|IV)\.?$")
# Each begins a family name: Ludwig van Beethoven, Ana de la Cruz, Ahmad bin Ismail.
_PARTICLE = re.compile(r"al|bin|binti|d[aeiu]|d[ao]s|de[lnr]|della|el|l[ae]|te[nr]|v[ao]n|zu")
# A list that has one column for the name gives these first.
_VIETNAMESE_FAMILY = re.compile(r"Nguyen|Tran|Le|Pham|Hoang|Huynh|Phan|Vu|Vo|Dang|Bui|Do|Ngo|Duong")


def save_given_names(records: Records, given: Mapping[str, str]) -> None:
    """`given` has the given name within each whole name. One of two words needs no help."""
    longer = {name: first for name, first in given.items() if first and name.count(" ") > 1}
    with records.writing() as sql:
        everyone = records.rows("SELECT id, name FROM students") if longer else []
        found = [(student, longer[name]) for student, name in everyone if name in longer]
        sql.executemany("INSERT OR REPLACE INTO given_names VALUES (?, ?)", found)


def given_name(records: Records, student: Student) -> str:
    """All of it, as their class list had it; where that did not say, as their name suggests."""
    listed = records.value("SELECT given FROM given_names WHERE student = ?", [student.id])
    if listed and f" {listed} " in f" {student.name} ":
        return str(listed)
    return without_family_name(student.name) or student.id


def without_family_name(name: str) -> str:
    words = _SUFFIX.sub("", name).split()
    if len(words) > 2 and _is_vietnamese_family(words[0]) and not _is_vietnamese_family(words[-1]):
        return " ".join(words[1:])
    particles = (n for n, word in enumerate(words) if n and _PARTICLE.fullmatch(word.lower()))
    return " ".join(words[: next(particles, max(len(words) - 1, 1))])


def _is_vietnamese_family(word: str) -> bool:
    return bool(_VIETNAMESE_FAMILY.fullmatch(anyascii(word).title()))
