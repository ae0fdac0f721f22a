"""Leave, and joining and leaving on an earlier day."""

import pytest

from rollmark.appliance.expiry import expire
from rollmark.backup.copies import back_up
from rollmark.backup.restore import restore
from rollmark.records.courses import list_students
from rollmark.records.marks import correct
from rollmark.records.students import GroupMove, change_members
from rollmark.reports.periods import Asked
from rollmark.settings import change_settings
from rollmark.sync.cursors import Cursor, changed_courses, newest
from rollmark.teaching.courses import rename_course
from rollmark.teaching.leave import excuse, show_leave, take_back_leave
from rollmark.teaching.terms import add_term
from tests.department.campus import day

P, A, E, NO = "present", "absent", "excused", "not expected"


@pytest.fixture
def weekly(campus):
    """Four weeks of CS101, to which only Ada came."""
    for on in (0, 7, 14, 21):
        campus.lecture("CS101", on, "ada")
    return campus


def test_one_sick_note_covers_every_course_and_lectures_added_later(weekly, run):
    run(f"student excuse ben --from {day(7)} --until {day(14)} --reason Flu")
    weekly.lecture("MA201", 8, "ada")
    weekly.lecture("MA201", 9, "ben")
    correct(weekly.records, weekly.lecture("MA201", 10, "ada"), "ben", "absent", who="okafor")
    assert weekly.statuses("ben") == [A, E, E, A]
    assert weekly.statuses("ben", "MA201") == [E, P, E]
    assert weekly.statuses("cy") == [A] * 4


def test_leave_for_one_course_can_be_listed_and_taken_back(weekly, run):
    weekly.lecture("MA201", 7, "ada")
    for _ in range(2):
        run(f"student excuse ben --from {day(7)} --until {day(7)} --course ma201 --reason Match")
    assert (weekly.statuses("ben"), weekly.statuses("ben", "MA201")) == ([A] * 4, [E])
    (entry,) = run("student excuses ben")
    assert (entry["course"], entry["reason"]) == ("MA201", "Match")
    assert run("student excuses ben --remove", entry["id"][:8]) == []
    assert weekly.statuses("ben", "MA201") == [A]


def test_leave_excuses_only_what_is_owed(campus):
    change_members(campus.records, "CS101", [], [], [GroupMove("ada", "Lab A", True)], 0)
    campus.lecture("CS101", 0, "ada", group="Lab A")
    campus.lecture("CS101", 1)
    excuse(campus.office, "ben", day(0), day(1), "Flu")
    assert campus.statuses("ben") == [NO, E]


def test_the_reason_is_nowhere_in_the_clear(weekly, home):
    excuse(weekly.office, "ben", day(0), day(1), "Glandular fever")
    assert not any(b"Glandular" in file.read_bytes() for file in home.iterdir() if file.is_file())


def test_leave_follows_a_renamed_course_and_tells_the_exports(weekly):
    records = weekly.records
    seen = Cursor(newest(records, "marks"), newest(records, "sync_edits"), notes={"at": 2e9})
    excuse(weekly.office, "cy", day(0), day(0), "Flu", "CS101")
    assert changed_courses(records, seen, 2e9) == {"CS101"}
    rename_course(weekly.office, "CS101", "CS100")
    assert weekly.statuses("cy", "CS100") == [E, A, A, A]


def test_a_restore_does_not_bring_back_leave_that_was_taken_back(weekly, tmp_path):
    wrong = excuse(weekly.office, "ben", day(0), day(0), "Flu")
    file = back_up(weekly.records, tmp_path / "stick")
    take_back_leave(weekly.office, "ben", wrong.id)
    excuse(weekly.office, "ben", day(7), day(7), "Funeral")
    weekly.records.close()
    restore(weekly.records.settings, file, who="test")
    assert [reason for _, reason in show_leave(weekly.office, "ben")] == ["Funeral"]


def test_leave_is_erased_with_the_attendance_that_it_explains(weekly, home, run):
    weekly.records.settings = change_settings(home, {"privacy": {"attendance_days": 30}})
    excuse(weekly.office, "ben", day(0), day(1), "Flu")
    excuse(weekly.office, "ben", day(14), day(14), "Funeral")
    assert run("report department")[-1]["present"] == 4
    weekly.records.clock.at += 5 * 86_400
    expire(weekly.office, at_once=True)
    assert [reason for _, reason in show_leave(weekly.office, "ben")] == ["Funeral"]
    assert (run("report department")[0]["absent"], run("report not-taken")) == (3, [])


def test_leaving_is_backdated_in_one_course_or_in_all(weekly, run):
    weekly.lecture("MA201", 15, "ada")
    run(f"student leave ben --on {day(14)} --course CS101")
    assert (weekly.statuses("ben"), weekly.statuses("ben", "MA201")) == ([A, A, NO, NO], [A])
    assert run(f"student leave ben --on {day(1)}")[0]["courses"] == ["CS101", "MA201"]
    assert (weekly.statuses("ben"), weekly.statuses("ben", "MA201")) == ([A, NO, NO, NO], None)
    run(f"student leave ben --on {day(8)} --course CS101")  # the first date was too early
    run(f"student leave ada --on {day(8)}")
    assert (weekly.statuses("ben"), weekly.statuses("ada")) == ([A, A, NO, NO], [P] * 4)
    assert [each.id for each in list_students(weekly.records, "CS101")] == ["cy"]


def test_joining_can_be_dated_later_or_earlier_and_undoes_a_leaving(weekly, run):
    for line, statuses in [
        (f"join ben --on {day(14)}", [NO, NO, A, A]),
        (f"join ben --on {day(7)}", [NO, A, A, A]),
        (f"leave ben --on {day(8)}", [NO, A, NO, NO]),
        (f"join ben --on {day(21)}", [NO, A, NO, A]),
        (f"leave ben --on {day(15)}", [NO, A, NO, NO]),
        (f"join ben --on {day(0)}", [A, A, A, A]),
    ]:
        edits = newest(weekly.records, "sync_edits")
        run(f"student {line} --course CS101")
        assert weekly.statuses("ben") == statuses, line
        assert newest(weekly.records, "sync_edits") > edits
    assert [each.id for each in list_students(weekly.records, "CS101")] == ["ada", "ben", "cy"]


def test_a_backdated_joiner_owes_their_group_s_lectures_too(campus, run):
    campus.lecture("MA201", 7, "ada", group="Lab A")
    change_members(campus.records, "MA201", ["cy"], [], [GroupMove("cy", "Lab A", True)])
    run(f"student join cy --on {day(0)} --course MA201")
    assert campus.statuses("cy", "MA201") == [A]


def test_joining_late_this_term_leaves_last_term_as_it_was(weekly, run):
    add_term(weekly.office, "Old", day(0), day(5))
    add_term(weekly.office, "New", day(6), day(60))
    run(f"student join ben --on {day(14)} --course CS101")
    assert weekly.statuses("ben", asked=Asked("all")) == [A, NO, A, A]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("excuse zed --from 2026-10-05 --until 2026-10-06 --reason Flu", "no student zed"),
        ("excuse cy --from 2026-10-06 --until 2026-10-05 --reason Flu", "before the first"),
        ("excuse cy --from 2026-10-05 --until 2062-10-06 --reason Flu", "Check the years"),
        ("excuse cy --from 2026-10-05 --until 2026-10-06 --reason=", "Give a reason"),
        ("excuse cy --from 2026-10-05 --until 2026-10-06 --reason F --course MA201", "never been"),
        ("excuses cy --remove 12345678", "no leave 12345678"),
        ("leave cy --on 2027-01-01", "still to come"),
        ("leave cy --on 2026-10-05 --course MA201", "never been in MA201"),
        ("join cy --on 2026-10-05 --course XX", "no course XX"),
        ("join cy --on 1926-10-05 --course CS101", "Check the year"),
    ],
)
def test_bad_dates_are_refused_and_change_nothing(weekly, refused, line, cause):
    assert cause in refused(f"student {line}")
    assert weekly.statuses("cy") == [A] * 4
