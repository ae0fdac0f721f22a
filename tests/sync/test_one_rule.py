"""The central views and a door's register are one rule, however tangled the rows."""

import os
import random

import pytest

from rollmark.records.disputes import disputed_marks
from rollmark.records.entries import Entry, save_entries
from rollmark.records.lectures import list_lectures
from rollmark.records.marks import append_mark, clear, correct
from rollmark.reports.register import lecture_view
from tests.sync.campus import NAMES, import_class, synced, whole_register

pytestmark = pytest.mark.sync

SUNDAY_NOON = 1_707_001_200  # in Auckland, where the week turns at 11:00 UTC
GROUPS = ["Lab A", "Lab B", "Tutorial 1", "Tutorial 2", "Red"]
STATUSES = ["present", "present", "late", "excused", "absent"]


def tangle(door, course, random):
    def regroup():
        students = random.sample(list(NAMES), random.choice([3, 4, 4]))
        groups = {
            student: tuple(random.sample(GROUPS, random.randrange(3))) for student in students
        }
        import_class(door, students, course, groups)

    door.clock.at = SUNDAY_NOON
    import_class(door, NAMES, course, {s: tuple(random.sample(GROUPS, 2)) for s in NAMES})
    entries = []
    for number in range(random.randrange(5, 30)):
        start = (
            SUNDAY_NOON + random.choice([0, 11, 24, 48, 10**6]) * 3600 + random.randrange(9) * 900
        )
        entry = Entry(
            *(f"{course}-{random.random()}", course, random.choice(["", "", *GROUPS])),
            *(start, start + random.choice([0, 900, 3600, 3600, 7200])),
            title=random.choice(["", "Lab 1", "lab 2", "Talk"]),
            on_the_spot=random.random() < 0.3,
            cancelled=random.random() < 0.2,
            taken=random.choice([None, None, None, True, False]),
        )
        entries.append(entry)
        if number % 9 == 8:
            door.clock.at += 18 * 3600
            regroup()
    save_entries(door, entries)
    for _ in range(len(entries) * 2):
        where = door, random.choice(entries).id, random.choice(list(NAMES))
        way = random.randrange(8)
        if way < 3:
            append_mark(*where, random.choice(STATUSES[:3]), "face", "door")
        elif way < 5:  # as 0.1.0 or another door made it, without sight of the others
            append_mark(*where, random.choice(STATUSES), "lecturer", "x", revision=way - 2)
        elif way < 7:
            correct(*where, random.choice(STATUSES), who="y")
        else:
            clear(*where, who="z")
    door.clock.at = SUNDAY_NOON + 10**8  # like the server's: only the far-off lectures are to come


def test_the_views_say_what_a_door_says(campus, monkeypatch):
    monkeypatch.setenv("ROLLMARK_SITE__ZONE", "Pacific/Auckland")
    door, seen = campus.door("front"), set()
    for seed in range(int(os.environ.get("TERM_SEEDS", 15))):
        course = f"C{seed}"
        tangle(door, course, random.Random(seed))
        synced(door)
        register, lectures = whole_register(door, course), list_lectures(door, course)
        assert register == campus.whole_register(course), seed
        seen |= {status for status, _ in register.values()}
        sql = """SELECT counts_as, title, extract(epoch FROM ends_at), cancelled, taken
            FROM merged_lectures WHERE course = %s ORDER BY starts_at, counts_as"""
        shown = [(e.id, e.title, e.ends_at, e.cancelled, e.taken) for e in lectures]
        assert campus.rows(sql, [course]) == shown, seed
        disputed = set()
        for lecture in lectures:
            rows = lecture_view(door, lecture.id).rows
            alone = {(lecture.id, row.student.id): row.status for row in rows}
            assert alone == {at: cell[0] for at, cell in register.items() if at[0] == lecture.id}
            disputed |= {(lecture.id, student) for student in disputed_marks(door, lecture.id)}
        sql = "SELECT lecture, student FROM conflicts WHERE course = %s"
        assert set(campus.rows(sql, [course])) == disputed, seed
    assert len(seen) == 8
