"""Registers kept in a compact form, and reading many courses' marks quickly to make them."""

import json
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.marks import COUNTING, PRECEDENCE, Status, current_statuses

FEW_CORRECTED = 20  # with more, as at a roll call, reading the whole lecture is quicker
_MARKS_SEEN = "grids_marks_seen"  # a fact: the stored grids know of every mark up to this `n`
_UNSEEN = f"""marks NOT INDEXED
    WHERE n > (SELECT CAST(value AS INTEGER) FROM site WHERE name = '{_MARKS_SEEN}')"""
# A mark that is made again on a repaired clock may replace one in another course.
_NEWLY_MARKED = f"""SELECT course FROM lectures WHERE id IN (SELECT lecture FROM {_UNSEEN}
    UNION SELECT lecture FROM marks WHERE id IN (SELECT replaces FROM {_UNSEEN}))"""


class StoredGrid(NamedTuple):
    """The schema explains the columns."""

    edition: str
    valid_from: float
    valid_until: float
    students: str
    spells: bytes
    starts: bytes
    cells: bytes
    not_taken: str


_VALID = (
    f"edition = ? AND valid_from <= ?2 AND ?2 < valid_until AND course NOT IN ({_NEWLY_MARKED})"
)


def courses_with_grids(records: Records, edition: str) -> set[str]:
    """Those whose stored grid is right at this moment."""
    rows = records.rows(f"SELECT course FROM grids WHERE {_VALID}", [edition, records.now()])
    return {course for (course,) in rows}


def stored_grids(records: Records, edition: str, courses: Collection[str]) -> dict[str, StoredGrid]:
    """Only those that are right at this moment."""
    rows = records.rows(
        f"SELECT course, {', '.join(StoredGrid._fields)} FROM grids "
        f"WHERE {_VALID} AND course {IN_LIST}",
        [edition, records.now(), as_list(courses)],
    )
    return {course: StoredGrid(*grid) for course, *grid in rows}


def count_unseen_marks(records: Records) -> int:
    """Every look at the grids reads these, until the next claim."""
    return int(records.value(f"SELECT count(*) FROM {_UNSEEN}"))


def claim_grids(records: Records, courses: Collection[str]) -> str:
    """Call it before reading anything that goes into them, and store them under what it returns."""
    claim = uuid.uuid4().hex
    with records.writing() as sql:
        sql.execute(f"DELETE FROM grids WHERE course IN ({_NEWLY_MARKED})")
        records.set_fact(_MARKS_SEEN, str(records.value("SELECT max(n) FROM marks") or 0))
        sql.executemany(
            "INSERT OR REPLACE INTO grids (course, claim) VALUES (?, ?)",
            [(course, claim) for course in courses],
        )
    return claim


def store_grids(records: Records, claim: str, grids: Mapping[str, StoredGrid]) -> None:
    """Leaves out each whose course has changed since the claim."""
    settings = ", ".join(f"{name} = ?" for name in StoredGrid._fields)
    with records.writing() as sql:
        sql.executemany(
            f"UPDATE grids SET {settings} WHERE course = ? AND claim = ?",
            [(*grid, course, claim) for course, grid in grids.items()],
        )


def drop_grids(records: Records) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM grids")


class StatusReader:
    """`marks.current_statuses` for whole courses, at a third of its cost.

    Nearly every mark is a check-in that nothing has touched, and those are read from an index
    alone. The students who have any other mark go through the full rule.
    """

    def __init__(self, records: Records) -> None:
        self._records = records
        self._replaced = defaultdict(list)
        for course, *seat in records.rows(
            """SELECT l.course, l.counts_as, m.student FROM marks newer
            CROSS JOIN marks m ON m.id = newer.replaces CROSS JOIN lectures l ON l.id = m.lecture
            WHERE newer.replaces IS NOT NULL"""
        ):
            self._replaced[course].append(seat)

    def read(self, course: str) -> defaultdict[str, dict[str, Status]]:
        """By lecture, the status in force for each student who has a mark."""
        found: defaultdict[str, dict[str, Status]] = defaultdict(dict)
        entries = self._records.rows(
            """SELECT counts_as, json_group_array(student) FILTER (WHERE status = 'late'),
                json_group_array(student) FILTER (WHERE status = 'present')
            FROM lectures l CROSS JOIN marks m ON m.lecture = l.id
            WHERE course = ? GROUP BY l.starts_at, l.rowid""",
            [course],
        )
        for lecture, late, _ in entries:
            found[lecture] |= dict.fromkeys(json.loads(late), "late")
        for lecture, _, present in entries:
            found[lecture] |= dict.fromkeys(json.loads(present), "present")
        seats = []
        for lecture, students in self._touched(course).items():
            if len(students) > FEW_CORRECTED:
                found[lecture] = current_statuses(self._records, lecture)
                continue
            for student in students:
                found[lecture].pop(student, None)
                seats.append((lecture, student))
        for lecture, student, status in self._records.rows(
            f"""SELECT l.counts_as, m.student, m.status FROM {COUNTING} WHERE m.n IN (
                SELECT n FROM json_each(?) seat
                CROSS JOIN lectures ON counts_as = json_extract(value, '$[0]')
                CROSS JOIN marks INDEXED BY marks_by_lecture
                    ON lecture = lectures.id AND student = json_extract(value, '$[1]'))
            ORDER BY {PRECEDENCE}""",
            [json.dumps(seats)],
        ):
            found[lecture][student] = status
        return found

    def _touched(self, course: str) -> dict[str, set[str]]:
        """By lecture, the students with a person's mark, or with one that has been replaced."""
        touched = defaultdict(set)
        for lecture, student in self._replaced[course]:
            touched[lecture].add(student)
        for lecture, students in self._records.rows(
            """SELECT counts_as, json_group_array(student) FROM lectures l
            CROSS JOIN marks m INDEXED BY marks_by_people ON m.lecture = l.id AND revision > 0
            WHERE course = ? GROUP BY l.starts_at, l.rowid""",
            [course],
        ):
            touched[lecture].update(json.loads(students))
        return touched
