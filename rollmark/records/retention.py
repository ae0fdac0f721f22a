"""Finding and erasing what is older than a given time."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.days import start_of
from rollmark.records.templates import Kind
from rollmark.records.terms import list_terms
from rollmark.records.times import local


class Kept(NamedTuple):
    student: str
    kind: Kind
    enrolment: str
    enrolled_at: float


def kept_templates(records: Records) -> list[Kept]:
    sql = "SELECT student, kind, enrolment, enrolled_at FROM templates"
    return [Kept(*row) for row in records.rows(sql)]


def last_lectures(records: Records) -> dict[str, float]:
    """When each student's last lecture ends, or when they left its course if that is earlier.

    A course rolls over, so until it has a timetable the next term's start stands for a lecture.
    """
    zone = records.settings.site.zone
    rows = records.rows(
        """WITH taught AS (
            SELECT course, max(ends_at) AS at FROM lectures WHERE NOT cancelled GROUP BY 1
        ), rolled AS MATERIALIZED (
            SELECT course,
                coalesce((SELECT min(value) FROM json_each(?) WHERE value > at), at) AS at
            FROM taught)
        SELECT student, max(min(at, coalesce(left_at, at)))
        FROM memberships JOIN rolled USING (course) GROUP BY 1""",
        [json.dumps([start_of(term.days.first, zone) for term in list_terms(records)])],
    )
    return dict(map(tuple, rows))


def any_lecture_between(records: Records, since: float, until: float) -> bool:
    sql = "SELECT 1 FROM lectures WHERE ends_at BETWEEN ? AND ? AND NOT cancelled LIMIT 1"
    return bool(records.value(sql, [since, until]))


def extensions(records: Records) -> dict[str, float]:
    return dict(map(tuple, records.rows("SELECT student, until FROM extensions")))


def save_extensions(records: Records, wanted: Mapping[str, float]) -> None:
    """None is ever shortened."""
    with records.writing() as sql:
        sql.executemany(
            """INSERT INTO extensions VALUES (?, ?)
            ON CONFLICT DO UPDATE SET until = excluded.until WHERE excluded.until > until""",
            wanted.items(),
        )


def keep_notices(records: Records, enrolments: Iterable[str], lived_s: float) -> dict[str, float]:
    """Gives notice for these and no others. Returns how long each one's has stood."""
    listed = as_list(enrolments)
    with records.writing() as sql:
        sql.execute(f"DELETE FROM expiry_notices WHERE enrolment NOT {IN_LIST}", [listed])
        sql.execute(
            "INSERT OR IGNORE INTO expiry_notices SELECT value, ? FROM json_each(?)",
            [lived_s, listed],
        )
        return notices(records, lived_s)


def notices(records: Records, lived_s: float) -> dict[str, float]:
    sql = "SELECT enrolment, ? - lived_s FROM expiry_notices"
    return dict(map(tuple, records.rows(sql, [lived_s])))


def redate_enrolments(records: Records, after: float, to: float) -> None:
    """For those made under a date that has turned out to be ahead."""
    with records.writing() as sql:
        sql.execute("UPDATE templates SET enrolled_at = ? WHERE enrolled_at > ?", [to, after])


def erase_review_pictures(records: Records, before: float) -> int:
    with records.writing() as sql:
        return sql.execute(
            """UPDATE reviews SET sealed_face = NULL, sealed_signature = NULL
            WHERE at < ? AND coalesce(sealed_face, sealed_signature) IS NOT NULL""",
            [before],
        ).rowcount


def erase_sheet_signatures(records: Records, now: float) -> int:
    with records.writing() as sql:
        return sql.execute("DELETE FROM sheet_signatures WHERE erase_at < ?", [now]).rowcount


def erase_attendance(records: Records, before: float) -> int:
    """Empties the register of old lectures, which then count as not taken. Returns how many."""
    old = """SELECT id FROM lectures WHERE counts_as IN (
        SELECT counts_as FROM lectures GROUP BY 1 HAVING max(ends_at) < ?)"""
    with records.writing() as sql:
        count: int = records.value(
            f"""SELECT count(DISTINCT counts_as) FROM lectures l WHERE id IN ({old})
            AND (taken OR EXISTS (SELECT 1 FROM marks WHERE lecture = l.id))""",
            [before],
        )
        records.set_fact("expiring", "marks")
        for table in ("marks", "failed_tries", "reviews", "sheet_rows", "sheet_signatures"):
            sql.execute(f"DELETE FROM {table} WHERE lecture IN ({old})", [before])
        sql.execute("DELETE FROM held_attempts WHERE shown_at < ?", [before])
        # Moodle keeps its copy, so this must not look like marks that were taken back.
        sessions = f"SELECT session FROM moodle_sessions WHERE lecture IN ({old})"
        sql.execute(f"DELETE FROM moodle_sent WHERE session IN ({sessions})", [before])
        sql.execute(
            f"""UPDATE lectures SET taken = NULL, watched = 0
            WHERE (watched OR taken) AND id IN ({old})""",
            [before],
        )
        # With no register left to explain, leave and its reason are kept no longer.
        day = local(records, before).date().isoformat()
        sql.execute("DELETE FROM leave WHERE last_day < ?", [day])
        sql.execute("DELETE FROM noted_crossings WHERE crossed_on < ?", [day])
        if count:
            sql.execute("DELETE FROM grids")
        sql.execute("DELETE FROM site WHERE name = 'expiring'")
        return count
