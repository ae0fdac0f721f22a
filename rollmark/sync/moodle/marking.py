"""Puts statuses into one session, and never over a person's."""

from dataclasses import dataclass

from rollmark.errors import SyncError
from rollmark.records.database import Records
from rollmark.sync.moodle.client import Moodle, Session


@dataclass(frozen=True, slots=True)
class Plan:
    send: dict[int, int]  # user: status id
    kept: int  # statuses that differ from Rollmark's and are not Rollmark's to change


def sent_to(records: Records, session: int) -> dict[int, tuple[int | None, int | None]]:
    """For each user, the status id last read back, and any that is on its way."""
    sql = "SELECT user, status, sending FROM moodle_sent WHERE session = ?"
    return {user: (status, sending) for user, status, sending in records.rows(sql, [session])}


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
    remarks = {row.studentid: row.remarks for row in session.attendance_log}
    sent = sent_to(records, session.id)
    send, kept = {}, 0
    for user, status in wanted.items():
        status_id, there = ids[acronyms[status]], session.decided.get(user)
        if there == status_id:
            continue
        confirmed, sending = sent.get(user, (None, None))
        if there in (None, confirmed, sending):
            ours = True
        elif user in sent and (confirmed or not sending):  # a person has changed what was sent
            ours = False
        else:
            unattended = bool(automatic) and remarks[user] == automatic
            ours = unattended and there == ids.get(acronyms["absent"])
        if ours:
            send[user] = status_id
        else:
            kept += 1
    return Plan(send, kept)


def note_changes(records: Records, session: Session) -> None:
    """Settles calls whose replies were lost, and gives up the rows that a person has changed."""
    log = session.decided
    changes = [
        (log[user] if log[user] in (status, sending) else None, session.id, user)
        for user, (status, sending) in sent_to(records, session.id).items()
        if user in log and (sending or status not in (None, log[user]))
    ]
    if changes:
        with records.writing() as writing:
            writing.executemany(
                "UPDATE moodle_sent SET status = ?, sending = NULL WHERE session = ? AND user = ?",
                changes,
            )


def send(records: Records, moodle: Moodle, session: Session, statuses: dict[int, int]) -> None:
    log = session.decided
    with records.writing() as sql:
        sql.executemany(
            "INSERT OR REPLACE INTO moodle_sent VALUES (?, ?, ?, ?)",
            [(session.id, user, log.get(user), status) for user, status in statuses.items()],
        )
    for user, status in statuses.items():  # one at a time: parallel calls can make double rows
        moodle.set_status(session, user, status)
    after = moodle.session(session.id)
    note_changes(records, after)
    if lost := sum(after.decided.get(user) == log.get(user) for user in statuses):
        raise SyncError(f"Moodle did not keep {lost:,} of the marks for session {session.id}.")
