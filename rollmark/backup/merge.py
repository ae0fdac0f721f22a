"""Merges another copy of the database into the one that is being restored, table by table.

A table that `RULES` does not name gets the rows that it lacks, by its primary key. Give a new table
a rule if it has no such key, if a later copy's row should win, or if rows are deleted on purpose.
Both copies have today's schema and one key, and have heard of every withdrawal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rollmark.backup.access import merge_access
from rollmark.backup.rules import Later, Log, Merge, Missing, Pending, Rule, Whole
from rollmark.records import consents
from rollmark.records.choices import note_choice, standing_choices
from rollmark.records.consents import ConsentRecord, store_consents
from rollmark.records.database import Records
from rollmark.records.grids import drop_grids
from rollmark.records.marks import COLUMNS, Mark, reappend_marks
from rollmark.records.merging import merge_stored
from rollmark.records.retention import save_extensions
from rollmark.records.templates import UNDOABLE


@dataclass(frozen=True, slots=True)
class Special:
    tables: tuple[str, ...]
    merge: Callable[[Merge], None]

    def apply(self, merge: Merge) -> None:
        self.merge(merge)


def _lectures(merge: Merge) -> None:
    """What was seen or said of attendance is kept as marks are, if the lecture has not moved."""
    merge.copy("lectures")
    word = "o.taken" if merge.follows else "coalesce(o.taken, l.taken)"
    merge.run(
        f"""UPDATE main.lectures AS l SET watched = max(l.watched, o.watched), taken = {word}
        FROM other.lectures o WHERE o.id = l.id AND o.starts_at = l.starts_at"""
    )
    merge_stored(merge.records.connection)


def _marks(merge: Merge) -> None:
    """Whoever follows the log by its numbers must miss no mark, and should see none twice."""
    records = merge.records
    last = records.value("SELECT seq FROM other.sqlite_sequence WHERE name = 'marks'") or 0
    skip_mark_numbers(records, last)
    if merge.same_kiosk:
        merge.copy("marks", f"n > {merge.backup_marks}", numbered=True)
    merge.copy("marks", "id NOT IN (SELECT id FROM main.marks)")
    followed = merge.replaced and records.value("SELECT 1 FROM other.api_tokens")
    if followed and "marks" not in merge.damaged:
        passed_over = records.rows(
            f"""SELECT {COLUMNS} FROM main.marks m WHERE n <= ? AND NOT EXISTS (
                SELECT 1 FROM other.marks o WHERE o.id = m.id AND o.n <= m.n) ORDER BY n""",
            [last],
        )
        reappend_marks(records, [Mark(*row) for row in passed_over])


def skip_mark_numbers(records: Records, to: int) -> None:
    """The next mark gets a number above this one."""
    with records.writing() as sql:
        last = records.value("SELECT seq FROM main.sqlite_sequence WHERE name = 'marks'") or 0
        sql.execute("DELETE FROM main.sqlite_sequence WHERE name = 'marks'")
        sql.execute("INSERT INTO main.sqlite_sequence VALUES ('marks', ?)", [max(last, to)])


def _consents(merge: Merge) -> None:
    """Each copy knows every withdrawal, so a consent that stands in either is later than all."""

    def in_force(copy: str) -> dict[tuple[str, str], ConsentRecord]:
        rows = merge.records.rows(f"SELECT {consents.COLUMNS} FROM {copy}.consents ORDER BY n")
        return {(row[0], row[1]): ConsentRecord(*row) for row in rows}

    ours, theirs = in_force("main"), in_force("other")
    Log("consents").apply(merge)
    for slot, last in in_force("main").items():
        wanted = max(filter(None, (theirs.get(slot), ours.get(slot))), key=lambda c: c.given)
        if wanted.given != last.given:
            store_consents(merge.records, [wanted])


def _templates(merge: Merge) -> None:
    """A later copy's has learnt from more check-ins, or is a newer enrolment."""
    agreed = (
        f"""(student, kind) IN (SELECT student, purpose FROM ({consents.IN_FORCE}) WHERE given)"""
    )
    if merge.is_later:
        theirs = "SELECT student, kind FROM other.templates"
        merge.run(f"DELETE FROM main.templates WHERE (student, kind) IN ({theirs})")
    merge.copy("templates", agreed)
    merge.copy("erasures")


def _choices(merge: Merge) -> None:
    """A PIN on the replaced database is later than all in the backup, whatever its clock said."""
    records = merge.records
    unheard = records.rows(
        """SELECT student FROM other.choices c WHERE way = 'pin'
        AND id NOT IN (SELECT id FROM main.choices)
        AND at = (SELECT max(at) FROM other.choices WHERE student = c.student)"""
    )
    merge.copy("choices")
    for student, choices in standing_choices(records, (row[0] for row in unheard)).items():
        if merge.replaced and not merge.follows and choices[-1].way != "pin":
            note_choice(records, student, "pin")


def _extensions(merge: Merge) -> None:
    rows = merge.records.rows("SELECT student, until FROM other.extensions")
    save_extensions(merge.records, dict(map(tuple, rows)))


def _leave(merge: Merge) -> None:
    """What either copy has taken back stays so."""
    merge.copy("leave")
    merge.run(
        """UPDATE main.leave SET removed = 1, sealed_reason = NULL
        WHERE id IN (SELECT id FROM other.leave WHERE removed)"""
    )


_MEMBER = "course, student"
_LAPSED = (
    f"student IN (SELECT student FROM other.erasures WHERE kind = 'handwriting' AND {UNDOABLE})"
)

# Each after those that it refers to.
RULES: tuple[Rule, ...] = (
    Missing("courses"),
    Missing("students"),
    Whole({"memberships": _MEMBER, "group_members": _MEMBER, "group_changes": _MEMBER}),
    Special(("lectures",), _lectures),
    Special(("marks",), _marks),
    Log("failed_tries"),
    Pending("reviews", "id"),
    Pending("held_attempts", "student, boot_id, monotonic_s"),
    Special(("consents",), _consents),
    Log("audit"),  # after the consents, whose entries a trigger has just written
    Special(("templates", "erasures"), _templates),
    Special(("choices",), _choices),
    Special(("extensions",), _extensions),
    Pending("exam_scripts", "course, exam, student", kept=_LAPSED),
    Special(
        ("access_changes", "accounts", "account_courses", "api_tokens", "ways_in"), merge_access
    ),
    Later("moodle_sessions"),
    Later("moodle_sent"),
    *map(Later, ("terms", "holidays", "tags", "thresholds")),
    Special(("leave",), _leave),
    Special(("grids",), lambda merge: drop_grids(merge.records)),
)
# Each describes one machine or one run, or is seen to by the restore itself.
NOT_MERGED = (
    *("site", "former_doors", "logins", "failed_logins", "sync_targets", "sync_edits"),
    *("expiry_notices", "id_conflicts", "course_moves", "sqlite_sequence", "_sqlite_migrations"),
    *("sheet_reviews", "sheet_review_pictures", "stations", "waiting_enrolments"),
)


def unruled_tables(records: Records) -> list[str]:
    """In the order they were created, which puts each after those that it refers to."""
    ruled = {*NOT_MERGED, *(table for rule in RULES for table in rule.tables)}
    rows = records.rows("SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY rowid")
    return [name for (name,) in rows if name not in ruled]


def merge_in(merge: Merge, other: Path) -> int:
    """Returns how many of the other's marks had no place, as their lecture or student is lost."""
    records = merge.records
    merge.run("ATTACH ? AS other", str(other))
    with records.writing():
        for rule in (*RULES, *map(Missing, unruled_tables(records))):
            rule.apply(merge)
        unplaced = "SELECT count(*) FROM other.marks WHERE id NOT IN (SELECT id FROM main.marks)"
        count: int = records.value(unplaced)
    merge.run("DETACH other")
    return count
