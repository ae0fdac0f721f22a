"""Kills a working door at random moments, and checks what it leaves on the disk.

Each victim is a fork of this process, in which the models are loaded once. It reports each thing
that it has shown as done; nothing that it reported may then be missing.
"""

import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from rollmark.demo.lecture import COURSE, ENROLLED, enrol_class, student_id
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.records import migrations
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records, integrity_problem
from rollmark.records.lectures import start_lecture
from rollmark.records.marks import append_mark
from rollmark.settings import load_settings
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.signatures import invented_signature
from tests.devices.served import card, open_site
from tests.devices.simulators import Still
from tests.door.classroom import photos
from tests.factories import MONDAY_9AM, add_students, operator

CARD_HOLDERS = [f"s{number}" for number in range(8)]
ENROLLED_PEOPLE = 2
FAILURES = ("lost", "doubled", "half_done", "damaged")


class Site:
    """Each kind of work runs until it is killed, and has a check of what it had reported."""

    def __init__(self, folder):
        self.folder, self.home, self.clock = folder, folder / "door", SimulatedClock(MONDAY_9AM)
        records = open_site(self.home, CARD_HOLDERS, self.clock, door={"liveness": False})
        galleries = Galleries(records)
        enrol_class(galleries, ENROLLED_PEOPLE)
        self._schema = _schema(records)
        records.close()  # no connection may cross a fork
        self.matchers = matchers = galleries.matchers
        self.faces = [Still(photos()[person][0]) for person in range(ENROLLED_PEOPLE)]
        self.samples = (
            [matchers.face.photo_sample(photo) for photo in photos()[0][:ENROLLED]],
            [matchers.signature.sample(invented_signature(0, n)) for n in range(ENROLLED)],
        )
        scripts, migrations.SCRIPTS = migrations.SCRIPTS, migrations.SCRIPTS[:1]
        with closing(self.open(folder / "first schema")) as old:
            add_students(old, ada="Ada Obi")
            with old.writing() as sql:
                sql.execute(
                    """INSERT INTO lectures (id, course, starts_at, ends_at, counts_as)
                    VALUES ('week1', 'CS101', 0, 3600, 'week1')"""
                )
                append_mark(old, "week1", "ada", "late", "pin", "door")
        migrations.SCRIPTS = scripts

    def open(self, home=None):
        return Records(load_settings(home or self.home), self.clock)

    def _lectures(self, course, report):
        """A door that reports each green screen as it is shown, at one lecture after another."""
        doorway = Doorway(self.open(), fps=4, matchers=self.matchers)

        def shown(result):
            doorway.results.append(result)
            report([lecture, result.first_name] if result.marked else None)

        doorway.kiosk.on_result = shown
        while True:
            self.clock.at += 120
            lecture = start_lecture(doorway.kiosk.records, course, minutes=1).id
            doorway.wait(0.75)
            yield doorway

    def cards(self, report):
        for doorway in self._lectures("CS101", report):
            for student in CARD_HOLDERS:
                doorway.kiosk.typed(card(student))
                doorway.result()

    def biometrics(self, report):
        visits = itertools.count(round(self.clock.at))  # a signature that came twice is a replay
        for doorway in self._lectures(COURSE, report):
            for person, face in enumerate(self.faces):
                doorway.attempt(face, invented_signature(person, next(visits)))
                doorway.show(None, 0.25)

    def enrolment(self, report):
        galleries = Galleries(self.open(), self.matchers)
        while True:
            enrol(
                operator(galleries.records),
                galleries,
                student_id(0),
                Consent(["face", "signature"]),
                *self.samples,
            )
            report(galleries.records.value("SELECT max(n) FROM audit"))

    def migration(self, report):
        """By turns, creates a database and upgrades one that holds a mark."""
        for count in itertools.count():
            home = self.folder / "migrated" / str(count)
            if count % 2:  # renamed into place, so that the copying is never what is cut short
                shutil.copytree(self.folder / "first schema", home.with_name(".next")).rename(home)
            self.open(home).close()
            report(count)

    def check(self, work, reports):
        if work != "migration":
            return self._check_door(work, reports)
        found = Counter()
        for home in self.folder.glob("migrated/[0-9]*"):
            with closing(self.open(home)) as records:
                found["damaged"] += _is_damaged(records)
                found["lost"] += int(home.name) % 2 - records.value("SELECT count(*) FROM marks")
                found["half_done"] += _schema(records) != self._schema
        shutil.rmtree(self.folder / "migrated")
        return found

    def _check_door(self, work, reports):
        with closing(self.open()) as records:
            sql = "SELECT lecture, name FROM marks JOIN students s ON s.id = student"
            stored = Counter((lecture, name.split()[0]) for lecture, name in records.rows(sql))
            if work == "enrolment":
                last = records.value("SELECT max(n) FROM audit")
                lost = sum(n > last for n in reports)
            else:
                lost = sum(tuple(shown) not in stored for shown in reports)
            galleries, students = Galleries(records, self.matchers), range(ENROLLED_PEOPLE)
            opened = [
                (galleries.face(s), galleries.signature(s)) for s in map(student_id, students)
            ]
            # An enrolment replaces both templates, and is in the audit trail, or none of it is.
            again = records.value(
                "SELECT count(*) FROM audit WHERE who = 'test' AND action = 'enrolled'"
            )
            whole = records.value("SELECT count(*) FROM erasures") == 2 * again
            return Counter(
                lost=lost,
                doubled=stored.total() - len(stored),
                half_done=not whole or not all(map(all, opened)),
                damaged=_is_damaged(records),
            )

    def is_writing(self):
        for lock in self.folder.glob("**/rollmark.lock"):
            try:
                with FileLock(lock, timeout=0):
                    pass
            except Timeout:
                return True
        return False


def _schema(records):
    return sorted(
        map(tuple, records.rows("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL"))
    )


def _is_damaged(records):
    return bool(integrity_problem(records.connection) or records.rows("PRAGMA foreign_key_check"))


def _kill_one(site, work, rng):
    """Returns what the victim reported, and whether it died in the middle of a write."""
    reading, writing = os.pipe()
    started_s = time.monotonic()
    if not (victim := os.fork()):
        try:
            getattr(site, work)(lambda done: os.write(writing, json.dumps(done).encode() + b"\n"))
        except BaseException:  # noqa: BLE001 - the fork must never return into its parent's code
            traceback.print_exc()
        os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as reports:
        # Anywhere in the next piece of work, which takes about as long as the last one did.
        lines = [reports.readline()]
        for _ in range(rng.randrange(1, 12) if work == "cards" else 0):
            started_s = time.monotonic()
            lines.append(reports.readline())
        # Most of a check-in is spent on the pictures, so half the kills aim just after its result.
        soon = work == "biometrics" and rng.random() < 0.5
        time.sleep(rng.uniform(0, (0.2 if soon else 1) * (time.monotonic() - started_s)))
        os.kill(victim, signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(victim, os.WUNTRACED)[1]), "It died by itself."
        in_write = site.is_writing()
        os.kill(victim, signal.SIGKILL)
        os.waitpid(victim, 0)
        done = [json.loads(line) for line in (*lines, *reports)]
    return [each for each in done if each is not None], in_write


def kill_repeatedly(**kills):
    """Takes a number of kills for each kind of work, and returns the counts for each."""
    command = [sys.executable, "-m", __name__, json.dumps(kills)]  # a process with no threads
    root = Path(__file__).parents[2]
    return json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout)


def _tallies(kills):
    rng, tallies = random.Random(0), {work: Counter(dict.fromkeys(FAILURES, 0)) for work in kills}
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        for work in rng.sample(list(kills), sum(kills.values()), counts=kills.values()):
            site.clock.at += 4 * 3600  # past the last victim's lectures
            reports, in_write = _kill_one(site, work, rng)
            tallies[work].update(kills=1, inside_a_write=in_write, shown_as_done=len(reports))
            tallies[work].update(site.check(work, reports))
    return tallies


if __name__ == "__main__":
    print(json.dumps(_tallies(json.loads(sys.argv[1]))))
