"""Actions that bring a course in line with a class list, with no history lost."""

from dataclasses import dataclass, field

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import claim_course, manageable, own_or_new_course
from rollmark.errors import InputError
from rollmark.importing.questions import NO_ANSWERS, Answers, Question
from rollmark.importing.rosters.names import looks_like_someone_else, names_agree
from rollmark.importing.rosters.roster import ListedStudent, Roster, merged
from rollmark.records.courses import Course, Student, list_students, save_course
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
    new_to_site: list[Student] = field(default_factory=list)  # of the joined
    # These two arise only for students whom the actor may not manage.
    refused: list[Student] = field(default_factory=list)  # the site has the id under another name
    not_renamed: list[Student] = field(default_factory=list)  # members whose name or email differs

    @property
    def summary(self) -> str:
        counts = {
            "joined": len(self.joined),
            "left": len(self.left),
            "changed name or email": len(self.renamed),
            "changed group": len(self.regrouped),
            "unchanged": self.unchanged,
            "not added, as the number is known under another name": len(self.refused),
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
) -> RosterChanges:
    """All or nothing. A course is created by its first import, and then takes the `title`."""
    records = actor.records
    with records.writing():
        new_course = own_or_new_course(actor, course) is None
        claim_course(actor, course)
        if new_course and title:
            save_course(records, Course(course, title))
        changes = preview_roster(actor, course, roster, add=add)
        if changes.doubtful and answers.get("renamed") != SAME_PEOPLE:
            raise _same_people(changes.doubtful)
        renamed = [new for _, new in changes.renamed]
        save_students(records, changes.new_to_site + renamed, who=actor.name)
        joining, leaving = ([each.id for each in some] for some in (changes.joined, changes.left))
        change_members(records, course, joining, leaving, changes.group_moves)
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
    present = list_students(records, course) if own_or_new_course(actor, course) else []
    members = {student.id: student for student in present}
    entries = merged("The list", enumerate(_under_known_ids(roster, members), 1))
    listed = {entry.id for entry in entries}
    known = known_students(records, listed)
    managed = manageable(actor, known)
    groups = groups_by_student(records, course)
    has_groups = any(entry.groups for entry in entries)  # a list without any says nothing of them
    changes = RosterChanges()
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
        if has_groups and not add:
            moves += [GroupMove(entry.id, g, False) for g in before if g not in entry.groups]
        changes.group_moves += moves
        if not member:
            changes.joined.append(student)
        elif moves:
            changes.regrouped.append(student)
        elif not renamed:
            changes.unchanged += 1
    if not add:
        changes.left = [student for student in present if student.id not in listed]
    return changes


def _under_known_ids(roster: Roster, members: dict[str, Student]) -> list[ListedStudent]:
    """A member keeps their id when one list has ids and the other only emails."""
    by_email = {each.email.lower(): each.id for each in members.values() if each.email}
    if not by_email:
        return list(roster.entries)
    entries = []
    for entry in roster.entries:
        email = (entry.email or "").lower()
        known = by_email.get(email)
        if known and entry.id not in members and email in (entry.id, known):
            entry = entry._replace(id=known)
        entries.append(entry)
    return entries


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
