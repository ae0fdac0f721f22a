"""One visit to the central database: push, pull, then withdrawals and shared templates."""

from dataclasses import dataclass

from rollmark.records.database import Records
from rollmark.records.sealing import Key
from rollmark.settings.sync import PostgresqlSettings
from rollmark.sync.cursors import Cursor, newest, save_cursor
from rollmark.sync.postgresql.administration import require_current
from rollmark.sync.postgresql.connection import Central, connect, value
from rollmark.sync.postgresql.pull import Pull
from rollmark.sync.postgresql.push import NAME, push
from rollmark.sync.postgresql.sharing import Sharing
from rollmark.sync.postgresql.withdrawals import exchange_withdrawals
from rollmark.sync.target import Say, read_secret, site_file


@dataclass(frozen=True, slots=True)
class PostgresqlTarget:
    settings: PostgresqlSettings

    def sync(self, records: Records, cursor: Cursor, say: Say, *, dry_run: bool) -> None:
        site, mine = records.settings, self.settings
        password = read_secret(site, mine.password_file) if mine.password_file else None
        ca_file = site_file(site, mine.ca_file) if mine.ca_file else None
        with connect(mine.url, password, ca_file) as central:
            require_current(central)
            if not _remembers(central, cursor):
                say("The central database is a new or restored one, so it gets everything again.")
                cursor = Cursor()
            if dry_run:
                return
            place = mine.place or site.site.room
            central.execute("SELECT check_in(%s, %s)", [records.fact("door"), place])
            own_batches = push(records, central, cursor)
            if fetched := Pull(records, central, cursor, self._courses(records)).run(own_batches):
                say(f"Marks fetched: {fetched:,}.")
            self._biometrics(records, central, cursor, say)

    def _courses(self, records: Records) -> list[str] | None:
        if not self.settings.courses:
            return None
        held = {row[0] for row in records.rows("SELECT id FROM courses")}
        return sorted(held | set(self.settings.courses))

    def _biometrics(self, records: Records, central: Central, cursor: Cursor, say: Say) -> None:
        key_file = self.settings.site_key_file
        state = [cursor.notes.get("marks_at"), newest(records, "sync_edits"), str(key_file)]
        if cursor.notes.get("biometrics_at") == state:
            return
        try:
            if erased := exchange_withdrawals(records, central):
                say(f"Templates erased, as consent was withdrawn at another door: {erased:,}.")
            if key_file:
                key = Key(site_file(records.settings, key_file))
                sent, fetched = Sharing(records, central, key).run()
                if sent or fetched:
                    say(f"Enrolments shared: {sent:,} sent, {fetched:,} fetched.")
        finally:
            # Counted, so that a run which died after erasing is made up for by the next.
            erasures = records.value("SELECT count(*) FROM erasures")
            if erasures != cursor.notes.get("purged", 0):
                records.purge()
        cursor.notes.update(biometrics_at=state, purged=erasures)
        save_cursor(records, NAME, cursor)


def _remembers(central: Central, cursor: Cursor) -> bool:
    """Whether the database still has the last batches that this door wrote and read."""
    found = "SELECT coalesce(position, 0) FROM batches WHERE id = %s"
    pushed, seen = cursor.notes.get("pushed"), cursor.notes.get("seen")
    if pushed and value(central, found, [pushed]) is None:
        return False
    return not seen or bool(value(central, found, seen[:1]) == seen[1])
