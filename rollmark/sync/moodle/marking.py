"""Puts statuses into one session, and never over a person's."""

from dataclasses import dataclass

from rollmark.errors import SyncError
from rollmark.records.database import Records
from rollmark.sync.moodle.client import Moodle, Session


@dataclass(frozen=True, slots=True)
class Plan:
    send: dict[int, int]  # user: status id
    kept: int  # statuses that differ from Rollmark's and are not Rollmark's to change


def plan(records: Records, session: Session, wanted: dict[int, str], automatic: str) -> Plan:
    """`wanted` is each user's status here; `automatic`, the remark on Moodle's own Absent."""
    acronyms = records.settings.sync.acronyms.model_dump()
    ids = {status.acronym: status.id for status in session.statuses}
    # Present is checked even if nobody was: in a German Moodle, our A for absent means present.
    for status in ("present", *sorted(set(wanted.values()))):
        if acronyms[status] not in ids:
            raise SyncError(
                f"Moodle has no status {acronyms[status]} for {status}, only {', '.join(ids)}. "
                "Set [sync.acronyms]."
            )
    log = {row.studentid: row for row in session.attendance_log}
    sql = "SELECT user, status, sending FROM moodle_sent WHERE session = ?"
    sent = {user: statuses for user, *statuses in records.rows(sql, [session.id])}
    send, kept = {}, 0
    for user, status in wanted.items():
        status_id, row = ids[acronyms[status]], log.get(user)
        if row is None:
            ours = True
        elif row.statusid == status_id:
            continue
        elif user in sent:
            ours = row.statusid in sent[user]
        else:
            unattended = bool(automatic) and row.remarks == automatic
            ours = unattended and row.statusid == ids.get(acronyms["absent"])
        if ours:
            send[user] = status_id
        else:
            kept += 1
    return Plan(send, kept)


def note_changes(records: Records, session: Session) -> None:
    """Settles calls whose replies were lost, and gives up the rows that a person has changed."""
    log = {row.studentid: row.statusid for row in session.attendance_log}
    sql = "SELECT user, status, sending FROM moodle_sent WHERE session = ?"
    changes = [
        (log[user] if log[user] in (status, sending) else None, session.id, user)
        for user, status, sending in records.rows(sql, [session.id])
        if user in log and (sending or status not in (None, log[user]))
    ]
    if changes:
        with records.writing() as writing:
            writing.executemany(
                "UPDATE moodle_sent SET status = ?, sending = NULL WHERE session = ? AND user = ?",
                changes,
            )


def send(records: Records, moodle: Moodle, session: Session, statuses: dict[int, int]) -> None:
    log = {row.studentid: row.statusid for row in session.attendance_log}
    with records.writing() as sql:
        sql.executemany(
            "INSERT OR REPLACE INTO moodle_sent VALUES (?, ?, ?, ?)",
            [(session.id, user, log.get(user), status) for user, status in statuses.items()],
        )
    for user, status in statuses.items():  # one at a time: parallel calls can make double rows
        moodle.set_status(session, user, status)
    after = moodle.session(session.id)
    note_changes(records, after)
    now = {row.studentid: row.statusid for row in after.attendance_log}
    if lost := sum(now.get(user) == log.get(user) for user in statuses):
        raise SyncError(f"Moodle did not keep {lost:,} of the marks for session {session.id}.")
