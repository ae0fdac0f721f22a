"""Whatever happens at three doors, a withdrawal holds and a current enrolment is not lost.

The model knows no template, id or clock: only which events each door could have heard of.
"""

import itertools
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rollmark.appliance.expiry import expire
from rollmark.backup.copies import back_up
from rollmark.backup.restore import restore
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import choose_no_biometrics
from rollmark.records.consents import consented
from rollmark.records.sealing import create_key
from rollmark.records.ways_in import way_in
from rollmark.records.witness import DAY_S
from tests.factories import add_students, operator
from tests.stand_ins import enrol_stand_in, stand_in_face
from tests.sync.campus import add_lecture, synced

pytestmark = pytest.mark.sync

NOW = 4_000_000_000.0  # so that nothing has expired by the database server's clock
ACTIONS = ["enrol", "sync", "sync"] * 3 + ["withdraw", "expire", "back_up", "restore"] * 2 + ["pin"]
TERMS, STEPS = 4, 45
_numbers = itertools.count()


@dataclass(frozen=True)
class Event:
    number: int
    kind: str  # enrol, withdraw, or pin for one that met no consent at its door
    student: str
    knew: frozenset = frozenset()  # the numbers of the events that its door had heard of

    def undone_by(self, events, kinds):
        theirs = (e for e in events if e.student == self.student and e.kind in kinds)
        return [e for e in theirs if e.number not in self.knew]


class Term:
    def __init__(self, doors, random):
        self.doors, self.random = doors, random
        self.students = [f"s{next(_numbers)}" for _ in range(2)]
        self.heard = {door: set() for door in doors}
        self.centre = set()
        self.enrolments = {}  # by the bytes of their templates
        self.backups = {door: [] for door in doors}
        add_students(doors[0], **dict.fromkeys(self.students, "A Student"))
        synced(*doors)
        for door in doors:
            shutil.rmtree(door.settings.home / "backups", ignore_errors=True)
            self.back_up(door)

    def happen(self, door, kind, student):
        knew = frozenset(event.number for event in self.heard[door])
        self.heard[door].add(event := Event(next(_numbers), kind, student, knew))
        return event

    def enrol(self, door, student):
        event = self.happen(door, "enrol", student)
        self.enrolments[template := b"face %d" % event.number] = event
        enrol_stand_in(door, student, template)

    def withdraw(self, door, student):
        self.happen(door, "withdraw", student)
        forget(operator(door), student)

    def pin(self, door, student):
        self.happen(door, "withdraw" if "face" in consented(door, student) else "pin", student)
        choose_no_biometrics(operator(door), student)

    def expire(self, door, _):
        """A few days pass, and then this door's date is right, or months or years out."""
        for each in self.doors:
            each.clock.at += 3 * DAY_S
        door.clock.behind_s = self.random.choice([0, 0, -243, -1500, 400]) * DAY_S
        expire(operator(door))

    def sync(self, door, _=None):
        synced(door)
        self.centre |= self.heard[door]
        self.heard[door] |= self.centre

    def back_up(self, door, _=None):
        self.backups[door].append((back_up(door), set(self.heard[door])))

    def restore(self, door, _):
        """Any of its last backups: over the database, or after that is lost, or the whole card."""
        home, (_, knew) = door.settings.home, self.backups[door][-1]
        file, _ = self.random.choice(self.backups[door][-3:])
        lost = self.random.choice(["nothing", "nothing", "database", "card"])
        door.close()
        if lost != "nothing":
            door.path.write_bytes(b"")
            in_ledger = {e for e in self.heard[door] if e.kind == "withdraw" and lost == "database"}
            self.heard[door] = knew | in_ledger
        if lost == "card":
            (home / "withdrawals.jsonl").unlink(missing_ok=True)
        restore(door.settings, file, who="test")
        shutil.rmtree(home / "replaced", ignore_errors=True)
        if lost != "nothing":  # as the manual says: a backup, so that the next starts from here
            self.back_up(door)
        return lost

    def held(self, door):
        faces = {student: stand_in_face(door, student) for student in self.students}
        return {student: self.enrolments[face] for student, face in faces.items() if face}

    def step(self):
        door, action = self.random.choice(self.doors), self.random.choice(ACTIONS)
        before = self.held(door)
        lost = getattr(self, action)(door, self.random.choice(self.students))
        after = self.held(door)
        for enrolment in after.values():
            assert not enrolment.undone_by(self.heard[door], ["withdraw"]), action
            assert not way_in(door, enrolment.student).has_pin, action
        for student in before.keys() - after.keys() if lost in (None, "nothing") else ():
            assert self.is_contested(before[student], self.heard[door] | self.centre), action

    def is_contested(self, enrolment, events):
        """By a withdrawal or PIN that it had not heard of, or a PIN that met a rival enrolment."""
        theirs = [e for e in events if e.student == enrolment.student]
        unheard = [e for e in theirs if e.kind == "enrol" and e.number not in enrolment.knew]
        rivals = (e for e in unheard if e != enrolment and e.undone_by(theirs, ["pin"]))
        return bool(enrolment.undone_by(theirs, ["withdraw", "pin"])) or any(rivals)

    def finish(self):
        """Returns how many students were sure to be enrolled."""
        for door in (*self.doors, *self.doors):
            self.sync(door)
        enrolled = (e for e in self.centre if e.kind == "enrol")
        sure = {e.student for e in enrolled if not self.is_contested(e, self.centre)}
        for door in self.doors:
            assert self.held(door).keys() == self.held(self.doors[0]).keys() >= sure
            for enrolment in self.held(door).values():
                assert not enrolment.undone_by(self.centre, ["withdraw"])
                assert not way_in(door, enrolment.student).has_pin
        return len(sure)


def test_no_template_outlives_a_withdrawal_and_no_current_enrolment_is_lost(campus, tmp_path):
    create_key(tmp_path / "site.key")
    doors = [campus.door(n, at=NOW, site_key_file=str(tmp_path / "site.key")) for n in "abc"]
    add_students(doors[0], ada="Ada Obi")
    for door in doors:
        door.key  # noqa: B018
    sure = []

    # Each example has new students on one campus, since a database for each would be slow.
    @settings(max_examples=TERMS, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def one_term(random):
        for week in range(8):
            start = doors[0].clock.at + week * 7 * DAY_S
            add_lecture(doors[0], f"lecture {next(_numbers)}", start=start)
        term = Term(doors, random)
        for _ in range(STEPS):
            term.step()
        sure.append(term.finish())

    one_term()
    assert any(sure)
