"""Moodle agrees with the register on what a lecture is, and on marks that were taken back."""

import pytest

from rollmark.records.marks import record_attendance
from rollmark.teaching.marks import set_status
from tests.factories import operator
from tests.sync.campus import PAST, add_lecture, synced

pytestmark = pytest.mark.sync


def test_one_lecture_in_two_rooms_is_one_session(door, moodle):
    add_lecture(door, "overflow", room="LT2")
    record_attendance(door, "overflow", "ben", "late", "face")
    synced(door)
    assert len(moodle.sessions) == 1
    assert moodle.marks() == {"ada": "P", "ben": "L", "cem": "A"}


def test_clearing_the_only_mark_leaves_nobody_absent(door, moodle):
    synced(door)
    set_status(operator(door), "week1", "ada", None)
    assert any("no longer count" in note for note in synced(door))
    assert set(moodle.marks().values()) == {"E"}


def test_a_visit_is_sent_as_the_students_own_lab(door, moodle):
    door.clock.at = PAST + 86_400
    add_lecture(door, "a", start=PAST + 7200, group="Lab 1")
    add_lecture(door, "b", start=PAST + 14_400, group="Lab 2")
    record_attendance(door, "a", "ada", "present", "face")
    record_attendance(door, "b", "cem", "present", "face")
    record_attendance(door, "b", "ben", "late", "face")
    synced(door)
    assert [moodle.marks(session) for session in list(moodle.sessions)[1:]] == [
        {"ada": "P", "ben": "L"},
        {"cem": "P"},
    ]
