"""Carries each withdrawal of consent to every door.

No clock says whether an enrolment came before a withdrawal. An enrolment stands only if its door
knew of the withdrawal when it was made, so a door erases whatever it holds on first hearing of one.
"""

from rollmark.enrollment.rights import withdraw
from rollmark.records.audit import System
from rollmark.records.database import Records
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time


def exchange_withdrawals(records: Records, central: Central) -> int:
    """Returns how many templates were erased here."""
    query = "SELECT id, student, purpose FROM"
    here = {tuple(row) for row in records.rows(f"{query} sync_withdrawals")}
    there = set(central.execute(f"{query} withdrawals"))
    erased = 0
    for withdrawal, student, purpose in there - here:
        with records.writing() as sql:
            before = records.value("SELECT coalesce(max(rowid), 0) FROM sync_withdrawals")
            if records.value("SELECT 1 FROM students WHERE id = ?", [student]):
                erased += withdraw(records, student, [purpose], who=System.ANOTHER_DOOR)
            # The trigger took that for a new withdrawal, which would go round for ever.
            sql.execute("DELETE FROM sync_withdrawals WHERE rowid > ?", [before])
            sql.execute(
                "INSERT INTO sync_withdrawals VALUES (?, ?, ?)", [withdrawal, student, purpose]
            )
    if here - there:
        with one_door_at_a_time(central):
            central.cursor().executemany(
                "INSERT INTO withdrawals VALUES (%s, %s, %s) ON CONFLICT DO NOTHING", here - there
            )
    return erased
