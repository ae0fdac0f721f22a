"""From what a file calls a course to its code on this site."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_courses, own_or_new_course
from rollmark.errors import InputError
from rollmark.importing.tables import fold
from rollmark.records.courses import Course, folded_code, list_courses

MAX_COURSES = 5_000
UNNAMED = "this course"
# "CS101", "cs-101a" and "CS 101", but not "Week 10".
_CODE = r"(?:[^\W\d_]{1,8}[-_]?\d{1,6}|[A-Z]{2,8} \d{2,6})(?:[^\W\d_]{1,3}\d{0,3})?"
_CODE_FIRST = re.compile(rf"({_CODE})(?: ?[:–—] ?| - | )\(?([^\W\d_]{{2}}.*?)\)?")
_CODE_LAST = re.compile(rf"(.+?) ?[(\[]({_CODE})[)\]]")
_CODES = re.compile(rf"{_CODE}(?:(?: ?[,/&+] ?| and | ){_CODE})+")
_GAP = re.compile(r"(?<=[^\W\d_])[ _-](?=\d)")
_WORD = re.compile(r"[^\W_]+")


class CourseName(NamedTuple):
    code: str
    title: str = ""


def is_code(text: str) -> bool:
    return re.fullmatch(_CODE, text) is not None


def code_key(code: str) -> str:
    """The same for "CS101", "cs 101" and "CS-101"."""
    return _GAP.sub("", folded_code(code))


def names_in(cell: str) -> list[CourseName]:
    """A cell may give a title beside the code, and may list several courses."""
    names: list[CourseName] = []
    for part in filter(None, map(str.strip, re.split("[;|]", cell))):
        if _CODES.fullmatch(part):
            names += map(CourseName, re.findall(rf"(?<!\w){_CODE}", part))
        elif len(listed := re.split(rf", ?(?={_CODE}\b)", part)) > 1:
            names += map(_name, listed)
        else:
            names.append(_name(part))
    return names


def _name(text: str) -> CourseName:
    if found := _CODE_LAST.fullmatch(text):
        return CourseName(found[2], found[1])
    found = _CODE_FIRST.fullmatch(text)
    return CourseName(*found.groups()) if found else CourseName(text)


class Catalogue:
    """The site's courses, and which of a file's are wanted: `only` that one, or else all.

    `within` names those that the reader may change. None: every course, and new ones too.
    """

    def __init__(
        self, only: str = "", known: Iterable[Course] = (), within: Collection[str] | None = None
    ) -> None:
        self.only = only
        self._within = within
        self._known = {course.id: course for course in known}
        self._by_key = {code_key(code): code for code in (*self._known, only) if code}
        self._by_title = defaultdict(list)
        for course in self._known.values():
            if fold(course.title) and self.may_change(course.id):
                self._by_title[fold(course.title)].append(course.id)
        self._new: dict[str, str] = {}

    @classmethod
    def of(cls, course: "str | Catalogue") -> "Catalogue":
        """A code stands for that course alone, on a site of which nothing is known."""
        return cls(course or UNNAMED) if isinstance(course, str) else course

    def is_known(self, code: str) -> bool:
        return code in self._known

    def may_change(self, code: str) -> bool:
        return self._within is None or code in self._within or code == self.only

    def is_wanted(self, code: str) -> bool:
        return code == self.only if self.only else self.may_change(code)

    def find(self, text: str) -> str | None:
        """The course that has this code, or else the only one that has this title."""
        if text in self._known:
            return text
        titled = self._by_title.get(fold(text), [])
        return self._by_key.get(code_key(text)) or (titled[0] if len(titled) == 1 else None)

    def code_for(self, text: str) -> str:
        """The site's own code. A new course keeps the first spelling that is met."""
        if len(self._new) > MAX_COURSES:
            raise InputError(f"The file names more than {MAX_COURSES:,} new courses.")
        return self.find(text) or self._new.setdefault(code_key(text), text)

    def courses_in(self, cell: str) -> list[CourseName]:
        if whole := self.find(cell):
            return [CourseName(whole)]
        return [CourseName(self.code_for(code), title) for code, title in names_in(cell)]

    def mentioned_in(self, title: str) -> list[str]:
        """The site's courses whose codes stand in a text such as "OPT101/LEC/01"."""
        parts = _WORD.findall(f"{folded_code(title)} {code_key(title)}")
        codes = (self._by_key.get(part) for part in parts if is_code(part))
        return list(dict.fromkeys(filter(None, [self._by_key.get(code_key(title)), *codes])))


def site_catalogue(actor: Actor, course: str | None = None) -> Catalogue:
    """For an import into that course, or with none into all that the actor may change.

    A lecturer creates only a course that they name, or one file would claim their colleagues'.
    """
    only = (course or "").strip()
    if course is not None and not only:
        raise InputError("Give the course a code, such as CS101.")
    if only and (found := own_or_new_course(actor, only)):
        only = found.id
    within = None if actor.is_administrator else {each.id for each in own_courses(actor)}
    return Catalogue(only, list_courses(actor.records), within)
