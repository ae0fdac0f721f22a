"""Doors that share a central database, and a line to it that can be cut."""

import itertools
import select
import shutil
import socket
import socketserver
import sqlite3
import uuid
from contextlib import closing

from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.sealing import create_key
from rollmark.reports.register import term_register
from rollmark.settings import change_settings
from rollmark.sync.postgresql.administration import add_door, door_role, migrate
from rollmark.sync.run import sync
from tests.factories import operator

PAST = 1_700_000_000.0  # over by any clock, the database server's included
NAMES = {"ada": "Ada Obi", "ben": "Ben Roy", "cem": "Cem Ak", "dee": "Dee Lin"}
_numbers = itertools.count()


def import_class(records, students=("ada", "ben", "cem"), course="CS101", groups=None):
    entries = [ListedStudent(s, NAMES[s], None, (groups or {}).get(s, ())) for s in students]
    import_roster(operator(records), course, Roster(entries))


def add_lecture(records, lecture="week1", course="CS101", start=PAST, group="", **more):
    save_lecture(records, Lecture(lecture, course, group, start, start + 3600, **more))


def register(records, course="CS101"):
    found = term_register(records, course)
    return {
        (lecture.id, row.student.id): status
        for row in found.rows
        for lecture, status in zip(found.lectures, row.statuses, strict=True)
        if status in ("present", "late", "excused", "absent")
    }


def whole_register(records, course="CS101"):
    """Every cell, with the lecture at which it is counted instead."""
    found = term_register(records, course)
    return {
        (column.lecture.id, student): (column.standing(student), elsewhere and elsewhere.id)
        for column in found.columns
        for student in column.owed.union(column.standings)
        for elsewhere in [column.counted_at.get(student)]
    }


def synced(*doors, **options):
    """Syncs each in turn, and returns the notes."""
    outcomes = [outcome for door in doors for outcome in sync(door, **options)]
    assert [outcome.error for outcome in outcomes if outcome.error] == []
    return [note for outcome in outcomes for note in outcome.notes]


def error(door):
    """Syncs a door that has one target, and returns what went wrong."""
    (outcome,) = sync(door)
    return outcome.error


def back_up(records):
    copy = sqlite3.connect(":memory:")
    records.connection.backup(copy)
    return copy


def restore(records, copy, new_id):
    copy.backup(records.connection)
    if new_id:
        records.set_fact("door", uuid.uuid4().hex[:16])


class Line(socketserver.ThreadingTCPServer):
    """Passes bytes to the test's server, and drops the connection at the reply asked for."""

    daemon_threads = True
    replies_left = None

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), None)
        self.server_port = server_port

    def finish_request(self, door, address):
        with socket.create_connection(("127.0.0.1", self.server_port)) as server:
            for end in (door, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            asked = False
            while True:
                source = select.select([door, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                if source is server and asked and self.replies_left is not None:
                    self.replies_left -= 1
                    if self.replies_left < 0:
                        return
                asked = source is door
                (server if asked else door).sendall(data)


class Campus:
    def __init__(self, server, folder, blank_door=None, port=None):
        self.server, self.folder, self.blank_door, self.port = server, folder, blank_door, port
        self.name = f"campus{next(_numbers)}"
        self.doors = []
        self.create()

    def create(self):
        with self.server.connect() as owner:
            owner.execute(f"CREATE DATABASE {self.name}")
        self.central = self.server.connect(self.name)
        migrate(self.central)

    def site_key(self):
        """The file that the owner keeps. Each door gets a copy of its own."""
        file = self.folder / f"{self.name}.key"
        if not file.exists():
            create_key(file)
        return file

    def keyed(self, name, **options):
        """A door that has the site key."""
        door = self.door(name, site_key_file="site.key", **options)
        shutil.copy(self.site_key(), door.settings.home / "site.key")
        return door

    def as_door(self, name):
        """A connection with only that door's rights."""
        return closing(self.server.connect(self.name, door_role(self.central, name)))

    def door(self, name, room="", at=PAST + 60, office=False, **postgresql):
        home = self.folder / self.name / name
        home.mkdir(parents=True)
        (home / "password").write_text(add_door(self.central, name, office=office))
        url = self.server.door_url(self.name, door_role(self.central, name), self.port)
        postgresql = {"url": url, "password_file": "password", **postgresql}
        tables = {"folder": {"enabled": False}, "postgresql": postgresql}
        settings = change_settings(home, {"site": {"room": room, "office": office}, "sync": tables})
        if self.blank_door:
            shutil.copy(self.blank_door, home)
        door = Records(settings, SimulatedClock(at))
        door.set_fact("door", uuid.uuid4().hex[:16])
        self.doors.append(door)
        return door

    def office(self):
        """A connection with only the office's rights."""
        office = self.server.connect(self.name)
        office.execute(f"SET SESSION AUTHORIZATION {self.name}_office")
        return closing(office)

    def rows(self, query, arguments=None):
        return self.central.execute(query, arguments).fetchall()

    def register(self, course="CS101"):
        rows = self.rows(
            """SELECT lecture, student, status FROM attendance
            WHERE course = %s AND status IN ('present', 'late', 'excused', 'absent')""",
            [course],
        )
        assert len(rows) == len({row[:2] for row in rows})
        return {(lecture, student): status for lecture, student, status in rows}

    def whole_register(self, course="CS101"):
        sql = "SELECT lecture, student, status, counted_at FROM attendance WHERE course = %s"
        rows = self.rows(sql, [course])
        assert len(rows) == len({row[:2] for row in rows})
        return {row[:2]: row[2:] for row in rows}

    def drop(self):
        self.central.close()
        with self.server.connect() as owner:
            owner.execute(f"DROP DATABASE {self.name} WITH (FORCE)")

    def close(self):
        for door in self.doors:
            door.close()
        self.drop()
