"""Finds ids that this door and the centre have for what may be two people."""

import json
from collections.abc import Collection

from rollmark.enrollment.conflicts import may_be_two_people
from rollmark.records.conflicts import note_conflicts, open_conflicts
from rollmark.records.courses import Student
from rollmark.records.database import Records
from rollmark.sync.postgresql.connection import Central
from rollmark.sync.postgresql.tables import Row

_HAS_HISTORY = """SELECT 1 FROM marks WHERE student = {0}
    UNION ALL SELECT 1 FROM choices WHERE student = {0}"""


def held_ids(records: Records) -> set[str]:
    """Nothing about these is sent or fetched until an administrator has settled them."""
    return {conflict.student.id for conflict in open_conflicts(records)}


def find_conflicts(
    records: Records, central: Central, students: list[Row], renamed: Collection[str]
) -> None:
    """Among the students about to be sent, of whom some were `renamed` here on purpose.

    An import asks before it renames a student who has a history. So a renaming is doubted only if
    all of the history is at the centre, and nobody was asked.
    """
    ours = {row["id"]: Student(**row) for row in students}
    other_names = {}
    for *fields, has_history in central.execute(
        f"""SELECT id, name, email, EXISTS ({_HAS_HISTORY.format("s.id")}) FROM students s
        JOIN json_each_text(%s) ours ON key = s.id AND value != name""",
        [json.dumps({id_: student.name.replace("\0", "") for id_, student in ours.items()})],
    ):
        theirs = Student(*fields)
        vouched = theirs.id in renamed and (
            not has_history or records.value(_HAS_HISTORY.format("?1"), [theirs.id])
        )
        if not vouched and may_be_two_people(ours[theirs.id], theirs):
            other_names[theirs.id] = theirs.name
    note_conflicts(records, other_names)
