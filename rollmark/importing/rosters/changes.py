"""Actions that bring a course in line with a class list, with no history lost."""

from dataclasses import dataclass, field

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, fingerprint, require_as_previewed
from rollmark.accounts.permissions import claim_course, manageable, own_or_new_course
from rollmark.errors import InputError
from rollmark.importing.questions import NO_ANSWERS, Answers, Question
from rollmark.importing.rosters.ids import known_ids
from rollmark.importing.rosters.names import looks_like_someone_else, names_agree
from rollmark.importing.rosters.roster import ListedStudent, Roster, merged
from rollmark.records.audit import change
from rollmark.records.courses import Course, Student, list_students, save_course
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, change_lecture, list_lectures
from rollmark.records.students import (
    GroupMove,
    change_members,
    groups_by_student,
    has_history,
    known_students,
    save_students,
)

SAME_PEOPLE = "same-people"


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

    @property
    def seen(self) -> Seen:
        """For the confirmation of a preview, which is refused if it would do anything else."""
        return fingerprint(self.joined, self.left, self.renamed, self.group_moves)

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


def preview_roster(
    actor: Actor, course: str, roster: Roster, *, add: bool = False
) -> RosterChanges:
    """What importing would change. With `add`, nobody leaves the course or a group."""
    changes = _compare(actor, course, roster, add)
    # Even a preview tells whether an id and a name belong together, so guesses leave a trace.
    if changes.refused:
        with actor.records.writing():
            for student in changes.refused:
                detail = f"as {student.name}, for {course}"
                actor.audit(
                    "listed a known id under another name", student=student.id, detail=detail
                )
    return changes


def import_roster(
    actor: Actor,
    course: str,
    roster: Roster,
    *,
    add: bool = False,
    title: str = "",
    answers: Answers = NO_ANSWERS,
    seen: Seen = NOTHING_SEEN,
) -> RosterChanges:
    """All or nothing. A course is created by its first import, and then takes the `title`."""
    records = actor.records
    with records.writing():
        new_course = own_or_new_course(actor, course) is None
        course = claim_course(actor, course).id
        if new_course and title:
            save_course(records, Course(course, title))
        changes = preview_roster(actor, course, roster, add=add)
        require_as_previewed(seen, changes.seen)
        if changes.doubtful and answers.get("renamed") != SAME_PEOPLE:
            raise _same_people(changes.doubtful)
        renamed = [new for _, new in changes.renamed]
        save_students(records, changes.new_to_site + renamed, who=actor.name)
        joining, leaving = ([each.id for each in some] for some in (changes.joined, changes.left))
        change_members(records, course, joining, leaving, changes.group_moves)
        for lecture in changes.opened:
            change_lecture(records, lecture.id, group="")
        actor.audit("imported a roster", f"{course}: {changes.summary}")
        if not actor.is_administrator:  # from now on the lecturer sees these students' pages
            for student in sorted(set(joining) - {each.id for each in changes.new_to_site}):
                actor.audit("added a student whom the site knew", student=student, detail=course)
        return changes


def add_student(actor: Actor, course: str, student: ListedStudent) -> None:
    """Adds one student. A known id with another name is likelier mistyped than renamed."""
    roster = Roster([student])
    changes = preview_roster(actor, course, roster, add=True)
    stored = [old for old, _ in changes.renamed] + changes.not_renamed
    if changes.refused or any(not names_agree(each.name, student.name) for each in stored):
        raise InputError(f"{student.id} is already the number of a student with another name.")
    if stored:
        roster = Roster([student._replace(name=stored[0].name)])
    import_roster(actor, course, roster, add=True)


def _compare(actor: Actor, course: str, roster: Roster, add: bool) -> RosterChanges:
    records = actor.records
    exists = own_or_new_course(actor, course)
    course = exists.id if exists else course
    present = list_students(records, course) if exists else []
    members = {student.id: student for student in present}
    ids = known_ids(actor, roster, members)
    entries, withdrawn = (
        [each._replace(id=ids[each.id]) if each.id in ids else each for each in some]
        for some in (roster.entries, roster.withdrawn)
    )
    entries = merged("The list", enumerate(entries, 1))
    listed = {entry.id for entry in entries}
    known = known_students(records, listed)
    managed = manageable(actor, known)
    groups = groups_by_student(records, course)
    changes = RosterChanges(groups_before=groups)
    leaving = set() if add else members.keys() - listed
    if roster.changes_only:
        entries, changes.group_moves, leaving = _as_changes(
            entries, [] if add else withdrawn, members, groups
        )
        changes.regrouped = [
            members[id_]
            for id_ in dict.fromkeys(move.student for move in changes.group_moves)
            if id_ in members and id_ not in listed
        ]
    elif exists and not (present or add):
        changes.opened = _sections_to_open(records, course, roster)
    # A list without any groups says nothing of them.
    replaces_groups = not (add or roster.changes_only) and any(entry.groups for entry in entries)
    for entry in entries:
        old, member = known.get(entry.id), entry.id in members
        seen = old if member or entry.id in managed else None
        student = Student(entry.id, entry.name, entry.email or (seen.email if seen else None))
        renamed = False
        if old is None:
            changes.new_to_site.append(student)
        elif seen is None and not names_agree(old.name, student.name):
            changes.refused.append(student)
            continue
        elif old != student and entry.id in managed:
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
    entries: list[ListedStudent],
    withdrawn: list[ListedStudent],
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


def _sections_to_open(records: Records, course: str, roster: Roster) -> list[Lecture]:
    """An earlier timetable's lectures, if all are one section's and the list has no groups."""
    if any(entry.groups for entry in roster.entries):
        return []
    lectures = list_lectures(records, course)
    groups = {lecture.group for lecture in lectures if not lecture.on_the_spot}
    return [each for each in lectures if each.group] if len(groups) == 1 else []


def _same_people(doubtful: list[tuple[Student, Student]]) -> Question:
    cases = "; ".join(f"{old.id} was {old.name} and is now {new.name}" for old, new in doubtful[:3])
    more = f", and {len(doubtful) - 3} more" if len(doubtful) > 3 else ""
    return Question(
        "renamed",
        f"Student {cases}{more}. Nothing was imported, as the new name would take over the old "
        "one's enrolment and marks. If that is someone else, give them an id of their own. "
        "Are they the same people?",
        {SAME_PEOPLE: "yes, only the names changed"},
    )
