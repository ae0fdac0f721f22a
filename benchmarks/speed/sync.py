"""Fifty doors send a million marks to a real PostgreSQL, beside a row-by-row upsert."""

import hashlib
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import COLUMNS, Mark, store_marks
from rollmark.records.rosters import Entry, Roster, import_roster
from rollmark.settings import load_settings
from rollmark.sync.postgresql import push
from rollmark.sync.postgresql.connection import Central, value
from rollmark.sync.run import sync
from tests.sync.campus import PAST, Campus
from tests.sync.postgres import running_server

DOORS, STUDENTS, LECTURES = 50, 400, 50
CAMPUS_STUDENTS = 5000  # so each takes four courses
PEER_DOORS = 2  # row by row is slow, so the peer gets a sample: from the middle of the run
AT_ONCE = 2


def _fill(door: Records, number: int) -> None:
    course, rng, door_id = f"C{number:02}", random.Random(number), str(door.fact("door"))
    students = [f"{(number * STUDENTS + n) % CAMPUS_STUDENTS:08}" for n in range(STUDENTS)]
    marks: list[Mark] = []
    with door.writing():
        import_roster(door, course, Roster([Entry(s, f"Student {s}") for s in students]), who="")
        for week in range(LECTURES):
            lecture, start = rng.randbytes(16).hex(), PAST + (week * 168 + number) * 3600
            save_lecture(door, Lecture(lecture, course, "", start, start + 3600, taken=True))
            for student in students:
                about = rng.randbytes(16).hex(), student, lecture, "present", "face and signature"
                where = start + rng.random() * 600, door_id, len(marks) + 1, True, "b" * 36, 1.0
                marks.append(Mark(*about, rng.random(), "door", "", *where, 0, None))
        store_marks(door, marks)


def _row_by_row(central: Central, rows: list[tuple[object, ...]]) -> str:
    """The usual way: a prepared upsert for each mark, here in one transaction a batch."""
    slots = {"at": "to_timestamp(%s)", "clock_trusted": "%s <> 0"}
    values = ", ".join(slots.get(name, "%s") for name in Mark._fields)
    upsert = f"INSERT INTO marks ({COLUMNS}) VALUES ({values}) ON CONFLICT (id) DO NOTHING"
    with central.transaction(), central.cursor() as cursor:
        for row in rows:
            cursor.execute(upsert, row[:-1], prepare=True)
        return str(value(central, "SELECT this_batch()"))


def _sync(home: Path) -> None:
    records = Records(load_settings(home))
    (outcome,) = sync(records)
    records.close()
    if outcome.error:
        raise RuntimeError(outcome.error)


def _sync_row_by_row(home: Path) -> None:
    ours, push._push_marks = push._push_marks, _row_by_row
    try:
        _sync(home)
    finally:
        push._push_marks = ours


def _seconds(pool: ProcessPoolExecutor, work: Callable[[Path], None], homes: list[Path]) -> float:
    started = time.perf_counter()
    list(pool.map(work, homes))
    return time.perf_counter() - started


def _digest(ids: list[str]) -> str:
    return hashlib.sha256("".join(sorted(ids)).encode()).hexdigest()


def run(data: Path) -> Iterator[dict[str, object]]:
    with running_server() as server, tempfile.TemporaryDirectory() as folder:
        campus, made, homes = Campus(server, Path(folder)), [], []
        for number in range(DOORS + PEER_DOORS):
            door = campus.door(f"d{number}", f"Room {number}", courses=[f"C{number:02}"])
            _fill(door, number)
            made += [row[0] for row in door.rows("SELECT id FROM marks")]
            homes.append(door.settings.home)
            door.close()
        half = DOORS // 2
        with ProcessPoolExecutor(AT_ONCE) as pool:
            ours_s = _seconds(pool, _sync, homes[:half])
            peer_s = _seconds(pool, _sync_row_by_row, homes[DOORS:])
            ours_s += _seconds(pool, _sync, homes[half:DOORS])
        stored = [row[0] for row in campus.rows("SELECT id FROM marks")]
        if _digest(stored) != _digest(made):
            raise RuntimeError("The central marks are not the doors' marks.")
        rate = DOORS * STUDENTS * LECTURES / ours_s
        peer_rate = PEER_DOORS * STUDENTS * LECTURES / peer_s
        yield {
            "name": "sync marks to PostgreSQL",
            "peer": "row-by-row upsert",
            "ratio": round(rate / peer_rate, 2),
            "marks_per_s": round(rate),
            "peer_marks_per_s": round(peer_rate),
            "doors": DOORS,
            "marks": DOORS * STUDENTS * LECTURES,
            "lost": len(set(made) - set(stored)),
            "doubled": len(stored) - len(set(stored)),
        }
        yield _nothing_new(homes[0])
        campus.close()


def _nothing_new(home: Path) -> dict[str, object]:
    """The whole command, start-up included, against the one second allowed."""
    command = [sys.executable, "-m", "rollmark", "sync"]
    times = []
    for _ in range(6):  # the first catches up with the other doors
        started = time.perf_counter()
        subprocess.run(command, env={"ROLLMARK_HOME": str(home)}, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    median_s = sorted(times[1:])[2]
    return {
        "name": "sync with nothing new",
        "peer": "a limit of 1 s",
        "ratio": round(1 / median_s, 2),
        "ms": round(median_s * 1000),
    }
