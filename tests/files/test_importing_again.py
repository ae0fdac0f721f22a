"""What importing again never touches, and what its previews say."""

import pytest

from rollmark.importing.timetables import differences
from rollmark.records.lectures import (
    cancel_lecture,
    change_lecture,
    list_lectures,
    open_lectures,
    start_lecture,
)
from rollmark.records.marks import correct, current_marks, record_attendance
from rollmark.reports.register import term_register
from rollmark.settings import change_settings
from tests.factories import MONDAY_9AM, operator
from tests.files.builders import WEEK, calendar, enrol
from tests.files.test_importing import ADA, BEN, live, timetable

EVENT = "UID:e|DTSTART:2026{}T090000Z|DURATION:PT1H"


def rows(*lines):
    return "\n".join(["Date,Start,End,Title,Room", *lines]).encode()


@pytest.fixture(autouse=True)
def students(records):
    enrol(records, (*ADA, ("Lab A",)), BEN)


def test_an_exam_in_three_rows_or_three_files_is_one_lecture_in_all_its_rooms(records, clock):
    timetable(records, rows("2026-10-05,9,12,Exam,LT1", "2026-10-05,9,12,Exam,LT2"))
    timetable(records, rows("2026-10-05,9,12,Exam,LT3"), add=True)
    (exam,) = list_lectures(records, "CS101")
    record_attendance(records, exam.id, "01", "present", "face")
    clock.at += WEEK
    assert exam.room == "LT1, LT2, LT3"
    assert term_register(records, "CS101").rows[0].statuses == ["present"]


@pytest.mark.parametrize(
    "content",
    [
        rows('2026-10-05,9,10,,"LT1, LT2"'),
        calendar(
            EVENT.format("1005")
            + r"|LOCATION:Main Building\, rooms LT1 and LT2 (use the east door)"
        ),
    ],
    ids=["cell", "location"],
)
@pytest.mark.parametrize(("room", "opens"), [("LT2", True), ("LT3", False)])
def test_a_door_opens_in_each_listed_room_and_any_other_is_warned(
    records, home, content, room, opens
):
    records.settings = change_settings(home, {"site": {"room": room}})
    notes = timetable(records, content).notes
    assert bool(open_lectures(records, MONDAY_9AM)) == opens
    assert any("matches no lecture's room" in note for note in notes) != opens


def test_a_file_imported_after_the_button_makes_no_second_lecture(records, clock):
    clock.at -= 20 * 60
    start_lecture(records, "CS101")
    timetable(records, rows("2026-10-05,9,10,,"))
    assert len(live(records)) == 1


@pytest.mark.parametrize("add", [False, True])
@pytest.mark.parametrize(
    ("first", "revised"),
    [
        (calendar(EVENT.format("1005")), calendar(EVENT.format("1008"))),
        (rows("2026-10-05,9,10,Logic,"), rows("2026-10-08,9,10,Logic,")),
    ],
    ids=["calendar", "sheet"],
)
def test_a_lecture_that_was_held_stays_where_it_was(records, clock, first, revised, add):
    timetable(records, first)
    (held,) = live(records)
    record_attendance(records, held, "01", "present", "face")
    clock.at += 86400
    timetable(records, revised, add=add)
    was, new = list_lectures(records, "CS101")
    assert (was.id, was.starts_at, was.cancelled) == (held, MONDAY_9AM, False)
    assert (set(current_marks(records, held)), current_marks(records, new.id)) == ({"01"}, {})


def test_next_year_s_file_cancels_nothing_of_last_year_s_on_a_site_with_no_terms(records, clock):
    timetable(records, ["2026-10-05,9,10", "2026-10-12,9,10"])
    clock.at += 50 * WEEK
    assert timetable(records, ["2027-10-04,9,10"]).summary == "1 added"
    assert len(live(records)) == 3


def test_a_lecture_with_only_absences_is_kept(records):
    timetable(records, ["2026-10-05,9,10", "2026-10-12,9,10", "2026-10-19,9,10"])
    correct(records, live(records)[1], "01", "absent", who="grace")
    changes = timetable(records, ["2026-10-05,9,10", "2026-10-19,9,10"])
    assert changes.summary == "1 kept because they were held, 2 unchanged"


def test_one_cancelled_by_hand_stays_so_though_a_file_drops_it_and_lists_it_again(records):
    weeks = ["2026-10-05,9,10", "2026-10-12,9,10", "2026-10-19,9,10"]
    timetable(records, weeks)
    cancel_lecture(records, live(records)[1])
    timetable(records, weeks[::2])
    assert "as a person cancelled them: 1" in timetable(records, weeks).notes[0]
    assert len(live(records)) == 2


def test_a_person_s_move_and_title_stand_until_the_file_itself_changes_them(records):
    timetable(records, rows("2026-10-12,9,10,Logic,LT1"))
    moved = (MONDAY_9AM + WEEK + 86400, MONDAY_9AM + WEEK + 90000)
    change_lecture(records, live(records)[0], times=moved, title="Proofs")
    timetable(records, rows("2026-10-12,9,10,Logic,LT2"))
    (lecture,) = list_lectures(records, "CS101")
    assert (lecture.starts_at, lecture.title, lecture.room) == (moved[0], "Proofs", "LT2")


def test_the_weekly_command_keeps_titles_and_adds_its_room(records, cli):
    timetable(records, rows("2026-10-12,9,10,Logic,LT1"))
    days = "--from", "2026-10-12", "--until", "2026-10-19", "--course", "cs101"
    ran = cli("timetable", "weekly", "Mon", "9", "10", *days, "--title", "Lecture", "--room", "LT2")
    assert "(room LT1 → LT1, LT2)" in ran.out
    assert [each.title for each in list_lectures(records, "CS101")] == ["Logic", "Lecture"]


def test_previews_say_what_changed(records, cli, tmp_path):
    timetable(records, rows("2026-10-12,9,10,Logic,LT1"))
    (pair,) = timetable(records, rows("2026-10-12,9,11,Logic,LT2")).moved
    assert differences(operator(records), *pair) == "end 10:00 → 11:00; room LT1 → LT2"
    (file := tmp_path / "class.csv").write_text("ID,Name,Group\n01,Ada Obi,Lab B\n02,Ben Woo,")
    shown = cli("roster", "import", file, "--course", "cs101", "--dry-run").out
    assert "01 Ada Obi (Lab A → Lab B)" in shown
    assert "02 Ben Woo (Ben Wu → Ben Woo)" in shown
    assert shown.splitlines()[-1].startswith("CS101: ")
