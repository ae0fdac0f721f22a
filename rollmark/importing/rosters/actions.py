"""Actions that bring one course or many in line with a list, with no history lost."""

from dataclasses import dataclass, field

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, fingerprint, require_as_previewed
from rollmark.accounts.permissions import (
    manageable,
    own_or_new_course,
    require_office,
    require_teaching,
)
from rollmark.errors import InputError
from rollmark.importing.courses.details import compare_courses, save_courses
from rollmark.importing.questions import NO_ANSWERS, Answers, Question, some_of
from rollmark.importing.rosters.cards import CardChanges, compare_cards, save_cards
from rollmark.importing.rosters.changes import RosterChanges, compare_roster
from rollmark.importing.rosters.names import names_agree
from rollmark.importing.rosters.roster import ListedStudent, Roster
from rollmark.importing.rosters.terms import TermStart
from rollmark.records.courses import Student
from rollmark.records.given_names import save_given_names
from rollmark.records.lectures import change_lecture
from rollmark.records.students import change_members, known_students, save_students
from rollmark.records.tags import save_tags, tag_name, tags_of

SAME_PEOPLE = "same-people"


@dataclass(slots=True)
class RosterImport:
    courses: dict[str, RosterChanges]
    cards: CardChanges = field(default_factory=CardChanges)
    tags: dict[str, dict[str, str]] = field(default_factory=dict)  # those that change, by student
    notes: list[str] = field(default_factory=list)

    @property
    def seen(self) -> Seen:
        """For the confirmation of a preview, which is refused if it would do anything else."""
        courses = [(code, changes.seen) for code, changes in self.courses.items()]
        return fingerprint(courses, list(self.cards.given), self.cards.replaced, self.tags)

    @property
    def doubtful(self) -> list[tuple[Student, Student]]:
        return list(dict.fromkeys(pair for each in self.courses.values() for pair in each.doubtful))

    @property
    def refused(self) -> list[Student]:
        return list(dict.fromkeys(student for c in self.courses.values() for student in c.refused))

    @property
    def besides(self) -> str:
        """What changes that is no one course's."""
        counts = {
            "given a card": len(self.cards.given),
            "of them in place of another": len(self.cards.replaced),
            "with changed tags": len(self.tags),
        }
        return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n)

    @property
    def lines(self) -> list[str]:
        """One for each course, and one for the rest."""
        courses = [changes.line(code) for code, changes in self.courses.items()]
        return courses + [f"Students: {self.besides}."] * bool(self.besides)


def preview_rosters(
    actor: Actor, roster: Roster, *, add: bool = False, answers: Answers = NO_ANSWERS
) -> RosterImport:
    """What importing would change. With `add`, nobody leaves a course or a group."""
    if roster.extras.tags:
        require_office(actor)
    courses, ids = compare_roster(actor, roster, add)
    found = RosterImport(courses, notes=list(roster.notes))
    about = {code: each.about for code, each in roster.classes.items()}
    start = TermStart(actor.records)
    for code, details in compare_courses(actor, about, found.notes).items():
        changes = courses[code]
        changes.course = details
        if changes.members and not (add or roster.changes_only) and changes.moves_anybody:
            leaving = [each.id for each in changes.left]
            start.ask_if_early(code, changes.members, leaving, answers)
            changes.backdating = start.backdating(code, changes.members, leaving)
    cards = {ids.get(student, student): card for student, card in roster.extras.cards.items()}
    theirs = manageable(actor, cards) | (cards.keys() - known_students(actor.records, cards).keys())
    if others := [student for student in cards if student not in theirs]:
        found.notes.append(
            f"In other courses too, so their cards take an administrator: {some_of(others)}."
        )
    found.cards = compare_cards(actor, {s: c for s, c in cards.items() if s in theirs}, found.notes)
    found.tags = _new_tags(actor, {ids.get(s, s): t for s, t in roster.extras.tags.items()})
    _audit_guesses(actor, courses)
    return found


def import_rosters(
    actor: Actor,
    roster: Roster,
    *,
    add: bool = False,
    title: str = "",
    answers: Answers = NO_ANSWERS,
    seen: Seen = NOTHING_SEEN,
) -> RosterImport:
    """All or nothing. A course is created by its first import, and then takes the `title`."""
    require_teaching(actor)
    records = actor.records
    if roster.extras.cards:
        records.key  # noqa: B018 - a first key must not be rolled back with a refused list
    with records.writing():
        found = preview_rosters(actor, roster, add=add, answers=answers)
        require_as_previewed(seen, found.seen)
        if found.doubtful and answers.get("renamed") != SAME_PEOPLE:
            raise _same_people(found.doubtful)
        for changes in found.courses.values():
            if title and changes.course.is_new:
                changes.course.title = title
        save_courses(actor, {code: each.course for code, each in found.courses.items()})
        new = {s.id: s for each in found.courses.values() for s in each.new_to_site}
        renamed = {s.id: s for each in found.courses.values() for _, s in each.renamed}
        save_students(records, [*new.values(), *renamed.values()], who=actor.name)
        save_given_names(records, roster.extras.given_names)
        for code, changes in found.courses.items():
            _save_class(actor, code, changes)
        save_cards(actor, found.cards)
        if found.tags:
            save_tags(records, found.tags)
            names = sorted({name for tags in found.tags.values() for name in tags})
            actor.audit("imported tags", ", ".join(names), detail=f"students: {len(found.tags)}")
        return found


def preview_roster(
    actor: Actor, course: str, roster: Roster, *, add: bool = False
) -> RosterChanges:
    """For a list of one class."""
    (changes,) = preview_rosters(actor, _as_course(actor, course, roster), add=add).courses.values()
    return changes


def import_roster(
    actor: Actor, course: str, roster: Roster, *, add: bool = False, answers: Answers = NO_ANSWERS
) -> RosterChanges:
    """For a list of one class."""
    found = import_rosters(actor, _as_course(actor, course, roster), add=add, answers=answers)
    (changes,) = found.courses.values()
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


def _as_course(actor: Actor, course: str, roster: Roster) -> Roster:
    return roster.as_course(found.id if (found := own_or_new_course(actor, course)) else course)


def _new_tags(actor: Actor, listed: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    stored = tags_of(actor.records, listed) if listed else {}
    names = {heading: tag_name(heading) for heading in set[str]().union(*listed.values())}
    changed = (
        (student, {names[h]: v for h, v in tags.items() if v != had.get(names[h], "")})
        for student, tags in listed.items()
        for had in [stored.get(student, {})]
    )
    return {student: tags for student, tags in changed if tags}


def _audit_guesses(actor: Actor, courses: dict[str, RosterChanges]) -> None:
    """Even a preview tells whether an id and a name belong together, so guesses leave a trace."""
    guesses = [(code, student) for code, each in courses.items() for student in each.refused]
    if guesses:
        with actor.records.writing():
            for code, student in guesses:
                detail = f"as {student.name}, for {code}"
                actor.audit(
                    "listed a known id under another name", student=student.id, detail=detail
                )


def _save_class(actor: Actor, course: str, changes: RosterChanges) -> None:
    records, earlier = actor.records, changes.backdating
    joining, leaving = ([each.id for each in some] for some in (changes.joined, changes.left))
    if earlier:
        change_members(records, course, (), sorted(earlier.leaving), (), earlier.at)
    if changes.moves_anybody:
        at = earlier.at if earlier and earlier.joining else None
        change_members(records, course, joining, leaving, changes.group_moves, at)
    for lecture in changes.opened:
        change_lecture(records, lecture.id, group="")
    actor.audit("imported a roster", f"{course}: {changes.summary}")
    if not actor.is_administrator:  # from now on the lecturer sees these students' pages
        for student in sorted(set(joining) - {each.id for each in changes.new_to_site}):
            actor.audit("added a student whom the site knew", student=student, detail=course)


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
