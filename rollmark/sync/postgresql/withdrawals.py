"""Carries each withdrawal of consent to every door.

No clock says whether an enrolment came before a withdrawal. An enrolment stands only if its door
knew of the withdrawal when it was made, so a door erases whatever it holds on first hearing of one.
"""

from rollmark.records.consents import record_consent
from rollmark.records.database import Records
from rollmark.records.templates import erase_templates
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time

WHO = "another door"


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
                record_consent(records, student, [purpose], who=WHO, given=False)
                erased += erase_templates(records, student, [purpose], "withdrawn", who=WHO)
                if purpose in ("face", "signature"):
                    sql.execute(
                        f"UPDATE reviews SET sealed_{purpose} = NULL WHERE student = ?", [student]
                    )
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
