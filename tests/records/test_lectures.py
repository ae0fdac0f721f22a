"""What a lecture is, who owes it, and taking marks back, as a lecturer's actions meet them."""

import csv
import io
import json
from datetime import date, time

import openpyxl
import pytest

from rollmark.errors import InputError
from rollmark.kiosk.roll import current_roll, note_watched
from rollmark.records import rooms
from rollmark.records.lectures import get_lecture, list_lectures
from rollmark.records.marks import record_attendance
from rollmark.reports.long_form import csv_bytes
from rollmark.reports.register import rounded, term_register
from rollmark.settings import change_settings
from rollmark.teaching import courses, lectures
from rollmark.teaching.marks import mark_history, set_status
from tests.factories import MONDAY_9AM, operator
from tests.sync.campus import PAST, add_lecture, import_class

MINUTE, HOUR, DAY = 60, 3600, 86_400
LABS = {"ada": ("Lab A",), "ben": ("Lab B",), "cem": ("Lab B",)}


@pytest.fixture(autouse=True)
def site(records, home):
    records.settings = change_settings(home, {"site": {"room": "LT1", "zone": "UTC"}})
    import_class(records, groups=LABS)


@pytest.fixture
def me(records):
    return operator(records)


def start(me, group=""):
    return lectures.start(me, "CS101", minutes=60, group=group, title="")


def come(records, *students):
    for student in students:
        lecture = current_roll(records).lecture_of[student]
        assert record_attendance(records, lecture.id, student, "present", "face")


def statuses(records, course="CS101"):
    records.clock.at = MONDAY_9AM + 30 * DAY
    return {row.student.id: row.statuses for row in term_register(records, course).rows}


def test_starting_early_opens_the_timetables_lecture(records, me, clock):
    add_lecture(records, start=MONDAY_9AM + 20 * MINUTE, room="LT1")
    assert start(me).id == "week1"
    come(records, "ada")
    clock.at += 25 * MINUTE
    come(records, "ben")
    assert statuses(records) == {"ada": ["present"], "ben": ["present"], "cem": ["absent"]}


def test_a_timetable_imported_afterwards_joins_the_started_lecture(records, me):
    start(me)
    come(records, "ada")
    add_lecture(records, start=MONDAY_9AM + 10 * MINUTE, title="Trees")
    assert [each.title for each in list_lectures(records, "CS101")] == ["Trees"]
    assert statuses(records)["ada"] == ["present"]


def test_after_start_cancel_and_start_every_mark_counts(records, me, clock):
    first = start(me)
    come(records, "ada")
    lectures.cancel(me, first.id, True)
    clock.at += MINUTE
    start(me)
    come(records, "ben")
    assert statuses(records) == {"ada": ["present"], "ben": ["present"], "cem": ["absent"]}


def test_back_to_back_lectures_stay_two(records):
    add_lecture(records, "first")
    add_lecture(records, "second", start=PAST + HOUR)
    assert len(list_lectures(records, "CS101")) == 2


def test_an_exam_in_three_rooms_is_one_lecture(records, cli):
    for room, student in (("LT1", "ada"), ("LT2", "ben"), ("LT3", "cem")):
        add_lecture(records, room, room=room)
        record_attendance(records, room, student, "present", "face")
    assert set(map(tuple, statuses(records).values())) == {("present",)}
    (line,) = cli("timetable", "list", "--course", "CS101", "--json").out.splitlines()
    assert json.loads(line)["room"] == "LT1, LT2, LT3"


@pytest.mark.parametrize(
    ("cell", "opens"),
    [
        ("LT1, LT2", True),
        ("LT 1 & 2", True),
        ("Exam (Main Building, LT-2); Hall 4", True),
        ("Rooms LT1 and LT2 - bring a calculator", True),
        ("", True),
        ("LT20", False),
        ("LT2A", False),
        ("LT1, Hall 2", False),
    ],
)
def test_a_door_opens_for_any_cell_that_names_its_room(cell, opens):
    assert rooms.opens("LT2", cell) == opens


def test_a_door_that_matches_no_lecture_is_warned_of(records, me):
    add_lecture(records, start=MONDAY_9AM + DAY, room="Hall 4")
    assert "Hall 4" in lectures.room_warning(me, ["CS101"])
    add_lecture(records, "week2", start=MONDAY_9AM + 8 * DAY, room="LT1 / LT2")
    assert not lectures.room_warning(me, ["CS101"])


@pytest.mark.parametrize("room", ["LT1", ""])
def test_when_nobody_comes_nobody_is_absent_until_the_lecturer_says_so(records, me, room):
    add_lecture(records, start=MONDAY_9AM, room=room)
    note_watched(records, current_roll(records))
    assert statuses(records)["ada"] == ["not taken"]
    assert get_lecture(records, "week1").is_in_question(records.now())
    lectures.say_taken(me, "week1", True)
    assert statuses(records)["ada"] == ["absent"]
    assert not get_lecture(records, "week1").is_in_question(records.now())


def test_a_lecture_moved_after_its_start_is_no_longer_in_question(records, me):
    add_lecture(records, start=MONDAY_9AM, room="LT1")
    note_watched(records, current_roll(records))
    lectures.edit(me, "week1", day=date(2026, 10, 7), starts=time(14), ends=time(15))
    assert statuses(records)["ada"] == ["not taken"]
    assert not get_lecture(records, "week1").is_in_question(records.now())


def labs(records, week=0):
    monday = MONDAY_9AM + week * 7 * DAY
    add_lecture(records, f"a{week}", start=monday, group="Lab A")
    add_lecture(records, f"b{week}", start=monday + 2 * DAY, group="Lab B")
    record_attendance(records, f"b{week}", "cem", "present", "face")


def test_a_visit_to_another_group_stands_in_for_that_weeks_own_lab_only(records):
    labs(records)
    labs(records, week=1)
    come(records, "ada", "ben")
    assert statuses(records)["ben"] == ["present", "counted elsewhere", "not expected", "absent"]
    assert term_register(records, "CS101").columns[0].stands_in_for["ben"].id == "b0"


def test_coming_to_both_groups_counts_once(records):
    labs(records)
    come(records, "ben")
    record_attendance(records, "b0", "ben", "present", "face")
    assert statuses(records)["ben"] == ["counted elsewhere", "present"]


def test_clearing_a_stray_mark_takes_everyones_absence_back(records, me, cli):
    add_lecture(records)
    where = "--course", "CS101", "--lecture", "2023-11-14"
    cli("mark", "set", "ada", "present", *where)
    assert statuses(records)["ben"] == ["absent"]
    assert "now has no mark" in cli("mark", "clear", "ada", *where).out
    assert set(map(tuple, statuses(records).values())) == {("not taken",)}
    assert "had no mark" in cli("mark", "clear", "ada", *where).out
    assert [mark.status for mark in mark_history(me, "week1", "ada")] == ["present", "void"]


def test_a_student_whose_mark_was_cleared_can_check_in_again(records, me):
    lecture = start(me)
    come(records, "ada")
    set_status(me, lecture.id, "ada", None)
    come(records, "ada")
    assert statuses(records)["ada"] == ["present"]


def test_attendance_not_taken_keeps_the_marks_and_drops_the_absences(records, cli):
    add_lecture(records)
    record_attendance(records, "week1", "ada", "present", "face")
    said = cli("lecture", "not-taken", "--course", "CS101", "--lecture", "2023-11-14", "--json")
    assert json.loads(said.out) == {"lecture": "week1", "taken": False}
    assert statuses(records) == {"ada": ["present"], "ben": ["not taken"], "cem": ["not taken"]}


def test_every_report_counts_a_lone_absence_and_no_cancelled_mark(records, me, cli, tmp_path):
    add_lecture(records)
    add_lecture(records, "week2", start=PAST + 7 * DAY)
    set_status(me, "week1", "ada", "absent")
    set_status(me, "week2", "ada", "present")
    lectures.cancel(me, "week2", True)
    assert statuses(records)["ada"] == ["absent", "cancelled"]
    assert statuses(records)["ben"] == ["not taken", "cancelled"]
    for report in ("students", "lectures"):
        lines = cli("report", report, "--course", "CS101", "--json").out.splitlines()
        rows = [json.loads(line) for line in lines]
        assert (sum(r["absent"] for r in rows), sum(r["present"] for r in rows)) == (1, 0)
    rows = csv.DictReader(io.StringIO(csv_bytes(records, "CS101").decode("utf-8-sig")))
    assert [r["status"] for r in rows if r["student_id"] == "ada"] == ["absent", "cancelled"]
    cli("export", "--course", "CS101", tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    (words,) = (row for row in book["Register"].values if row[0] == "ada")
    (digits,) = (row for row in book["1-0 register"].values if row[0] == "ada")
    assert "Absent" in words and "Present" not in words
    assert digits[2:] == (0, 0, 1, 0)  # the one lecture, then attended, counted and the rate


@pytest.mark.parametrize(("share", "shown"), [(1 / 16, 0.063), (13 / 16, 0.813), (2 / 3, 0.667)])
def test_a_half_rounds_up_as_in_a_spreadsheet(share, shown):
    assert rounded(share) == shown


def test_a_course_is_found_in_any_case_and_keeps_all_when_renamed(records, me, cli):
    add_lecture(records)
    import_class(records, ["ada", "ben", "cem", "dee"], course="cs101", groups=LABS)
    cli("mark", "set", "dee", "late", "--course", "cs101", "--lecture", "2023-11-14")
    before = statuses(records)
    assert before["dee"] == ["late"]  # though the lecture was over when they were imported
    renamed = cli("course", "rename", "ALG1", "--course", "cs101", "--json")
    assert json.loads(renamed.out)["id"] == "ALG1"
    assert statuses(records, "ALG1") == before
    assert [json.loads(n)["id"] for n in cli("course", "list", "--json").out.splitlines()] == [
        "ALG1"
    ]


def test_a_course_takes_no_other_courses_code(records, me):
    import_class(records, course="MA201")
    with pytest.raises(InputError, match="already a course MA201"):
        courses.rename_course(me, "CS101", "ma201")


def test_only_a_course_with_no_marks_is_deleted(records, me, cli):
    import_class(records, course="CS11")
    add_lecture(records)
    record_attendance(records, "week1", "ada", "present", "face")
    assert "has marks" in cli("course", "delete", "--course", "CS101").err
    assert cli("course", "delete", "--course", "cs11").out == "Deleted CS11.\n"
    assert len(cli("course", "list", "--json").out.splitlines()) == 1


def test_a_removed_student_keeps_their_history_and_owes_nothing_more(records, me, cli):
    add_lecture(records)
    add_lecture(records, "next", start=MONDAY_9AM + DAY)
    record_attendance(records, "week1", "ben", "present", "face")
    assert cli("roster", "remove", "cem", "--course", "CS101", "--json").out == '{"id": "cem"}\n'
    courses.remove_student(me, "CS101", "ben")
    with pytest.raises(InputError, match="already left"):
        courses.remove_student(me, "CS101", "ben")
    record_attendance(records, "next", "ada", "present", "face")
    assert statuses(records)["ben"] == ["present", "not expected"]
