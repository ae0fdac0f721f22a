from datetime import UTC

import pytest

from rollmark.errors import InputError
from rollmark.importing.questions import Question
from rollmark.importing.rosters import ListedStudent, Roster, preview_roster
from rollmark.importing.timetables import import_timetable, read_timetable
from rollmark.records.courses import Student, list_courses, list_students
from rollmark.records.database import Records
from rollmark.records.lectures import cancel_lecture, end_lecture, list_lectures, start_lecture
from rollmark.records.marks import current_marks, record_attendance
from rollmark.settings import load_settings
from tests.factories import operator
from tests.files.builders import WEEK, calendar, enrol, mondays

ADA, BEN, CY = ("01", "Ada Obi", "ada@example.edu"), ("02", "Ben Wu"), ("03", "Cy Fox")


def test_importing_again_shows_who_joined_and_left_and_keeps_their_marks(records):
    enrol(records, ADA, BEN)
    (lecture,) = mondays(records, 1)
    record_attendance(records, lecture, "02", "present", "face")
    preview = preview_roster(
        operator(records), "CS101", Roster([ListedStudent(*ADA), ListedStudent(*CY)])
    )
    assert [each.id for each in list_students(records, "CS101")] == ["01", "02"]
    assert enrol(records, ADA, CY) == preview
    assert (preview.joined, preview.left) == ([Student(*CY)], [Student(*BEN)])
    assert [each.id for each in list_students(records, "CS101")] == ["01", "03"]
    assert set(current_marks(records, lecture)) == {"02"}
    assert enrol(records, BEN, add=True).summary == "1 joined"


def test_a_list_without_emails_ids_or_groups_takes_none_away(records):
    enrol(records, (*ADA, ("Lab A",)))
    assert enrol(records, ADA[:2]).summary == "1 unchanged"
    assert enrol(records, (ADA[2], *ADA[1:])).summary == "1 unchanged"
    assert list_students(records, "CS101", "Lab A") == [Student(*ADA)]


@pytest.mark.parametrize("name", ["Ada Obi-Smith", "Ada Smith", "A. Obi", "Obi Ada", "Adà Obbi"])
def test_a_student_in_two_courses_is_one_student_whose_name_may_change(records, name):
    enrol(records, ADA)
    enrol(records, ("01", name), course="MA1")
    assert list_students(records, "CS101") == [Student("01", name, ADA[2])]


@pytest.mark.parametrize(
    "other", [("01", "Ben Wu"), ("01", "Chidi Obi"), ("01", "Ada Wu", "wu@example.edu")]
)
def test_someone_else_under_a_known_id_needs_confirming(records, other):
    enrol(records, ADA)
    with pytest.raises(Question, match="01 was Ada Obi"):
        enrol(records, other, course="MA1")
    assert [course.id for course in list_courses(records)] == ["CS101"]
    enrol(records, other, course="MA1", answers={"renamed": "same-people"})
    assert list_students(records, "CS101")[0].name == other[1]


def test_a_list_with_one_bad_entry_changes_nothing(records):
    with pytest.raises(InputError, match="needs an id and a name"):
        enrol(records, ADA, ("02", " "))
    assert list_courses(records) == []


def timetable(records, content, **options):
    if isinstance(content, list):
        content = "\n".join(["Date,Start,End,Group", *content]).encode()
    return import_timetable(operator(records), "CS101", read_timetable(content, UTC), **options)


def live(records):
    return [lecture.id for lecture in list_lectures(records, "CS101") if not lecture.cancelled]


def test_two_doors_agree_on_ids_though_only_one_saw_the_timetable_before_it_moved(
    records, tmp_path
):
    series = "UID:s|DTSTART:20261005T{}0000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=3"
    moved = "UID:s|RECURRENCE-ID:20261012T140000Z|DTSTART:20261023T080000Z|DURATION:PT1H"
    timetable(records, calendar(series.format("09")))
    before = live(records)
    assert timetable(records, calendar(series.format("14"), moved)).summary == "3 moved or renamed"
    other = Records(load_settings(tmp_path / "other"))
    timetable(other, calendar(series.format("14"), moved))
    assert live(other) == live(records) == [before[0], before[2], before[1]]
    other.close()


def test_a_spreadsheet_moves_adds_and_cancels_without_losing_marks(records):
    enrol(records, ADA)
    timetable(records, ["2026-10-05,9,10", "2026-10-12,9,10", "2026-10-19,9,10", "2026-10-26,9,10"])
    held, moving, dropped, staying = live(records)
    record_attendance(records, held, "01", "present", "face")
    second = ["2026-10-14,11,12", "2026-10-26,9,10", "2026-11-02,9,10"]
    changes = timetable(records, second)
    assert [each.id for each in changes.cancelled + changes.kept] == [dropped, held]
    assert live(records) == [held, moving, staying, changes.added[0].id]
    assert set(current_marks(records, held)) == {"01"}
    timetable(records, [*second, "2026-10-19,9,10", "2026-10-12,9,10"])
    assert len(live(records)) == 6
    assert dropped in live(records)


def test_importing_again_undoes_nothing_that_a_lecturer_did(records, clock):
    enrol(records, ADA)
    ended, cancelled = mondays(records, 2)
    clock.at += 600
    end_lecture(records, ended)
    cancel_lecture(records, cancelled)
    clock.at += 3 * WEEK
    start_lecture(records, "CS101")
    before = list_lectures(records, "CS101")
    mondays(records, 2, taken=False)
    assert list_lectures(records, "CS101") == before


def test_a_group_s_timetable_leaves_the_others_alone(records):
    enrol(records, (*ADA, ("Lab A",)))
    timetable(records, ["2026-10-05,9,10,All"])
    changes = timetable(records, ["2026-10-06,9,10,a", "2026-10-06,9,10,Z"])
    assert sorted(each.group for each in list_lectures(records, "CS101")) == ["", "Lab A", "Z"]
    assert changes.cancelled == []
    assert changes.notes == ["The roster has no group Z, so nobody is expected at its lectures."]
    assert timetable(records, ["2026-10-07,9,10,"], add=True).summary == "1 added"
