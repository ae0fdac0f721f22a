"""Fifty doors send a million marks to a real PostgreSQL, beside a row-by-row upsert.

It takes about three minutes of processor time.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import commands_s
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import COLUMNS, Mark, store_marks
from rollmark.settings import change_settings, load_settings
from rollmark.sync.postgresql import push
from rollmark.sync.postgresql.connection import Central, value
from rollmark.sync.run import sync
from tests.factories import operator
from tests.sync.campus import PAST, Campus
from tests.sync.postgres import Server, running_server

DOORS, STUDENTS, LECTURES = 50, 400, 50
MARKS_A_DOOR = STUDENTS * LECTURES
CAMPUS_STUDENTS = 5000  # so each takes four courses
PEER_DOORS = 2  # row by row is slow, so the peer gets a sample: from the middle of the run
AT_ONCE = 2


class Spent(NamedTuple):
    wall_s: float
    cpu_s: float  # of the doors and the server together


def _fill(door: Records, number: int) -> list[str]:
    course, rng, door_id = f"C{number:02}", random.Random(number), str(door.fact("door"))
    students = [f"{(number * STUDENTS + n) % CAMPUS_STUDENTS:08}" for n in range(STUDENTS)]
    marks: list[Mark] = []
    with door.writing():
        import_roster(
            operator(door), course, Roster([ListedStudent(s, f"Student {s}") for s in students])
        )
        for week in range(LECTURES):
            lecture, start = rng.randbytes(16).hex(), PAST + (week * 168 + number) * 3600
            save_lecture(door, Lecture(lecture, course, "", start, start + 3600, taken=True))
            for student in students:
                about = rng.randbytes(16).hex(), student, lecture, "present", "face and signature"
                where = start + rng.random() * 600, door_id, len(marks) + 1, True, "b" * 36, 1.0
                marks.append(Mark(*about, rng.random(), "door", "", *where, 0, None))
        store_marks(door, marks)
    door.close()
    return [mark.id for mark in marks]


def _row_by_row(central: Central, rows: list[tuple[object, ...]]) -> str:
    """The usual way: a prepared upsert for each mark, here in one transaction a batch."""
    slots = {"at": "to_timestamp(%s)", "clock_trusted": "%s <> 0"}
    values = ", ".join(slots.get(name, "%s") for name in Mark._fields)
    upsert = f"INSERT INTO marks ({COLUMNS}) VALUES ({values}) ON CONFLICT (id) DO NOTHING"
    with central.transaction(), central.cursor() as cursor:
        for row in rows:
            cursor.execute(upsert, row[:-1], prepare=True)
        return str(value(central, "SELECT this_batch()"))


def _sync(home: Path) -> float:
    """Returns the door's processor time."""
    started_s = time.process_time()
    records = Records(load_settings(home))
    problems = [outcome.error for outcome in sync(records) if outcome.error]
    records.close()
    if problems:
        raise RuntimeError(problems[0])
    return time.process_time() - started_s


def _sync_row_by_row(home: Path) -> float:
    ours, push._push_marks = push._push_marks, _row_by_row
    try:
        return _sync(home)
    finally:
        push._push_marks = ours


def _server_cpu_s(server: Server) -> float:
    """Of the postmaster, the processes that it has waited for, and those still running."""
    master = (server.folder / "data/postmaster.pid").read_text().split()[0]
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:  # it has just ended
            continue
        if master in (stat.parent.name, fields[1]):
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def _spent(server: Server, work: Callable[[Path], float], homes: list[Path]) -> Spent:
    with ProcessPoolExecutor(AT_ONCE) as pool:
        server_s, started_s = _server_cpu_s(server), time.perf_counter()
        doors_s = sum(pool.map(work, homes))
        return Spent(time.perf_counter() - started_s, doors_s + _server_cpu_s(server) - server_s)


def _rates(marks: int, *parts: Spent) -> dict[str, int]:
    return {
        "marks_per_s": round(marks / sum(part.wall_s for part in parts)),
        "marks_per_cpu_s": round(marks / sum(part.cpu_s for part in parts)),
    }


def _tally(made: list[str], stored: list[str]) -> dict[str, int]:
    tally = {"lost": len(set(made) - set(stored)), "doubled": len(stored) - len(set(stored))}
    if sorted(stored) != sorted(made):
        raise RuntimeError(f"The marks that arrived are not the doors' marks: {tally}.")
    return tally


def run(data: Path) -> Iterator[dict[str, object]]:
    with running_server() as server, tempfile.TemporaryDirectory() as folder:
        campus, made, homes = Campus(server, Path(folder)), [], []
        for number in range(DOORS + PEER_DOORS):
            door = campus.door(f"d{number}", f"Room {number}", courses=[f"C{number:02}"])
            made += _fill(door, number)
            homes.append(door.settings.home)
        first = _spent(server, _sync, homes[: DOORS // 2])
        peer = _rates(PEER_DOORS * MARKS_A_DOOR, _spent(server, _sync_row_by_row, homes[DOORS:]))
        ours = _rates(DOORS * MARKS_A_DOOR, first, _spent(server, _sync, homes[DOORS // 2 : DOORS]))
        yield {
            "name": "sync marks to PostgreSQL",
            "peer": "row-by-row upsert",
            "ratio": round(ours["marks_per_s"] / peer["marks_per_s"], 2),
            **ours,
            **{f"peer_{name}": rate for name, rate in peer.items()},
            "doors": DOORS,
            "marks": DOORS * MARKS_A_DOOR,
            **_tally(made, [row[0] for row in campus.rows("SELECT id FROM marks")]),
        }
        yield _nothing_new(homes[0], MARKS_A_DOOR)

        everything = campus.door("everything")
        everything.close()
        fetched = _rates(len(made), _spent(server, _sync, [everything.settings.home]))
        yield {
            "name": "a new door fetches every course",
            **fetched,
            "marks": len(made),
            **_tally(made, [row[0] for row in everything.rows("SELECT id FROM marks")]),
        }
        everything.close()
        yield _nothing_new(everything.settings.home, len(made))
        campus.close()


def _nothing_new(home: Path, marks: int) -> dict[str, object]:
    """The whole command, start-up included, to PostgreSQL and the folder."""
    change_settings(home, {"sync": {"folder": {"enabled": True}}})
    command, runs = [sys.executable, "-m", "rollmark", "sync"], []
    for _ in range(6):  # the first catches up
        before_s, started_s = commands_s(), time.perf_counter()
        subprocess.run(command, env={"ROLLMARK_HOME": str(home)}, check=True, capture_output=True)
        runs.append(Spent(time.perf_counter() - started_s, commands_s() - before_s))
    wall_s, cpu_s = map(statistics.median, zip(*runs[1:], strict=True))
    return {
        "name": f"sync with nothing new, {marks:,} marks at the door",
        "ms": round(wall_s * 1000),
        "cpu_ms": round(cpu_s * 1000),
        "catching_up_cpu_s": round(runs[0].cpu_s, 1),
    }
