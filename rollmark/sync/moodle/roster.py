"""Moodle's students, matched to Rollmark's by their ID number."""

from collections import Counter
from collections.abc import Collection
from itertools import chain

from rollmark.accounts.actor import Actor
from rollmark.errors import SyncError
from rollmark.importing.rosters import ListedStudent, Roster, import_roster, preview_roster
from rollmark.records.audit import System
from rollmark.records.database import Records
from rollmark.records.students import groups_by_student
from rollmark.sync.moodle.client import User
from rollmark.sync.target import Say


def by_id_number(users: list[User], say: Say) -> dict[str, User]:
    """Leaves out those whose number is missing, or is also another's."""
    if not users:
        raise SyncError("Moodle lists no students. Can the account see all the course's groups?")
    numbers = Counter(user.idnumber.strip().casefold() for user in users)
    if numbers[""] == len(users):
        raise SyncError(
            "Moodle shows no student's ID number. Add it to the site's identity fields, or give "
            "the account moodle/user:viewalldetails."
        )
    numbers[""] = 0
    known = {u.idnumber.strip(): u for u in users if numbers[u.idnumber.strip().casefold()] == 1}
    if left_out := len(users) - len(known):
        say(f"Left out, as their ID number in Moodle is missing or shared: {left_out:,}.")
    return known


def pull_roster(
    records: Records, course: str, users: dict[str, User], gone: Collection[str], say: Say
) -> None:
    """Only those `gone` from Moodle leave: students and groups that were added here stay."""
    moodle_groups = {name for user in users.values() for g in user.groups for name in g.names}
    sql = "SELECT DISTINCT group_name FROM lectures WHERE course = ?"
    with records.writing():
        timetabled = {name for (name,) in records.rows(sql, [course])}
        moodle, groups = Actor(records, System.MOODLE), groups_by_student(records, course)
        entries = {
            student.casefold(): ListedStudent(student, name, email, tuple(groups.get(student, ())))
            for student, name, email in records.rows(
                """SELECT s.* FROM memberships m JOIN students s ON s.id = m.student
                WHERE m.course = ? AND m.left_at IS NULL""",
                [course],
            )
            if student.casefold() not in gone
        }
        for number, user in users.items():
            known = entries.get(number.casefold(), ListedStudent(number, ""))
            own = [group for group in known.groups if group not in moodle_groups]
            spellings = [sorted({g.name} | (g.names & timetabled)) for g in user.groups]
            names = (*own, *chain.from_iterable(spellings))
            entries[number.casefold()] = ListedStudent(known.id, user.fullname, user.email, names)
        roster = Roster(list(entries.values()))
        changes = preview_roster(moodle, course, roster)
        if changes.doubtful:
            old, new = changes.doubtful[0]
            raise SyncError(
                f"Student {old.id} is {old.name} here and {new.name} in Moodle. Mend the ID number "
                "there, or import a class list with the new name here."
            )
        if changes.joined or changes.left or changes.renamed or changes.regrouped:
            import_roster(moodle, course, roster)
            say(f"Roster: {changes.summary}.")
