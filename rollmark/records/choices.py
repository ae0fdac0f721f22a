"""How each student has chosen to check in, here or at another door."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from rollmark.records.consents import count_withdrawals
from rollmark.records.database import IN_LIST, Records, as_list

Way = Literal["face", "signature", "pin", "undecided"]
_TICK_S = 0.001


class Choice(NamedTuple):
    """A row of the log; the schema explains its columns."""

    id: str
    student: str
    way: Way
    withdrawals: int
    at: float


def note_choice(records: Records, student: str, way: Way, enrolment: str | None = None) -> Choice:
    """It comes after every choice of theirs that is known here, whatever the clock says."""
    with records.writing():
        latest = records.value("SELECT max(at) FROM choices WHERE student = ?", [student]) or 0
        choice = Choice(
            enrolment or uuid.uuid4().hex,
            student,
            way,
            count_withdrawals(records, student, way),
            max(records.now(), latest + _TICK_S),
        )
        store_choices(records, [choice])
    return choice


def store_choices(records: Records, choices: Iterable[Choice]) -> None:
    with records.writing() as sql:
        sql.executemany("INSERT OR IGNORE INTO choices VALUES (?, ?, ?, ?, ?)", choices)


def all_choices(records: Records) -> list[Choice]:
    return [Choice(*row) for row in records.rows("SELECT * FROM choices")]


def standing_choices(records: Records, students: Iterable[str]) -> defaultdict[str, list[Choice]]:
    """Each student's, oldest first, without the enrolments that a withdrawal has voided."""
    found = defaultdict(list)
    for row in records.rows(
        f"""SELECT * FROM choices c WHERE student {IN_LIST} AND withdrawals >= (
            SELECT count(*) FROM sync_withdrawals w WHERE w.student = c.student AND purpose = way)
        ORDER BY at, way = 'pin', id""",
        [as_list(students)],
    ):
        found[row["student"]].append(Choice(*row))
    return found


def ever_chose_a_pin(records: Records) -> list[str]:
    sql = """SELECT student FROM choices WHERE way = 'pin'
        UNION SELECT student FROM ways_in WHERE without_biometrics"""
    return [student for (student,) in records.rows(sql)]
