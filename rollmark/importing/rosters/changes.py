"""Bringing a course in line with a class list, with no history lost."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import chain

from rollmark.importing.questions import NO_ANSWERS, Answers, Question
from rollmark.importing.rosters.roster import ListedStudent, Roster, merged
from rollmark.importing.tables import words
from rollmark.records.audit import audit
from rollmark.records.courses import Student, ensure_course
from rollmark.records.database import Records

ROWS_AT_ONCE = 200
SAME_PEOPLE = "same-people"
SAME_SPELLING = 0.85  # about one slip of the keyboard in a short name


@dataclass(slots=True)
class RosterChanges:
    joined: list[Student] = field(default_factory=list)
    left: list[Student] = field(default_factory=list)
    renamed: list[tuple[Student, Student]] = field(default_factory=list)  # name or email; old, new
    # Those of the renamed who look like someone else, and would inherit templates or marks.
    doubtful: list[tuple[Student, Student]] = field(default_factory=list)
    regrouped: list[Student] = field(default_factory=list)
    unchanged: int = 0
    group_moves: list[tuple[str, str, bool]] = field(default_factory=list)  # student, group, joins

    @property
    def summary(self) -> str:
        counts = {
            "joined": len(self.joined),
            "left": len(self.left),
            "changed name or email": len(self.renamed),
            "changed group": len(self.regrouped),
            "unchanged": self.unchanged,
        }
        return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "no students"


def preview_roster(
    records: Records, course: str, roster: Roster, *, add: bool = False
) -> RosterChanges:
    """What importing would change. With `add`, nobody leaves the course or a group."""
    members = {
        row[0]: Student(*row)
        for row in records.rows(
            """SELECT s.* FROM memberships m JOIN students s ON s.id = m.student
            WHERE m.course = ? AND m.left_at IS NULL ORDER BY m.rowid""",
            [course],
        )
    }
    entries = merged("The list", enumerate(_under_known_ids(roster, members), 1))
    sql = "SELECT * FROM students WHERE id IN (SELECT value FROM json_each(?))"
    ids = [entry.id for entry in entries]
    known = {row[0]: Student(*row) for row in records.rows(sql, [json.dumps(ids)])}
    groups: defaultdict[str, set[str]] = defaultdict(set)
    sql = "SELECT student, group_name FROM group_members WHERE course = ?"
    for member, group in records.rows(sql, [course]):
        groups[member].add(group)
    has_groups = any(entry.groups for entry in entries)  # a list without any says nothing of them
    changes = RosterChanges()
    for entry in entries:
        old = known.get(entry.id)
        student = Student(entry.id, entry.name, entry.email or (old.email if old else None))
        if old and old != student:
            changes.renamed.append((old, student))
            if _someone_else(old, student) and _has_history(records, course, old.id):
                changes.doubtful.append((old, student))
        before = groups.get(entry.id, set())
        moves = [(entry.id, group, True) for group in entry.groups if group not in before]
        if before and has_groups and not add:
            moves += [(entry.id, group, False) for group in sorted(before - set(entry.groups))]
        changes.group_moves += moves
        if entry.id not in members:
            changes.joined.append(student)
        elif moves:
            changes.regrouped.append(student)
        elif old == student:
            changes.unchanged += 1
    if not add:
        listed = set(ids)
        changes.left = [student for student in members.values() if student.id not in listed]
    return changes


def import_roster(
    records: Records,
    course: str,
    roster: Roster,
    *,
    who: str,
    add: bool = False,
    answers: Answers = NO_ANSWERS,
) -> RosterChanges:
    """All or nothing. A course is created by its first import."""
    with records.writing() as sql:
        ensure_course(records, course)
        changes = preview_roster(records, course, roster, add=add)
        if changes.doubtful and answers.get("renamed") != SAME_PEOPLE:
            raise _same_people(changes.doubtful)
        first = not records.value("SELECT 1 FROM memberships WHERE course = ?", [course])
        now = records.now()
        students = changes.joined + [new for _, new in changes.renamed]
        _insert(
            sql,
            "students",
            [(student.id, student.name, student.email) for student in students],
            "ON CONFLICT DO UPDATE SET name = excluded.name, email = excluded.email",
        )
        _insert(
            sql,
            "memberships",
            [(course, student.id, 0 if first else now, None) for student in changes.joined],
            "ON CONFLICT DO UPDATE SET left_at = NULL",
        )
        sql.executemany(
            """UPDATE memberships SET left_at = ?
            WHERE course = ? AND student = ? AND left_at IS NULL""",
            [(now, course, student.id) for student in changes.left],
        )
        moves = [(course, *move) for move in changes.group_moves]
        joins = [move[:3] for move in moves if move[3]]
        _insert(sql, "group_members (course, student, group_name)", joins)
        sql.executemany(
            "DELETE FROM group_members WHERE course = ? AND student = ? AND group_name = ?",
            [move[:3] for move in moves if not move[3]],
        )
        if not first:
            sql.executemany(
                """INSERT INTO group_changes (course, student, group_name, joined, at)
                VALUES (?, ?, ?, ?, ?)""",
                [(*move, now) for move in moves],
            )
        audit(records, who, "imported a roster", f"{course}: {changes.summary}")
        for _, student in changes.doubtful:
            audit(records, who, "confirmed a change of name", student.id)
        return changes


def _insert(
    sql: sqlite3.Connection, table: str, rows: Sequence[tuple[object, ...]], conflict: str = ""
) -> None:
    """Many rows to a statement: with the tables' triggers, each statement has its own journal."""
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        slots = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        sql.execute(f"INSERT INTO {table} VALUES {slots} {conflict}", [*chain(*some)])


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


def _someone_else(old: Student, new: Student) -> bool:
    """Not for a name corrected, shortened to initials, reordered or changed by marriage."""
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


def _has_history(records: Records, course: str, student: str) -> bool:
    return bool(
        records.value(
            """SELECT 1 FROM templates WHERE student = :id
            UNION ALL SELECT 1 FROM consents WHERE student = :id
            UNION ALL SELECT 1 FROM ways_in WHERE student = :id
            UNION ALL SELECT 1 FROM memberships WHERE student = :id AND course != :course
            UNION ALL SELECT 1 FROM marks WHERE student = :id LIMIT 1""",
            {"id": student, "course": course},
        )
    )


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
