"""One visit to the central database: push, pull, then withdrawals and shared templates."""

from dataclasses import dataclass

from rollmark.enrollment.readiness import KINDS, current_model
from rollmark.enrollment.withdrawals import finish_erasing
from rollmark.records.conflicts import open_conflicts
from rollmark.records.consents import withdrawals_known
from rollmark.records.course_moves import latest_code
from rollmark.records.courses import folded_code
from rollmark.records.database import Records
from rollmark.records.disputes import new_disputes
from rollmark.records.sealing import Key
from rollmark.settings.sync import PostgresqlSettings
from rollmark.sync.cursors import Cursor, newest, save_cursor
from rollmark.sync.postgresql.administration import require_current
from rollmark.sync.postgresql.conflicts import held_ids
from rollmark.sync.postgresql.connection import Central, connect, value
from rollmark.sync.postgresql.courses import exchange_moves
from rollmark.sync.postgresql.pull import Pull
from rollmark.sync.postgresql.push import NAME, push
from rollmark.sync.postgresql.sharing import Sharing
from rollmark.sync.postgresql.withdrawals import exchange_decisions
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
            held = held_ids(records)
            if set(cursor.notes.get("held", ())) - held:
                cursor = Cursor()  # what a settled conflict held back lies behind the old one
            cursor.notes["held"] = sorted(held)
            if dry_run:
                return
            place = mine.place or site.site.room
            whereabouts = [records.fact("door"), place, str(site.site.zone)]
            central.execute("SELECT check_in(%s, %s, %s)", whereabouts)
            if not exchange_moves(records, central, say):
                cursor = Cursor(notes={"held": sorted(held)})
            self._exchange_register(records, central, cursor, say)
            self._biometrics(records, central, cursor, say)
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

    def _biometrics(self, records: Records, central: Central, cursor: Cursor, say: Say) -> None:
        key_file = self.settings.site_key_file
        models = [current_model(records.settings, kind) for kind in KINDS] if key_file else None
        state = [cursor.notes.get("marks_at"), newest(records, "sync_edits"), str(key_file), models]
        if cursor.notes.get("biometrics_at") == state:
            return
        held = set(cursor.notes["held"])
        try:
            erased = exchange_decisions(records, central, held)
            if key_file:
                key = Key(site_file(records.settings, key_file))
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
