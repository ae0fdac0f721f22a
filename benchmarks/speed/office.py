"""An office shares a department's cards and leave, replaces the site key, and asks the SQL view.

OFFICE_STUDENTS sets the size. At the default it has half a million marks.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path

from benchmarks.speed.sync import _server_cpu_s
from benchmarks.timing import commands_s
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.database import Records
from rollmark.records.days import Days
from rollmark.records.leave import add_leave
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import Mark, store_marks
from rollmark.records.sealing import Key, new_secret
from rollmark.records.ways_in import card_holder, save_card
from rollmark.sync.postgresql.site_key import replace_site_key
from tests.factories import operator
from tests.sync.campus import PAST, Campus, synced
from tests.sync.postgres import running_server

STUDENTS = int(os.environ.get("OFFICE_STUDENTS", "2000"))
CLASS, COURSES_EACH, LECTURES, RATE = 200, 5, 60, 5 / 6


def _fill(office: Records, students: list[str]) -> None:
    rng, door, made = random.Random(0), str(office.fact("door")), 0
    for number in range(len(students) * COURSES_EACH // CLASS):
        course, marks = f"C{number:03}", []
        members = [students[(number * CLASS + n) % len(students)] for n in range(CLASS)]
        with office.writing():
            roster = Roster([ListedStudent(s, f"Student {s}") for s in members])
            import_roster(operator(office), course, roster)
            for day in range(LECTURES):
                lecture, start = rng.randbytes(16).hex(), PAST + day * 86400 + number * 60
                save_lecture(office, Lecture(lecture, course, "", start, start + 3600))
                for student in (each for each in members if rng.random() < RATE):
                    about = rng.randbytes(16).hex(), student, lecture, "present", "card", None
                    made += 1
                    marks.append(Mark(*about, "door", "", start, door, made, True, "", 1, 0, None))
            store_marks(office, marks)


def _give_cards_and_leave(office: Records, students: list[str]) -> None:
    with office.writing():
        for number, student in enumerate(students):
            save_card(office, student, f"CARD-{student}")
            if number % 10 == 0:
                first = date(2023, 11, 15) + timedelta(number % 53)
                add_leave(office, student, None, Days(first, first + timedelta(6)), "Ill", who="x")


def run(data: Path) -> Iterator[dict[str, object]]:
    students = [f"{number:08}" for number in range(STUDENTS)]
    with running_server() as server, tempfile.TemporaryDirectory() as folder:

        def timed(name: str, work: Callable[[], object]) -> dict[str, object]:
            def cpu_s() -> float:
                return time.process_time() + commands_s() + _server_cpu_s(server)

            before_s, started_s = cpu_s(), time.perf_counter()
            work()
            spent = {"s": time.perf_counter() - started_s, "cpu_s": cpu_s() - before_s}
            return {"name": name, "students": STUDENTS} | {k: round(v, 2) for k, v in spent.items()}

        campus = Campus(server, Path(folder))
        office, door = campus.keyed("records", office=True), campus.keyed("b201")
        _fill(office, students)
        synced(office, door)
        _give_cards_and_leave(office, students)
        yield timed("an office sends every card", lambda: synced(office))
        yield timed("a door fetches every card", lambda: synced(door))
        save_card(office, students[0], "REPLACEMENT")
        synced(office)
        yield timed("a door fetches one card", lambda: synced(door))
        if card_holder(door, "REPLACEMENT") != students[0]:
            raise RuntimeError("The card did not arrive.")
        command = [sys.executable, "-m", "rollmark", "sync"]
        env = {"ROLLMARK_HOME": str(door.settings.home), "PYTHONPATH": os.pathsep.join(sys.path)}

        def sync_command() -> None:
            subprocess.run(command, env=env, check=True, capture_output=True)

        sync_command()
        yield timed("sync with nothing new, with a site key", sync_command)
        old, new = Key(campus.site_key()), Key(new_secret())
        yield timed("replace the site key", lambda: replace_site_key(campus.central, old, new))
        campus.central.execute("ANALYZE")
        yield timed("the department view", lambda: campus.rows("SELECT * FROM department"))
        campus.close()
