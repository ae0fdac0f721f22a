"""Recognising known students in a list that writes their ids another way."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import manageable
from rollmark.importing.questions import Question
from rollmark.importing.rosters.names import looks_like_someone_else
from rollmark.importing.rosters.roster import ListedStudent, Roster
from rollmark.importing.tables import fold
from rollmark.records.courses import Student
from rollmark.records.students import all_students

KNOWN, LISTED = "known", "listed"
_SEPARATORS = re.compile(r"[\s,.'’]")  # of thousands


def bare_id(student: str) -> str:
    """What is left of an id that a spreadsheet took for a number, or somebody typed again."""
    return (student if student.isalnum() else _SEPARATORS.sub("", student)).lstrip("0").lower()


def known_ids(
    actor: Actor, roster: Roster, classes: Mapping[str, Sequence[Student]]
) -> dict[str, str]:
    """For each listed id that stands for another, that other. Asks where it cannot be sure.

    `classes` has the students who are now in each of the roster's courses.
    """
    members = {student.id: student for some in classes.values() for student in some}
    withdrawn = (entry for each in roster.classes.values() for entry in each.withdrawn)
    listed = {entry.id: entry for entry in (*withdrawn, *roster.entries)}
    ids = _by_email(listed.values(), members)
    if roster.exact_ids or listed.keys() <= members.keys():
        return ids
    strangers = [each for each in listed.values() if each.id not in members and each.id not in ids]
    missing = [each for each in members.values() if each.id not in listed]
    respelt = {
        entry.id: student.id
        for entry, student in _pairs(strangers, missing, _bare)
        if _may_be(student, entry)
    }
    strangers = [each for each in strangers if each.id not in respelt]
    joining = {each.id for each in strangers}
    leaving = {each.id for each in missing} - {*ids.values(), *respelt.values()}
    renumbered: dict[str, str] = {}
    for course, each in roster.classes.items():  # namesakes in two courses are two people
        named = dict.fromkeys(entry.id for entry in (*each.withdrawn, *each.entries))
        renumbered |= _renumbered(
            [listed[id_] for id_ in named if id_ in joining],
            [student for student in classes[course] if student.id in leaving],
        )
    site = {student.id: student for student in all_students(actor.records)} if strangers else {}
    strangers = [each for each in strangers if each.id not in site]
    others = [each for each in site.values() if each.id not in listed and each.id not in members]
    respelt |= _from_other_courses(actor, strangers, others)
    padded = _padded([each for each in strangers if each.id not in respelt], respelt)
    if roster.which_ids == LISTED:
        return respelt | ids
    if (renumbered or padded) and roster.which_ids != KNOWN:
        raise _which_ids(listed, renumbered, padded)
    return padded | respelt | renumbered | ids


def _by_email(entries: Iterable[ListedStudent], members: Mapping[str, Student]) -> dict[str, str]:
    """A member keeps their id when one list has ids and the other only emails."""
    by_email = {each.email.lower(): each.id for each in members.values() if each.email}
    ids = {}
    for entry in entries if by_email else ():
        email = (entry.email or "").lower()
        known = by_email.get(email)
        if known and entry.id not in members and email in (entry.id, known):
            ids[entry.id] = known
    return ids


def _bare(student: ListedStudent | Student) -> str:
    return bare_id(student.id)


def _may_be(student: Student, entry: ListedStudent) -> bool:
    return not looks_like_someone_else(student, Student(*entry[:3]))


def _from_other_courses(
    actor: Actor, entries: Sequence[ListedStudent], known: Sequence[Student]
) -> dict[str, str]:
    """A student whom the actor may not manage is matched under any name.

    The import then refuses and audits a wrong name, as it does when the id is written in full.
    """
    pairs = _pairs(entries, known, _bare)
    managed = manageable(actor, [student.id for _, student in pairs])
    return {
        entry.id: student.id
        for entry, student in pairs
        if student.id not in managed or _may_be(student, entry)
    }


def _renumbered(entries: Sequence[ListedStudent], missing: Sequence[Student]) -> dict[str, str]:
    """Those who would leave and join at once: the same email, or the same name and no other."""
    pairs = _pairs(entries, missing, lambda each: (each.email or "").lower())
    namesakes = _pairs(entries, missing, lambda each: fold(each.name))
    pairs += [
        (entry, student) for entry, student in namesakes if not (entry.email and student.email)
    ]
    return {entry.id: student.id for entry, student in pairs}


def _padded(entries: Sequence[ListedStudent], respelt: Mapping[str, str]) -> dict[str, str]:
    """Where known students have lost their zeros, a newcomer's short id has probably lost some."""
    stripped = (known for id_, known in respelt.items() if id_.isdecimal() and known[0] == "0")
    width = min(map(len, stripped), default=0)
    short = (entry.id for entry in entries if entry.id.isdecimal() and len(entry.id) < width)
    return {id_: id_.zfill(width) for id_ in short}


def _pairs(
    entries: Sequence[ListedStudent],
    students: Sequence[Student],
    sign: Callable[[ListedStudent | Student], str],
) -> list[tuple[ListedStudent, Student]]:
    """Those who share a sign with each other and with nobody else."""
    sides: defaultdict[str, tuple[list[ListedStudent], list[Student]]] = defaultdict(
        lambda: ([], [])
    )
    for student in students if entries else ():
        sides[sign(student)][1].append(student)
    for entry in entries if students else ():
        sides[sign(entry)][0].append(entry)
    return [(a[0], b[0]) for key, (a, b) in sides.items() if key and len(a) == len(b) == 1]


def _which_ids(
    listed: Mapping[str, ListedStudent], renumbered: Mapping[str, str], padded: Mapping[str, str]
) -> Question:
    doubts = dict(padded) | dict(renumbered)
    id_, other = next(iter((renumbered or padded).items()))
    others = f", and {len(doubts) - 1:,} more are alike" if len(doubts) > 1 else ""
    if renumbered:
        problem = f"{listed[id_].name} is {other} in the course and {id_} in the list{others}."
        known = f"{other}: the same people, who keep their ids, templates and marks"
    else:
        problem = f"The list has lost its ids' leading zeros. {listed[id_].name} is new{others}."
        known = f"{other}, with zeros like the rest of the class"
    options = {KNOWN: known, LISTED: f"{id_}: as the list has it"}
    return Question("ids", f"{problem} Nothing was imported. Which id is right?", options)
