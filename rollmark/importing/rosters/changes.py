"""How each course differs from its class list."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import Seen, fingerprint
from rollmark.accounts.permissions import manageable, own_or_new_course
from rollmark.importing.courses import CourseChanges
from rollmark.importing.rosters.ids import known_ids
from rollmark.importing.rosters.names import looks_like_someone_else, names_agree
from rollmark.importing.rosters.roster import ClassList, ListedStudent, Roster, merged
from rollmark.importing.rosters.terms import Backdating
from rollmark.records.audit import change
from rollmark.records.courses import Student, list_students
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, lectures_between
from rollmark.records.students import GroupMove, groups_by_student, has_history, known_students
from rollmark.records.terms import current_term


@dataclass(slots=True)
class RosterChanges:
    """A student whom the actor cannot yet see is given as the list has them, never as stored."""

    joined: list[Student] = field(default_factory=list)
    left: list[Student] = field(default_factory=list)
    renamed: list[tuple[Student, Student]] = field(default_factory=list)  # name or email; old, new
    # Those of the renamed who look like someone else, and would inherit templates or marks.
    doubtful: list[tuple[Student, Student]] = field(default_factory=list)
    regrouped: list[Student] = field(default_factory=list)
    unchanged: int = 0
    group_moves: list[GroupMove] = field(default_factory=list)
    groups_before: dict[str, list[str]] = field(default_factory=dict)  # by student
    new_to_site: list[Student] = field(default_factory=list)  # of the joined
    # These two arise only for students whom the actor may not manage.
    refused: list[Student] = field(default_factory=list)  # the site has the id under another name
    not_renamed: list[Student] = field(default_factory=list)  # members whose name or email differs
    opened: list[Lecture] = field(default_factory=list)  # a section's, now the whole class's
    members: int = 0  # before the import
    course: CourseChanges = field(default_factory=CourseChanges)
    backdating: Backdating | None = None

    @property
    def moves_anybody(self) -> bool:
        return bool(self.joined or self.left or self.group_moves)

    @property
    def seen(self) -> Seen:
        """For the confirmation of a preview, which is refused if it would do anything else."""
        ids = [[each.id for each in some] for some in (self.joined, self.left)]
        moves = list(map(tuple, self.group_moves))
        return fingerprint(ids, self.renamed, moves, self.course, bool(self.backdating))

    def line(self, code: str) -> str:
        since = f", as the list for {self.backdating.term.name}" if self.backdating else ""
        return self.course.line(code, self.summary + since)

    def regroupings(self) -> list[tuple[Student, str]]:
        """Each of the regrouped, with words such as "Lab A → Lab B"."""
        after = {each.id: set(self.groups_before.get(each.id, ())) for each in self.regrouped}
        for move in self.group_moves:
            if move.student in after:
                after[move.student] ^= {move.group}
        sides = ((s, self.groups_before.get(s.id, ()), after[s.id]) for s in self.regrouped)
        return [(s, change(", ".join(old), ", ".join(sorted(new)))) for s, old, new in sides]

    def renamings(self) -> list[tuple[Student, str]]:
        """Each of the renamed, with their old and new name or email."""
        return [
            (new, "; ".join(change(*pair) for pair in pairs if pair[0] != pair[1]))
            for old, new in self.renamed
            for pairs in [((old.name, new.name), (old.email, new.email))]
        ]

    @property
    def summary(self) -> str:
        counts = {
            "joined": len(self.joined),
            "left": len(self.left),
            "changed name or email": len(self.renamed),
            "changed group": len(self.regrouped),
            "unchanged": self.unchanged,
            "not added, as the number is known under another name": len(self.refused),
            "of the timetable's lectures now for the whole class": len(self.opened),
        }
        return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "no students"


def compare_roster(
    actor: Actor, roster: Roster, add: bool
) -> tuple[dict[str, RosterChanges], dict[str, str]]:
    """The changes by course, and the site's id for each that the list writes another way."""
    records = actor.records
    classes = {
        code: list_students(records, code) if own_or_new_course(actor, code) else []
        for code in roster.classes
    }
    ids = known_ids(actor, roster, classes)
    unchecked = roster.exact_ids or ids  # a file's entries were checked as it was read
    entries = _with_ids(roster.entries, ids) if unchecked else roster.entries
    known = known_students(records, (entry.id for entry in entries))
    members = {student.id for some in classes.values() for student in some}
    managed = manageable(actor, known)
    people = {}
    for entry in entries:
        old = known.get(entry.id)
        seen = old if entry.id in members or entry.id in managed else None
        student = Student(entry.id, entry.name, entry.email or (seen.email if seen else None))
        people[entry.id] = _Person(student, old, seen is not None, entry.id in managed)
    found = {}
    for code, listed in sorted(roster.classes.items()):
        own = ClassList(
            _with_ids(listed.entries, ids) if unchecked else listed.entries,
            [each._replace(id=ids.get(each.id, each.id)) for each in listed.withdrawn],
        )
        found[code] = _compare(records, code, own, classes[code], people, roster.changes_only, add)
    return found, ids


class _Person(NamedTuple):
    listed: Student
    stored: Student | None
    is_seen: bool  # by the actor, before the import
    is_managed: bool


def _with_ids(entries: Sequence[ListedStudent], ids: Mapping[str, str]) -> list[ListedStudent]:
    respelt = (each._replace(id=ids[each.id]) if each.id in ids else each for each in entries)
    return merged("The list", enumerate(respelt, 1))


def _compare(
    records: Records,
    course: str,
    listed: ClassList,
    present: list[Student],
    people: Mapping[str, _Person],
    changes_only: bool,
    add: bool,
) -> RosterChanges:
    members = {student.id: student for student in present}
    entries, named = listed.entries, {entry.id for entry in listed.entries}
    groups = groups_by_student(records, course)
    changes = RosterChanges(groups_before=groups, members=len(members))
    leaving = set() if add else members.keys() - named
    if changes_only:
        entries, changes.group_moves, leaving = _as_changes(
            entries, [] if add else listed.withdrawn, members, groups
        )
        changes.regrouped = [
            members[id_]
            for id_ in dict.fromkeys(move.student for move in changes.group_moves)
            if id_ in members and id_ not in named
        ]
    elif not (present or add or any(entry.groups for entry in entries)):
        changes.opened = _sections_to_open(records, course)
    # A list without any groups says nothing of them.
    replaces_groups = not (add or changes_only) and any(entry.groups for entry in entries)
    for entry in entries:
        student, old, is_seen, is_managed = people[entry.id]
        member, renamed = entry.id in members, False
        if old is None:
            changes.new_to_site.append(student)
        elif not is_seen and not names_agree(old.name, student.name):
            changes.refused.append(student)
            continue
        elif old != student and is_managed:
            renamed = True
            changes.renamed.append((old, student))
            if looks_like_someone_else(old, student) and has_history(records, old.id, course):
                changes.doubtful.append((old, student))
        elif old != student and member:
            changes.not_renamed.append(old)
        before = groups.get(entry.id, [])
        moves = [GroupMove(entry.id, group, True) for group in entry.groups if group not in before]
        if replaces_groups:
            moves += [GroupMove(entry.id, g, False) for g in before if g not in entry.groups]
        changes.group_moves += moves
        if not member:
            changes.joined.append(student)
        elif moves:
            changes.regrouped.append(student)
        elif not renamed:
            changes.unchanged += 1
    changes.left = [student for student in present if student.id in leaving]
    return changes


def _as_changes(
    entries: Sequence[ListedStudent],
    withdrawn: Sequence[ListedStudent],
    members: dict[str, Student],
    groups: dict[str, list[str]],
) -> tuple[list[ListedStudent], list[GroupMove], set[str]]:
    """From a list of changes: its entries, who leaves a group, and who leaves the course.

    It names a class for each. That is a group only in a course that was made of several classes.
    """
    in_use = {group for some in groups.values() for group in some}
    entries = [each._replace(groups=each.groups if in_use else ()) for each in entries]
    staying = {each.id: each.groups for each in entries}
    moves, leaving = [], set()
    for each in withdrawn:
        before = groups.get(each.id, [])
        ended = [g for g in before if g in each.groups and g not in staying.get(each.id, ())]
        if each.id in staying or 0 < len(ended) < len(before):
            moves += [GroupMove(each.id, group, False) for group in ended]
        elif each.id in members and (ended or in_use.isdisjoint(each.groups)):
            leaving.add(each.id)
    return entries, moves, leaving


def _sections_to_open(records: Records, course: str) -> list[Lecture]:
    """For a first list with no groups: the term's lectures, if all are one section's."""
    term = current_term(records)
    since = term.days.times(records.settings.site.zone)[0] if term else -math.inf
    lectures = lectures_between(records, course, since, math.inf)
    groups = {lecture.group for lecture in lectures if not lecture.on_the_spot}
    return [each for each in lectures if each.group] if len(groups) == 1 else []
