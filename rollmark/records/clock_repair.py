"""Check-ins made while the time is unknown: held outside the register, then put in their lecture.

A guessed time never makes a mark, so nothing wrong is exported or synced, and no lecture counts as
taken by mistake. Time since boot is exact, so one true reading dates every check-in of that boot.
"""

import json
import logging
import sqlite3
from dataclasses import dataclass

from rollmark.errors import InputError, NotFoundError
from rollmark.records.audit import audit
from rollmark.records.clock import Stamp
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, get_lecture, note_taken, open_lectures
from rollmark.records.marks import Method, append_mark, arrival_status, current_mark

LOOK_AHEAD_DAYS = 8  # a saved time is behind, never ahead; a week holds every class
SAME_VISIT_S = 300
BATCH_GAP_S = 1800  # a longer lull at the door separates one lecture's arrivals from the next's
_SAME_ATTEMPT_S = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Batch:
    """Held check-ins that came close together, and so belong to one lecture."""

    id: int
    course: str  # of the lecture that the door had open
    shown_at: float  # of the first, by the door's clock
    rows: list[sqlite3.Row]

    @property
    def students(self) -> list[str]:
        return list(dict.fromkeys(row["student"] for row in self.rows))


def door_lectures(records: Records) -> list[Lecture]:
    """The open lectures. On a guessed time, also each other class's next one here, in order."""
    stamp = records.clock.stamp()
    lectures = open_lectures(records, stamp.at)
    if stamp.trusted:
        return lectures
    coming = records.rows(
        "SELECT DISTINCT starts_at FROM lectures WHERE ends_at > ? AND ends_at < ? ORDER BY 1",
        [stamp.at, stamp.at + LOOK_AHEAD_DAYS * 86400],
    )
    for (starts_at,) in coming:
        lectures += open_lectures(records, max(starts_at, stamp.at))
    classes: dict[tuple[str, str], Lecture] = {}
    for lecture in lectures:
        classes.setdefault((lecture.course, lecture.group), lecture)
    return list(classes.values())


def hold(
    records: Records, guess: str, student: str, method: Method, *, confidence: float | None = None
) -> bool:
    """Keeps a check-in, on disk when this returns. False if the student has only just made one."""
    with records.writing():
        stamp = records.clock.stamp()
        if records.value(
            """SELECT 1 FROM held_attempts WHERE boot_id = ? AND timed = 0 AND student = ?
            AND method IS NOT NULL AND monotonic_s > ?""",
            [stamp.boot_id, student, stamp.monotonic_s - SAME_VISIT_S],
        ):
            return False
        _insert(records, stamp, guess, student, method, confidence)
        return True


def hold_failure(records: Records, guess: str, student: str) -> None:
    """Lets the failed try or review just stored follow its student to the true lecture."""
    stamp = records.clock.stamp()
    if not stamp.trusted:
        _insert(records, stamp, guess, student, None, None)


def repair(records: Records) -> int:
    """Once the time is known, turns this boot's held check-ins into marks. Returns how many."""
    now = records.clock.stamp()
    pending = "SELECT * FROM held_attempts WHERE boot_id = ? AND timed = 0 ORDER BY n"
    if not now.trusted or not records.rows(f"{pending} LIMIT 1", [now.boot_id]):
        return 0
    made = 0
    classes: dict[str, set[str]] = {}
    with records.writing() as sql:
        for row in records.rows(pending, [now.boot_id]):
            at = now.at - (now.monotonic_s - row["monotonic_s"])
            lecture = _their_lecture(records, row["student"], at, classes)
            if lecture is None and row["method"]:
                timed = "UPDATE held_attempts SET timed = 1, shown_at = ? WHERE n = ?"
                sql.execute(timed, [at, row["n"]])
                continue
            if lecture and row["method"]:
                made += _mark(records, row, lecture, at, trusted=True)
            elif lecture:
                _move_failure(sql, row, lecture, at)
            sql.execute("DELETE FROM held_attempts WHERE n = ?", [row["n"]])
    log.info("The time is now known: %d held check-ins became marks.", made)
    return made


def set_time(records: Records, at: float, *, who: str) -> int:
    """Takes a person's word for the time. Returns how many held check-ins became marks."""
    records.clock.tell(at)
    audit(records, who, "set the time")
    return repair(records)


def held_count(records: Records) -> int:
    return int(records.value("SELECT count(*) FROM held_attempts WHERE method IS NOT NULL"))


def unplaced(records: Records) -> list[Batch]:
    """What only a person can place: the kiosk restarted first, or no lecture was open then."""
    batches: list[Batch] = []
    for row in records.rows(
        """SELECT h.*, l.course FROM held_attempts h JOIN lectures l ON l.id = h.guess
        WHERE h.method IS NOT NULL AND (h.timed OR h.boot_id != ?) ORDER BY h.n""",
        [records.clock.stamp().boot_id],
    ):
        for batch in reversed(batches):
            last = batch.rows[-1]
            together = (last["boot_id"], batch.course) == (row["boot_id"], row["course"])
            if together and row["monotonic_s"] - last["monotonic_s"] < BATCH_GAP_S:
                batch.rows.append(row)
                break
        else:
            batches.append(Batch(row["n"], row["course"], row["shown_at"], [row]))
    return batches


def get_batch(records: Records, batch: int) -> Batch:
    for found in unplaced(records):
        if found.id == batch:
            return found
    raise NotFoundError(f"There is no batch {batch} of held check-ins.")


def possible_lectures(records: Records, batch: Batch) -> list[Lecture]:
    """Lectures of these students' courses since the time that the clock showed, earliest first."""
    rows = records.rows(
        """SELECT id FROM lectures WHERE counts_as = id AND NOT cancelled AND ends_at > ?
        AND course IN (SELECT course FROM memberships
            WHERE student IN (SELECT value FROM json_each(?)))
        ORDER BY starts_at, course != ?""",
        [batch.shown_at - 86400, json.dumps(batch.students), batch.course],
    )
    return [get_lecture(records, row["id"]) for row in rows]


def place(records: Records, batch: int, lecture: str, *, who: str) -> int:
    """Marks those of a batch who are in that lecture's class. Nobody can be called late."""
    with records.writing() as sql:
        chosen = get_lecture(records, lecture)
        members = _members(records, chosen)
        rows = [row for row in get_batch(records, batch).rows if row["student"] in members]
        if not rows:
            raise InputError("None of these students is in that lecture's class.")
        sql.executemany("DELETE FROM held_attempts WHERE n = ?", [[row["n"]] for row in rows])
        audit(records, who, "placed held check-ins", chosen.id)
        return sum(_mark(records, row, chosen, chosen.starts_at, trusted=False) for row in rows)


def discard(records: Records, batch: int, *, who: str) -> None:
    with records.writing() as sql:
        found = get_batch(records, batch)
        sql.executemany("DELETE FROM held_attempts WHERE n = ?", [[row["n"]] for row in found.rows])
        audit(records, who, "discarded held check-ins", f"{len(found.rows)} in {found.course}")


def _insert(
    records: Records,
    stamp: Stamp,
    guess: str,
    student: str,
    method: Method | None,
    confidence: float | None,
) -> None:
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO held_attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)",
            [student, guess, method, confidence, stamp.at, stamp.boot_id, stamp.monotonic_s],
        )


def _members(records: Records, lecture: Lecture) -> set[str]:
    return {student.id for student in list_students(records, lecture.course, lecture.group)}


def _their_lecture(
    records: Records, student: str, at: float, classes: dict[str, set[str]]
) -> Lecture | None:
    for lecture in open_lectures(records, at):
        if lecture.id not in classes:
            classes[lecture.id] = _members(records, lecture)
        if student in classes[lecture.id]:
            return lecture
    return None


def _mark(
    records: Records, row: sqlite3.Row, lecture: Lecture, at: float, *, trusted: bool
) -> bool:
    if current_mark(records, lecture.id, row["student"]):
        return False
    note_taken(records, lecture.id)
    append_mark(
        records,
        lecture.id,
        row["student"],
        arrival_status(records, lecture, at),
        row["method"],
        "door",
        confidence=row["confidence"],
        reason="Checked in before the kiosk knew the time",
        stamp=Stamp(at, trusted, row["boot_id"], row["monotonic_s"]),
    )
    return True


def _move_failure(sql: sqlite3.Connection, row: sqlite3.Row, lecture: Lecture, at: float) -> None:
    for table in ("failed_tries", "reviews"):
        sql.execute(
            f"""UPDATE OR REPLACE {table} SET lecture = ?, at = ?
            WHERE lecture = ? AND student = ? AND abs(at - ?) < {_SAME_ATTEMPT_S}""",
            [lecture.id, at, row["guess"], row["student"], row["shown_at"]],
        )
