"""The append-only log of marks, and which mark is in force."""

import json
import sys
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, cast, get_args

from rollmark.errors import InputError
from rollmark.records.audit import System
from rollmark.records.clock import Stamp
from rollmark.records.courses import get_student
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.queues import late_from

Status = Literal["present", "late", "excused", "absent"]
Method = Literal[
    "face and signature", "face", "signature", "card", "pin", "photo", "sheet", "lecturer"
]
ATTENDED = ("present", "late")
MAX_REASON = 500


class Mark(NamedTuple):
    """A row of the log; the schema explains the last columns."""

    id: str
    student: str
    lecture: str
    status: Status | Literal["void"]
    method: Method
    confidence: float | None
    who: str
    reason: str
    at: float
    door: str
    sequence: int
    clock_trusted: bool
    boot_id: str
    monotonic_s: float
    revision: int
    replaces: str | None


COLUMNS = ", ".join(Mark._fields)

# The marks that count, `m`, each with its lecture, `l`. Taken in the order of PRECEDENCE, the last
# for a student is the one in force. No clock decides: a person's latest correction wins, then the
# status that is best for the student, and ties fall the same way at every door.
COUNTING = """lectures l JOIN marks m ON m.lecture = l.id AND m.status != 'void'
    AND NOT EXISTS (SELECT 1 FROM marks newer WHERE newer.replaces = m.id)"""
PRECEDENCE = "m.revision, m.status = 'present', m.status = 'late', m.status = 'excused', m.id"

_SELECT = "SELECT " + ", ".join(f"m.{name}" for name in Mark._fields)


def current_marks(records: Records, lecture: str) -> dict[str, Mark]:
    """The mark in force for each student who has one."""
    rows = records.rows(
        f"{_SELECT} FROM {COUNTING} WHERE l.counts_as = ? ORDER BY {PRECEDENCE}", [lecture]
    )
    return {row["student"]: Mark(*row) for row in rows}


def current_mark(records: Records, lecture: str, student: str) -> Mark | None:
    rows = records.rows(
        f"{_SELECT} FROM {COUNTING} WHERE l.counts_as = ? AND m.student = ? ORDER BY {PRECEDENCE}",
        [lecture, student],
    )
    return Mark(*rows[-1]) if rows else None


def history(records: Records, lecture: str, student: str) -> list[Mark]:
    """Every mark made for this student and lecture, as they reached this database."""
    rows = records.rows(
        f"""{_SELECT} FROM lectures l JOIN marks m ON m.lecture = l.id
        WHERE l.counts_as = ? AND m.student = ? ORDER BY m.n""",
        [lecture, student],
    )
    return [Mark(*row) for row in rows]


def arrival_status(records: Records, lecture: Lecture, at: float) -> Literal["present", "late"]:
    return "late" if at > late_from(records, lecture) else "present"


def record_attendance(
    records: Records,
    lecture: str,
    student: str,
    status: Literal["present", "late"],
    method: Method,
    *,
    confidence: float | None = None,
    who: str = System.DOOR,
    reason: str = "",
) -> Mark | None:
    """A machine's mark, on disk when this returns. None if the student already has a mark."""
    with records.writing():
        lecture = get_lecture(records, lecture).id
        if current_mark(records, lecture, student):
            return None
        _drop_review(records, lecture, student)
        return append_mark(
            records, lecture, student, status, method, who, confidence=confidence, reason=reason
        )


def correct(
    records: Records, lecture: str, student: str, status: Status, *, who: str, reason: str = ""
) -> Mark:
    """Adds a person's correction. It outranks every earlier mark, and any later machine's mark."""
    if status not in get_args(Status):
        raise InputError(f"A status is one of {', '.join(get_args(Status))}, not {status}.")
    with records.writing():
        lecture = get_lecture(records, lecture).id
        _drop_review(records, lecture, student)
        return _overrule(records, lecture, student, status, who, reason)


def clear(records: Records, lecture: str, student: str, *, who: str, reason: str = "") -> Mark:
    """Takes back all of the student's marks, who may then check in again. The log keeps them."""
    with records.writing():
        return _overrule(records, get_lecture(records, lecture).id, student, "void", who, reason)


def _overrule(
    records: Records,
    lecture: str,
    student: str,
    status: Status | Literal["void"],
    who: str,
    reason: str,
) -> Mark:
    """A person's word names every other word that it saw, so one that it did not see shows.

    It can name only one itself. Each further one gets a void mark of revision 0. The central
    function `overrule` does the same.
    """
    if len(reason) > MAX_REASON:
        raise InputError(f"A reason has at most {MAX_REASON} characters.")
    get_student(records, student)
    log = history(records, lecture, student)
    replaced = {mark.replaces for mark in log}
    standing = [mark for mark in log if mark.id not in replaced]
    check_ins = [mark for mark in standing if not mark.revision and mark.status != "void"]
    entry = check_ins[0].lecture if check_ins else lecture  # so that the two are never parted
    seen = [mark for mark in standing if mark.revision]
    seen += [mark for mark in check_ins if status == "void" or mark.lecture != entry]
    for mark in seen[1:]:
        append_mark(records, mark.lecture, student, "void", "lecturer", who, replaces=mark.id)
    return append_mark(
        *(records, entry, student, status, "lecturer", who),
        reason=reason,
        revision=max((mark.revision for mark in log), default=0) + 1,
        replaces=seen[0].id if seen else None,
    )


def _drop_review(records: Records, lecture: str, student: str) -> None:
    """Deletes the student's waiting attempt, which a new mark has settled."""
    with records.writing() as sql:
        sql.execute(
            """DELETE FROM reviews
            WHERE student = ? AND lecture IN (SELECT id FROM lectures WHERE counts_as = ?)""",
            [student, lecture],
        )


def append_mark(
    records: Records,
    lecture: str,
    student: str,
    status: Status | Literal["void"],
    method: Method,
    who: str,
    *,
    confidence: float | None = None,
    reason: str = "",
    revision: int = 0,
    replaces: str | None = None,
    stamp: Stamp | None = None,
) -> Mark:
    """Adds a mark made at this door to the log. The caller has made every check."""
    with records.writing():
        stamp = stamp or records.clock.stamp()
        door = str(records.fact("door"))
        last = records.value("SELECT max(sequence) FROM marks WHERE door = ?", [door])
        mark = Mark(
            id=uuid.uuid4().hex,
            student=student,
            lecture=lecture,
            status=status,
            method=method,
            confidence=confidence,
            who=who,
            reason=reason,
            at=stamp.at,
            door=door,
            sequence=(last or 0) + 1,
            clock_trusted=stamp.trusted,
            boot_id=stamp.boot_id,
            monotonic_s=stamp.monotonic_s,
            revision=revision,
            replaces=replaces,
        )
        store_marks(records, [mark])
        return mark


def store_marks(records: Records, marks: Iterable[Mark]) -> int:
    """Stores finished marks, from here or from other doors. Returns how many were new."""
    slots = ", ".join("?" * len(Mark._fields))
    with records.writing() as sql:
        statement = f"INSERT INTO marks ({COLUMNS}) VALUES ({slots}) ON CONFLICT (id) DO NOTHING"
        return sql.executemany(statement, marks).rowcount


def reappend_marks(records: Records, marks: Sequence[Mark]) -> None:
    """Moves the marks with these ids to the log's end, where every follower will find them."""
    with records.writing() as sql:
        records.set_fact("expiring", "marks")
        sql.executemany("DELETE FROM marks WHERE id = ?", [[mark.id] for mark in marks])
        sql.execute("DELETE FROM site WHERE name = 'expiring'")
        store_marks(records, marks)


def current_statuses(records: Records, lecture: str) -> dict[str, Status]:
    """The status in force for each student who has a mark.

    Fetching and sorting every mark as a row is most of a register's time, so they come as two
    arrays, and only those of students with several are put in order.
    """
    marks = f"FROM {COUNTING} WHERE l.counts_as = ?"
    sql = f"SELECT json_group_array(m.student), json_group_array(m.status) {marks}"
    students, statuses = map(json.loads, records.rows(sql, [lecture])[0])
    found = dict(zip(students, map(sys.intern, statuses), strict=True))
    if len(found) < len(students):
        several = [student for student, count in Counter(students).items() if count > 1]
        sql = f"""SELECT m.student, m.status {marks}
            AND m.student IN (SELECT value FROM json_each(?)) ORDER BY {PRECEDENCE}"""
        found.update(map(tuple, records.rows(sql, [lecture, json.dumps(several)])))
    return cast("dict[str, Status]", found)


def latest_marks(records: Records, lecture: str) -> dict[str, str]:
    """The id of each student's last mark to arrive, in force or not. Any new one changes it."""
    sql = """SELECT m.student, m.id, max(m.n) FROM lectures l JOIN marks m ON m.lecture = l.id
        WHERE l.counts_as = ? GROUP BY m.student"""
    return {student: mark for student, mark, _ in records.rows(sql, [lecture])}


def held_lectures(records: Records, course: str) -> set[str]:
    """Those with a record of who came or did not, even if it only awaits review."""
    rows = records.rows(
        f"""SELECT counts_as FROM lectures e WHERE course = ? AND (taken
            OR EXISTS (SELECT 1 FROM {COUNTING} WHERE l.id = e.id AND m.status != 'excused')
            OR EXISTS (SELECT 1 FROM reviews WHERE lecture = e.id))""",
        [course],
    )
    return {lecture for (lecture,) in rows}


def marks_after(records: Records, course: str, after: int, limit: int) -> list[tuple[int, Mark]]:
    """A part of the course's log, each mark with its place and the lecture that it counts for."""
    rows = records.rows(
        f"""{_SELECT}, l.counts_as, m.n FROM lectures l JOIN marks m ON m.lecture = l.id
        WHERE l.course = ? AND m.n > ? ORDER BY m.n LIMIT ?""",
        [course, after, limit],
    )
    return [(n, Mark(*mark)._replace(lecture=lecture)) for *mark, lecture, n in rows]


def count_marks(records: Records) -> int:
    return int(records.value("SELECT count(*) FROM marks"))


def any_check_in(records: Records) -> bool:
    """Whether a machine has ever made a mark here."""
    return bool(records.value("SELECT 1 FROM marks WHERE method != 'lecturer' LIMIT 1"))


def latest_change(records: Records, lecture: str) -> tuple[object, ...]:
    """A cheap value that differs after any new mark or change to the lecture's waiting attempts."""
    merged = "lecture IN (SELECT id FROM lectures WHERE counts_as = :id)"
    sql = f"""SELECT (SELECT max(n) FROM marks WHERE {merged}),
        (SELECT group_concat(id) FROM reviews WHERE NOT underway AND {merged})"""
    return tuple(records.rows(sql, {"id": lecture})[0])
