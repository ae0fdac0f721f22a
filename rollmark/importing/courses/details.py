"""What a file says of a course itself: its title, and who teaches it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from rollmark.accounts.actor import Actor
from rollmark.accounts.management import change_courses
from rollmark.accounts.permissions import claim_course, own_or_new_course
from rollmark.errors import InputError
from rollmark.importing.questions import quoted, some_of
from rollmark.importing.tables import fold, words
from rollmark.records.accounts import Account, all_accounts, folded, was_given
from rollmark.records.audit import change
from rollmark.records.course_moves import latest_code
from rollmark.records.courses import check_code, find_course, save_course

MAX_TITLE = 200
Person = tuple[str, ...]  # each way in which the file names them: a name, an email, a user name

_HONOURS = set(words("dr prof professor assoc mr mrs ms miss mx sir ing phd"))
_NOBODY = {"", "tba", "tbc", "tbd", "staff", "n a", "n n", "nn", "none", "unassigned"}
_BETWEEN_PEOPLE = re.compile(r"[;|/&]| and ")


@dataclass(slots=True)
class Listed:
    titles: set[str] = field(default_factory=set)  # rows that disagree give the course none
    lecturers: set[Person] = field(default_factory=set)

    def __or__(self, other: "Listed") -> "Listed":
        return Listed(self.titles | other.titles, self.lecturers | other.lecturers)


@dataclass(slots=True)
class CourseChanges:
    is_new: bool = False
    title: str = ""  # for a course that has none
    lecturers: list[str] = field(default_factory=list)  # accounts that are given it

    def line(self, code: str, summary: str) -> str:
        """Such as "CS101 (given to okafor): 40 joined"."""
        return f"{code}{f' ({self})' * bool(str(self))}: {summary}."

    def __str__(self) -> str:
        titled = f"titled {self.title}" * bool(self.title)
        given = f"given to {', '.join(self.lecturers)}" * bool(self.lecturers)
        return ", ".join(filter(None, [titled, given]))


@lru_cache(maxsize=4096)
def people_in(cells: tuple[str, ...]) -> frozenset[Person]:
    """From one row's cells, such as a name and an email, each of which may list several."""
    lists = [found for cell in cells if (found := _names(cell[:1000]))]
    if len(set(map(len, lists))) == 1:
        return frozenset(zip(*lists, strict=True))
    return frozenset((name,) for names in lists for name in names)


def _names(cell: str) -> list[str]:
    names = []
    for part in _BETWEEN_PEOPLE.split(cell):
        pieces = [piece.strip() for piece in part.split(",")]
        # "Vale, Rin" is one person, and "Rin Vale, Jo Kim" or "rvale, jkim" two.
        several = pieces[2:] or all(" " in each or "@" in each or each.islower() for each in pieces)
        names += pieces if several else [part.strip()]
    return [name for name in names if " ".join(words(name)) not in _NOBODY]


def compare_courses(
    actor: Actor, listed: Mapping[str, Listed], notes: list[str]
) -> dict[str, CourseChanges]:
    """A file only adds: it replaces no title, and takes a course from nobody."""
    accounts = _Accounts(all_accounts(actor.records) if actor.is_administrator else [])
    changes, strangers = {}, set()
    for code, said in listed.items():
        if not (course := own_or_new_course(actor, code)):
            _check_new(code)
            if renamed := find_course(actor.records, latest_code(actor.records, code)):
                notes.append(f"{code} is a new course: the earlier {code} is now {renamed.id}.")
        change_ = changes[code] = CourseChanges(is_new=course is None)
        if len(set(map(fold, said.titles))) == 1 and not (course and course.title):
            change_.title = min(said.titles, key=lambda t: (t.isupper() or t.islower(), t))[
                :MAX_TITLE
            ]
        found = {person: accounts.of(person) for person in said.lecturers}
        strangers |= {person[0] for person, account in found.items() if account is None}
        names = {each.name for each in found.values() if each and each.role == "lecturer"}
        change_.lecturers = sorted(n for n in names if not was_given(actor.records, n, code))
    if strangers and actor.is_administrator:
        notes.append(
            f"Lecturers with no account: {some_of(sorted(strangers), 10)}. Add each under that "
            "name or their email address and import again, or give them courses under Accounts."
        )
    return changes


def _check_new(code: str) -> None:
    try:
        check_code(code)
    except InputError as error:
        raise InputError(f"{quoted(code)} cannot be a course. {error}") from None


def save_courses(actor: Actor, changes: Mapping[str, CourseChanges]) -> None:
    given = defaultdict(list)
    for code, change_ in changes.items():
        course = claim_course(actor, code)
        if change_.title:
            save_course(actor.records, replace(course, title=change_.title))
            actor.audit(
                "changed a course's settings",
                course.id,
                detail=f"title: {change('', change_.title)}",
            )
        for name in change_.lecturers:
            given[name].append(course.id)
    for name, courses in given.items():
        change_courses(actor, name, courses, ())


class _Accounts:
    """An account opens a course's register, so a likeness such as a shared surname is no match."""

    def __init__(self, accounts: list[Account]) -> None:
        self._by_name = {folded(each.name): each for each in accounts}
        self._by_words = defaultdict(list)
        for each in accounts:
            self._by_words[_name_words(each.name)].append(each)

    def of(self, person: Person) -> Account | None:
        exact = (self._by_name.get(folded(name)) for name in person)
        return next(filter(None, exact), None) or next(filter(None, map(self._alike, person)), None)

    def _alike(self, name: str) -> Account | None:
        found = self._by_words.get(_name_words(name), [])
        two_addresses = "@" in name and any("@" in each.name for each in found)
        return found[0] if len(found) == 1 and not two_addresses else None


def _name_words(name: str) -> tuple[str, ...]:
    """The same for "Dr Rin Vale", "Vale, Rin", "rin.vale" and "rin.vale@example.edu"."""
    return tuple(sorted(set(words(name.partition("@")[0])) - _HONOURS)) or (name,)
