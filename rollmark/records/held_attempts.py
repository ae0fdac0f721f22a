"""Attempts made while the time is unknown, held outside the register until it is known."""

from collections.abc import Iterable
from typing import NamedTuple

from rollmark.records.database import Records
from rollmark.records.marks import Method

SAME_VISIT_S = 300
_SAME_ATTEMPT_S = 5
_SELECT = """SELECT h.n, h.student, h.guess, l.course, h.method, h.confidence, h.shown_at,
    h.boot_id, h.monotonic_s FROM held_attempts h JOIN lectures l ON l.id = h.guess"""


class HeldAttempt(NamedTuple):
    n: int
    student: str
    guess: str  # the lecture that the door had open
    course: str  # of that lecture
    method: Method | None  # None: the attempt failed
    confidence: float | None
    shown_at: float  # by the door's clock
    boot_id: str
    monotonic_s: float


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
        _insert(records, guess, student, method, confidence)
        return True


def hold_failure(records: Records, guess: str, student: str) -> None:
    """On a guessed time, notes a failed try or review so that it can move to the true lecture."""
    if not records.clock.stamp().trusted:
        _insert(records, guess, student, None, None)


def held_count(records: Records) -> int:
    return int(records.value("SELECT count(*) FROM held_attempts WHERE method IS NOT NULL"))


def undated_attempts(records: Records, boot_id: str) -> list[HeldAttempt]:
    """Those of this boot whose true time has yet to be worked out."""
    sql = f"{_SELECT} WHERE h.boot_id = ? AND h.timed = 0 ORDER BY h.n"
    return [HeldAttempt(*row) for row in records.rows(sql, [boot_id])]


def unplaced_check_ins(records: Records, boot_id: str) -> list[HeldAttempt]:
    """Those from before this boot, and those that had no lecture at their true time."""
    sql = f"{_SELECT} WHERE h.method IS NOT NULL AND (h.timed OR h.boot_id != ?) ORDER BY h.n"
    return [HeldAttempt(*row) for row in records.rows(sql, [boot_id])]


def save_true_time(records: Records, attempt: HeldAttempt, at: float) -> None:
    with records.writing() as sql:
        sql.execute("UPDATE held_attempts SET timed = 1, shown_at = ? WHERE n = ?", [at, attempt.n])


def move_failure(records: Records, attempt: HeldAttempt, lecture: str, at: float) -> None:
    """Moves the attempt's failed try and review from the guessed lecture to the true one."""
    with records.writing() as sql:
        for table in ("failed_tries", "reviews"):
            sql.execute(
                f"""UPDATE {table} SET lecture = ?, at = ?
                WHERE lecture = ? AND student = ? AND abs(at - ?) < {_SAME_ATTEMPT_S}""",
                [lecture, at, attempt.guess, attempt.student, attempt.shown_at],
            )


def release(records: Records, attempts: Iterable[HeldAttempt]) -> None:
    with records.writing() as sql:
        sql.executemany("DELETE FROM held_attempts WHERE n = ?", [[each.n] for each in attempts])


def _insert(
    records: Records, guess: str, student: str, method: Method | None, confidence: float | None
) -> None:
    stamp = records.clock.stamp()
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO held_attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)",
            [student, guess, method, confidence, stamp.at, stamp.boot_id, stamp.monotonic_s],
        )
