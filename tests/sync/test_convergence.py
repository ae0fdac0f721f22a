"""Whatever three doors and the office do, in whatever order, they end with one register."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rollmark.backup.copies import write_backup
from rollmark.backup.restore import restore as restore_backup
from rollmark.records.courses import get_course, save_course
from rollmark.records.lectures import cancel_lecture, end_lecture, list_lectures, start_lecture
from rollmark.records.marks import append_mark, correct, current_mark, record_attendance
from rollmark.sync.run import sync
from rollmark.sync.status import target_statuses
from tests.sync.campus import (
    NAMES,
    PAST,
    add_lecture,
    back_up,
    import_class,
    register,
    restore,
    synced,
)

pytestmark = pytest.mark.sync

ACTIONS = ["arrive"] * 6 + ["correct", "sync", "sync", "cut", "back_up", "restore"] * 2
ACTIONS += ["office", "replace", "start", "start", "move", "cancel", "end", "roster", "threshold"]
STATUSES = ["present", "late", "excused", "absent"]
TABLES = ["courses", "students", "memberships", "group_members", "lectures"]


class Term:
    """Each method is one thing that happens at a door, its details drawn from `random`."""

    def __init__(self, campus, line, doors, course, random):
        self.campus, self.line, self.course, self.random = campus, line, course, random
        self.safe = set()  # marks that a finished sync has covered, or that the office made
        self.made = set()
        for door in doors:
            import_class(door, course=course, groups={"ada": ("Lab",)})
            add_lecture(door, f"{course} week", course)
            add_lecture(door, f"{course} lab", course, PAST + 86400, "Lab")
        self.images = {}
        for door in doors:
            self.back_up(door)

    def marks(self, door):
        sql = "SELECT m.id FROM marks m JOIN lectures l ON l.id = lecture WHERE course = ?"
        return {row[0] for row in door.rows(sql, [self.course])}

    def lecture(self, door):
        return self.random.choice(list_lectures(door, self.course)).id

    def student(self):
        return self.random.choice(["ada", "ben", "cem"])

    def arrive(self, door):
        status = self.random.choice(STATUSES[:2])
        record_attendance(door, self.lecture(door), self.student(), status, "face")

    def correct(self, door):
        correct(door, self.lecture(door), self.student(), self.random.choice(STATUSES), who="Dr X")

    def replace(self, door):
        if mark := current_mark(door, self.lecture(door), self.student()):
            status = self.random.choice(["void", "late"])
            append_mark(door, mark.lecture, mark.student, status, "face", "door", replaces=mark.id)

    def office(self, door):
        self.sync(door)
        arguments = [self.lecture(door), self.student(), self.random.choice(STATUSES)]
        self.campus.rows("SELECT correct(%s, %s, %s)", arguments)
        self.safe |= self.central_marks()
        self.made |= self.safe

    def start(self, door):
        door.clock.at = PAST + 9000 + self.random.randrange(5) * 1800
        start_lecture(door, self.course)

    def move(self, door):
        add_lecture(door, f"{self.course} week", self.course, PAST + self.random.randrange(9) * 600)

    def cancel(self, door):
        cancel_lecture(door, self.lecture(door), self.random.random() < 0.5)

    def end(self, door):
        end_lecture(door, self.lecture(door))

    def roster(self, door):
        students = self.random.sample(list(NAMES), 3)
        import_class(door, students, self.course, {students[0]: ("Lab",)})

    def threshold(self, door):
        minutes = self.random.randrange(20)
        save_course(door, replace(get_course(door, self.course), late_minutes=minutes))

    def sync(self, door):
        synced(door)
        self.safe |= self.marks(door)

    def cut(self, door):
        self.line.replies_left = self.random.randrange(5, 40)
        list(sync(door))
        self.line.replies_left = None

    def back_up(self, door):
        self.images[door] = back_up(door)
        write_backup(door, door.path.with_name("backup.sqlite"))

    def restore(self, door):
        """From an image of its disk, or as `rollmark restore` does: here, or on a new machine."""
        way = self.random.choice(["image", "here", "new machine"])
        if way == "image":
            restore(door, self.images[door], new_id=False)
            return
        door.close()
        if way == "new machine":
            door.path.unlink()
        restore_backup(door.settings, door.path.with_name("backup.sqlite"), who="test")
        shutil.rmtree(door.path.with_name("replaced"), ignore_errors=True)

    def central_marks(self):
        sql = "SELECT m.id FROM marks m JOIN lectures l ON l.id = lecture WHERE course = %s"
        return {row[0] for row in self.campus.rows(sql, [self.course])}


def test_three_doors_end_with_the_same_register(campus, line):
    doors = [campus.door(name) for name in "abc"]
    courses = iter(range(10_000))

    # Each example is a new course on one campus, since a database for each would be slow.
    @settings(max_examples=10, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def one_term(random):
        term = Term(campus, line, doors, f"C{next(courses)}", random)
        for action in random.choices(ACTIONS, k=50):
            door = random.choice(doors)
            door.clock.at = PAST + random.randrange(-5, 50) * 3000  # no two clocks agree
            getattr(term, action)(door)
            term.made |= term.marks(door)
        held = set().union(*map(term.marks, doors))
        synced(*doors, *doors[:2])
        central = term.central_marks()
        assert held | term.safe <= central <= term.made
        for door in doors:
            door.clock.at = PAST + 10**7
            assert term.marks(door) == central
            assert register(door, term.course) == campus.register(term.course)
            assert target_statuses(door)[0].backlog == 0
            for table in TABLES:
                here, there = (
                    set(map(tuple, d.rows(f"SELECT * FROM {table}"))) for d in (door, doors[0])
                )
                assert here == there

    one_term()
