"""The stored grids never change an answer: the report is always that of the registers."""

import random
import uuid
from collections import defaultdict
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.appliance.upkeep import Upkeep
from rollmark.backup.copies import back_up
from rollmark.backup.restore import restore
from rollmark.errors import InputError
from rollmark.records import lectures, marks
from rollmark.records.conflicts import move_student
from rollmark.records.courses import list_courses
from rollmark.records.grids import (
    StoredGrid,
    claim_grids,
    count_unseen_marks,
    store_grids,
    stored_grids,
)
from rollmark.records.retention import erase_attendance
from rollmark.records.students import GroupMove, all_students, change_members, groups_by_student
from rollmark.records.times import local
from rollmark.reports import grids
from rollmark.reports.actions import show_register
from rollmark.reports.department_actions import show_department
from rollmark.reports.periods import Asked
from rollmark.reports.register import is_below, rounded, tally
from rollmark.teaching import leave, members
from rollmark.teaching.courses import rename_course
from tests.department.campus import DAY_S, day
from tests.factories import MONDAY_9AM, add_students


def from_the_registers(campus, asked):
    """Each student's tally, last lecture, run and crossing, by walking through their lectures."""
    theirs = defaultdict(list)
    for course in list_courses(campus.records):
        register = show_register(campus.office, course.id, asked)
        for row in register.rows:
            for lecture, status in zip(register.lectures, row.statuses, strict=True):
                if status in ("present", "late", "excused", "absent"):
                    theirs[row.student.id].append((lecture.starts_at, status != "absent", status))
    found = {}
    for student, cells in theirs.items():
        last_seen, run, long_at, low_at, so_far = None, 0, None, None, []
        for at, _, status in sorted(cells):
            so_far.append(status)
            if status in marks.ATTENDED:
                last_seen, run, long_at = at, 0, None
            elif status == "absent" and (run := run + 1) == 3:
                long_at = at
            counts = tally(so_far)
            low_at = (low_at or at) if counts.absent > 1 and rounded(counts.rate) < 0.8 else None
        crossed_at = max(long_at or 0, low_at or 0)
        crossed_on = local(campus.records, crossed_at).date() if crossed_at else None
        found[student] = tally(so_far), last_seen, run, crossed_on
    return found


def change_something(campus, rng):
    records, office = campus.records, campus.office
    course = rng.choice(list_courses(records)).id
    student, on = rng.choice(all_students(records)).id, rng.randrange(14)
    entries = [id_ for (id_,) in records.rows("SELECT id FROM lectures ORDER BY rowid")]
    lecture, group = rng.choice(entries), rng.choice(["Lab A", "Lab B"])
    status = rng.choice(["present", "late", "excused", "absent"])
    joins = group not in groups_by_student(records, course).get(student, ())

    def check_in():  # as from another door, so there may be several, and a repaired one
        earlier = marks.history(records, lectures.get_lecture(records, lecture).id, student)
        replaces = earlier[0].id if earlier and rng.random() < 0.5 else None
        to, how = rng.choice([lecture, *entries[:2]]), rng.choice(["present", "late", "void"])
        marks.append_mark(records, to, student, how, "face", "door", replaces=replaces)

    def second_room():
        at, id_ = lectures.get_lecture(records, lecture), f"second {len(entries)}"
        entry = lectures.Lecture(id_, at.course, at.group, at.starts_at + 60, at.ends_at)
        lectures.save_lecture(records, entry)

    def time_passes():
        records.clock.at += rng.choice([-1, 1, 2]) * DAY_S

    def take_back():
        for each, _ in leave.show_leave(office, student):
            leave.take_back_leave(office, student, each.id)

    def renumber():
        name = next(each.name for each in all_students(records) if each.id == student)
        move_student(records, uuid.uuid4().hex, student, f"{student}'", name)

    rng.choice(
        [
            *[check_in] * 4,
            lambda: erase_attendance(records, MONDAY_9AM + rng.randrange(3) * DAY_S),
            *(second_room, time_passes, time_passes, take_back, renumber),
            lambda: campus.lecture(
                course, on, student, rng.choice([9, 11]), rng.choice(["", group])
            ),
            lambda: marks.correct(records, lecture, student, status, who="okafor"),
            lambda: marks.correct(records, lecture, student, status, who="okafor"),
            lambda: marks.clear(records, lecture, student, who="okafor"),
            lambda: lectures.cancel_lecture(records, lecture, rng.random() < 0.5),
            lambda: lectures.note_taken(records, lecture, rng.choice([True, False, None])),
            lambda: change_members(records, course, [], [], [GroupMove(student, group, joins)]),
            lambda: leave.excuse(office, student, day(on), day(on + 2), "Flu"),
            lambda: members.join_course(office, student, course, day(on)),
            lambda: members.leave_courses(office, student, course, day(on)),
            lambda: rename_course(office, course, f"{course}x"),
        ]
    )()


@pytest.mark.parametrize("seed", range(6))
def test_after_any_change_the_report_is_that_of_the_registers(campus, seed, monkeypatch):
    monkeypatch.setattr("rollmark.records.grids.FEW_CORRECTED", 1 + seed % 3)
    rng = random.Random(seed)
    campus.records.clock.at = MONDAY_9AM + 8 * DAY_S
    for on in range(14):
        came = " ".join(rng.sample(["ada", "ben", "cy"], rng.choice([1, 2, 3])))
        campus.lecture(rng.choice(["CS101", "MA201"]), on, came)
    for _ in range(70):
        with suppress(InputError):
            change_something(campus, rng)
        asked = rng.choice([Asked(), Asked(None, day(3), day(9))])
        wanted = from_the_registers(campus, asked)
        rows = [row for row in show_department(campus.office, asked).rows if any(row.tally)]
        assert {row.student.id for row in rows} == wanted.keys()
        for row in rows:
            *figures, crossed_on = wanted[row.student.id]
            assert [row.tally, row.last_seen, row.missed_in_a_row] == figures
            assert row.crossed_on == (None if row.left else crossed_on)


@pytest.fixture
def worked_out(monkeypatch):
    """The courses whose grids have been."""
    courses, work = [], grids._grid
    monkeypatch.setattr(grids, "_grid", lambda *given: courses.append(given[-1]) or work(*given))
    return courses


def test_only_a_course_that_has_changed_is_worked_out_again(campus, worked_out):
    lecture = campus.lecture("MA201", 0, "ada")
    for _ in range(2):
        show_department(campus.office)
    marks.record_attendance(campus.records, lecture, "ben", "late", "pin")
    show_department(campus.office, course="CS101")
    show_department(campus.office)
    assert worked_out == ["CS101", "MA201", "MA201"]


@pytest.mark.parametrize("change", ["mark", "mark and claim", "lecture"])
def test_a_grid_is_not_kept_if_its_course_changed_while_it_was_made(campus, change):
    records, lecture = campus.records, campus.lecture("CS101", 0)
    claim = claim_grids(records, ["CS101", "MA201"])
    if change == "lecture":
        lectures.cancel_lecture(records, lecture)
    else:
        marks.record_attendance(records, lecture, "ada", "present", "pin")
    if change == "mark and claim":
        claim_grids(records, [])
    grid = StoredGrid("an edition", 0, 1e10, "[]", b"", b"", b"", "[]")
    store_grids(records, claim, {"CS101": grid, "MA201": grid})
    assert stored_grids(records, "an edition", ["CS101", "MA201"]) == {"MA201": grid}


def test_leave_that_expires_leaves_the_report(campus):
    campus.lecture("CS101", 0)
    leave.excuse(campus.office, "ada", day(0), day(0), "Flu")
    assert show_department(campus.office).overall.excused == 1
    assert erase_attendance(campus.records, MONDAY_9AM + 2 * DAY_S) == 0
    assert show_department(campus.office).overall.excused == 0


def test_a_restore_brings_its_own_report(campus):
    records, lecture = campus.records, campus.lecture("CS101", 0, "ada")
    show_department(campus.office)
    file = back_up(records, records.settings.home / "monday.db")
    marks.record_attendance(records, lecture, "ben", "present", "pin")
    leave.excuse(campus.office, "cy", day(0), day(0), "Flu")
    lectures.cancel_lecture(records, lecture)  # an edit, which the restore undoes
    assert not any(show_department(campus.office).overall)
    records.close()
    restore(records.settings, file, who="technician")
    assert show_department(campus.office).overall == (2, 0, 1, 0)


def test_a_database_that_cannot_be_written_still_gives_the_report(campus):
    campus.lecture("CS101", 0, "ada")
    campus.records.connection.execute("PRAGMA query_only = ON")
    assert [row.tally.rate for row in show_department(campus.office).rows] == [0, 0, 1]


def test_upkeep_leaves_a_page_only_a_few_courses(campus, worked_out):
    for number in range(2 * grids.LEFT_TO_THE_PAGE):
        add_students(campus.records, f"C{number}", ada="Ada Obi")
    upkeep = Upkeep(campus.records)
    for now_s in range(4):
        upkeep.step(now_s)
    worked_out.clear()
    show_department(campus.office)
    assert len(worked_out) == 2


def test_upkeep_does_not_read_the_same_marks_for_ever(campus, monkeypatch):
    monkeypatch.setattr(grids, "_MOST_UNSEEN_MARKS", 2)
    lecture = campus.lecture("CS101", 0)
    show_department(campus.office)
    for student in ("ada", "ben", "cy"):
        marks.record_attendance(campus.records, lecture, student, "present", "pin")
    grids.catch_up(campus.records)
    assert count_unseen_marks(campus.records) == 0
    assert show_department(campus.office).overall.present == 3


@given(st.integers(0, 2000), st.integers(0, 2000), st.integers(0, 10_000))
def test_a_rate_is_below_a_share_only_if_it_is_shown_so(came, missed, required):
    share = came / max(came + missed, 1)
    for limit in (required / 10_000, rounded(share), rounded(share) + 0.001):
        assert is_below(share, limit) == (rounded(share) < limit - 1e-9)
