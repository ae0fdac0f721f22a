"""One visit to the central database: push, pull, withdrawals, all that is sealed, a report."""

from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg

from rollmark.enrollment.readiness import KINDS, current_model
from rollmark.enrollment.withdrawals import finish_erasing
from rollmark.errors import RollmarkError, SyncError
from rollmark.records.conflicts import open_conflicts
from rollmark.records.consents import withdrawals_known
from rollmark.records.course_moves import latest_code
from rollmark.records.courses import folded_code
from rollmark.records.database import Records
from rollmark.records.disputes import new_disputes
from rollmark.records.sealing import Key
from rollmark.settings import Settings
from rollmark.settings.sync import PostgresqlSettings
from rollmark.sync.campus import Fault, Faults
from rollmark.sync.cursors import Cursor, newest, save_cursor
from rollmark.sync.postgresql.administration import require_current
from rollmark.sync.postgresql.conflicts import held_ids
from rollmark.sync.postgresql.connection import Central, connect, value
from rollmark.sync.postgresql.courses import exchange_moves
from rollmark.sync.postgresql.pull import Pull
from rollmark.sync.postgresql.push import NAME, push
from rollmark.sync.postgresql.reporting import exchange_reports
from rollmark.sync.postgresql.sealed_exchange import exchange_secrets
from rollmark.sync.postgresql.sharing import Sharing
from rollmark.sync.postgresql.site_key import current_site_key
from rollmark.sync.postgresql.withdrawals import exchange_decisions
from rollmark.sync.target import Say, explain, read_secret, site_file


def connect_as_door(site: Settings) -> AbstractContextManager[Central]:
    if not (mine := site.sync.postgresql):
        raise SyncError("No central database is set up.")
    password = read_secret(site, mine.password_file) if mine.password_file else None
    return connect(mine.url, password, site_file(site, mine.ca_file) if mine.ca_file else None)


def key_file(site: Settings) -> Path | None:
    named = site.sync.postgresql and site.sync.postgresql.site_key_file
    return site_file(site, named) if named else None


@dataclass(frozen=True, slots=True)
class PostgresqlTarget:
    settings: PostgresqlSettings
    faults: Faults

    def sync(self, records: Records, cursor: Cursor, say: Say, *, dry_run: bool) -> None:
        site, mine = records.settings, self.settings
        with connect_as_door(site) as central:
            require_current(central)
            if not _remembers(central, cursor):
                say("The central database is a new or restored one, so it gets everything again.")
                cursor = Cursor()
            held = held_ids(records)
            if set(cursor.notes.get("held", ())) - held:
                cursor = Cursor()  # what a settled conflict held back lies behind the old one
            cursor.notes["held"] = sorted(held)
            if dry_run:
                return
            place = mine.place or site.site.room
            whereabouts = [records.fact("door"), place, str(site.site.zone)]
            central.execute("SELECT check_in(%s, %s, %s)", whereabouts)
            try:
                self._exchange(records, central, cursor, say)
            except (RollmarkError, OSError, psycopg.Error) as error:
                failure = Fault(check="sync", state="failed", detail=explain(error))
                with suppress(RollmarkError, psycopg.Error):
                    exchange_reports(records, central, [failure, *self._other_faults()])
                raise
            exchange_reports(records, central, self._other_faults())

    def _other_faults(self) -> list[Fault]:
        """Without how this target's last run ended, which this one outdates."""
        return [fault for fault in self.faults() if not fault.detail.startswith(f"{NAME}:")]

    def _exchange(self, records: Records, central: Central, cursor: Cursor, say: Say) -> None:
        if not exchange_moves(records, central, say):
            cursor = Cursor(notes={"held": cursor.notes["held"]})
        self._exchange_register(records, central, cursor, say)
        file, key = key_file(records.settings), None
        # A wrong key holds up no withdrawal, and a damaged template no lost card.
        try:
            key = current_site_key(records, central, file, say) if file else None
        finally:
            try:
                shares = self.settings.share_templates
                self._biometrics(records, central, cursor, key if shares else None, say)
            finally:
                if key:
                    exchange_secrets(records, central, key, cursor, say)
        for student, other_name in open_conflicts(records):
            say(
                f"Conflict: student {student.id} is {student.name} here, but {other_name} at "
                "another door. They are held back: see `rollmark student conflicts`."
            )

    def _exchange_register(
        self, records: Records, central: Central, cursor: Cursor, say: Say
    ) -> None:
        pull = Pull(records, central, cursor, self._courses(records, central))
        before = newest(records, "marks")
        fetched = pull.run(push(records, central, cursor))
        if pull.has_mended:
            fetched += pull.run(push(records, central, cursor))
        if fetched:
            say(f"Marks fetched: {fetched:,}.")
            for course, count in new_disputes(records, before).items():
                say(
                    f"Conflict: {course} has corrections that disagree, for students: {count:,}. "
                    f"See its lectures' pages, or `rollmark mark conflicts --course {course}`."
                )

    def _courses(self, records: Records, central: Central) -> list[str] | None:
        if not self.settings.courses:
            return None
        held = {row[0] for row in records.rows("SELECT id FROM courses")}
        wanted = {folded_code(latest_code(records, course)) for course in self.settings.courses}
        there = (course for (course,) in central.execute("SELECT id FROM courses"))
        return sorted(held | {course for course in there if folded_code(course) in wanted})

    def _biometrics(
        self, records: Records, central: Central, cursor: Cursor, key: Key | None, say: Say
    ) -> None:
        models = [current_model(records.settings, kind) for kind in KINDS] if key else None
        sealed_with = key and key.fingerprint
        state = [cursor.notes.get("marks_at"), newest(records, "sync_edits"), sealed_with, models]
        if cursor.notes.get("biometrics_at") == state:
            return
        held = set(cursor.notes["held"])
        try:
            erased = exchange_decisions(records, central, held)
            if key:
                sent, fetched, unusable = Sharing(records, central, key, held).run()
                if sent or fetched:
                    say(f"Enrolments shared: {sent:,} sent, {fetched:,} fetched.")
                if unusable:
                    say(
                        f"Students enrolled with a model that this door lacks: {unusable:,}. "
                        "Upgrade it, or they must enrol again here."
                    )
                if fetched:
                    erased += exchange_decisions(records, central, held)
            if erased:
                say(f"Templates erased, as consent was withdrawn at another door: {erased:,}.")
        finally:
            # Counted, so that a run which died after erasing is made up for by the next.
            erasures = [
                withdrawals_known(records),
                *records.rows("SELECT count(*), max(at) FROM erasures")[0],
            ]
            if erasures != cursor.notes.get("purged", [0, 0, None]):
                finish_erasing(records)
        cursor.notes.update(biometrics_at=state, purged=erasures)
        save_cursor(records, NAME, cursor)


def _remembers(central: Central, cursor: Cursor) -> bool:
    """Whether the database still has the last batches that this door wrote and read."""
    found = "SELECT coalesce(position, 0) FROM batches WHERE id = %s"
    pushed, seen = cursor.notes.get("pushed"), cursor.notes.get("seen")
    if pushed and value(central, found, [pushed]) is None:
        return False
    return not seen or bool(value(central, found, seen[:1]) == seen[1])
