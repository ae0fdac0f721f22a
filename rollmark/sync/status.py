"""What pages and `doctor` say of sync. Reads only this door's database."""

from dataclasses import asdict, dataclass

from rollmark.records.course_moves import latest_code
from rollmark.records.database import Records
from rollmark.records.marks import COUNTING
from rollmark.settings import Settings
from rollmark.sync.cursors import UNSENT, load_cursor


@dataclass(frozen=True, slots=True)
class TargetStatus:
    name: str  # folder, postgresql or moodle
    last_success: float | None
    last_error: str | None  # of the latest run, if it failed
    backlog: int  # marks not yet sent


@dataclass(frozen=True, slots=True)
class Clash:
    """A student marked here at `at`, and at `other_place` too soon before or after."""

    student: str
    at: float
    other_at: float
    other_place: str


def target_names(settings: Settings) -> list[str]:
    """In running order: what PostgreSQL brings from other doors then reaches the rest."""
    sync = settings.sync
    wanted = {"postgresql": sync.postgresql, "moodle": sync.moodle, "folder": sync.folder.enabled}
    return [name for name, setting in wanted.items() if setting]


def target_statuses(records: Records) -> list[TargetStatus]:
    sql = "SELECT name, succeeded_at, error FROM sync_targets"
    runs = {name: (succeeded_at, error) for name, succeeded_at, error in records.rows(sql)}
    return [
        TargetStatus(name, *runs.get(name, (None, None)), backlog(records, name))
        for name in target_names(records.settings)
    ]


def is_failing(records: Records) -> bool:
    """Whether the latest run failed for any target. Unlike a backlog, it costs nothing to ask."""
    failed = records.rows("SELECT name FROM sync_targets WHERE error IS NOT NULL")
    return any(name in target_names(records.settings) for (name,) in failed)


def has_heard_lately(records: Records, within_s: float) -> bool:
    """From each target that can bring lectures or students. True for a door with none."""
    heard = dict[str, float | None](
        map(tuple, records.rows("SELECT name, succeeded_at FROM sync_targets"))
    )
    sources = set(target_names(records.settings)) - {"folder"}
    return all(abs(records.now() - (heard.get(name) or 0)) < within_s for name in sources)


def backlog(records: Records, target: str) -> int:
    cursor = load_cursor(records, target)
    moodle = records.settings.sync.moodle
    behind: dict[str, int] = cursor.notes.get("behind", {})
    if target == "moodle" and moodle:
        courses = (latest_code(records, code) for code in moodle.activities)
        behind = {course: behind.get(course, cursor.marks) for course in courses}
        count = 0
    else:
        count = records.value(f"SELECT count(*) FROM marks WHERE {UNSENT}", asdict(cursor))
    sql = """SELECT count(*) FROM marks WHERE n > ? AND n <= coalesce(?, n)
        AND +lecture IN (SELECT id FROM lectures WHERE course = ?)"""
    until = None if target == "moodle" else cursor.marks
    return count + sum(int(records.value(sql, [n, until, course])) for course, n in behind.items())


def distant_doors(records: Records, lecture: str) -> list[Clash]:
    """This lecture's students who were also marked at a distant door at about the same time."""
    rows = records.rows(
        f"""SELECT m.student, m.at, c.other_at, c.other_place
        FROM {COUNTING} JOIN sync_clashes c ON c.mark = m.id
        WHERE l.counts_as = ? ORDER BY m.at, c.other_at""",
        [lecture],
    )
    return [Clash(*row) for row in rows]
