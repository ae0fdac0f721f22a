from hypothesis import given
from hypothesis import strategies as st

from rollmark.records.lectures import cancel_lecture, note_taken
from rollmark.records.marks import correct, record_attendance
from rollmark.reports.register import Tally, lecture_roster, term_register
from tests.files.builders import WEEK, enrol, mondays

ADA, BEN = ("ada", "Ada Obi"), ("ben", "Ben Wu")


def grid(records):
    return {row.student.id: row.statuses for row in term_register(records, "CS101").rows}


def test_absence_is_only_from_a_lecture_that_ended_was_taken_and_was_not_cancelled(records, clock):
    enrol(records, ADA)
    taken, _, cancelled, running, _ = mondays(records, 5, taken=False)
    for lecture in (taken, cancelled, running):
        note_taken(records, lecture)
    cancel_lecture(records, cancelled)
    clock.at += 3 * WEEK + 60
    assert grid(records) == {"ada": ["absent", "not taken", "cancelled", "not yet", "not yet"]}
    assert term_register(records, "CS101").rows[0].tally == Tally(absent=1)


def test_a_running_lecture_shows_who_is_there_so_far(records, clock):
    enrol(records, ADA)
    (lecture,) = mondays(records, 1)
    clock.at += 60
    enrol(records, ADA, BEN)
    mark = record_attendance(records, lecture, "ada", "present", "face")
    assert [row[1:] for row in lecture_roster(records, lecture)] == [
        ("present", mark),
        ("not yet", None),
    ]


def test_lectures_before_joining_and_after_leaving_count_against_nobody(records, clock):
    enrol(records, ADA)
    mondays(records, 3)
    clock.at += 86400
    enrol(records, BEN)
    clock.at += WEEK
    enrol(records, ADA)
    clock.at += WEEK
    assert grid(records) == {
        "ada": ["absent", "not expected", "absent"],
        "ben": ["not expected", "absent", "not expected"],
    }
    assert [row.student.id for row in term_register(records, "CS101").below] == ["ada"]


def test_changing_lab_does_not_rewrite_the_past_and_a_visitor_s_mark_shows(records, clock):
    enrol(records, (*ADA, None, ("A",)), (*BEN, None, ("B",)))
    _, second = mondays(records, 2, group="A")
    clock.at += 86400
    enrol(records, (*ADA, None, ("B",)), (*BEN, None, ("A",)))
    clock.at += WEEK
    assert grid(records) == {"ada": ["absent", "not expected"], "ben": ["not expected", "absent"]}
    record_attendance(records, second, "ada", "late", "face")
    assert [row.status for row in lecture_roster(records, second)] == ["late", "absent"]


def test_late_counts_for_excused_counts_neither_way_and_80_percent_is_enough(records, clock):
    enrol(records, ADA, BEN)
    lectures = mondays(records, 7)
    statuses = ["present", "present", "present", "late", "excused", "absent", "present"]
    for lecture, status in zip(lectures, statuses, strict=True):
        correct(records, lecture, "ada", status, who="test")
    cancel_lecture(records, lectures[-1])
    clock.at += 7 * WEEK
    register = term_register(records, "CS101")
    assert [(row.tally.rate, row.below) for row in register.rows] == [(0.8, False), (0, True)]
    assert register.totals[3:] == [Tally(0, 1, 0, 1), Tally(0, 0, 1, 1), Tally(absent=2), Tally()]


def test_the_register_and_each_roster_agree_on_the_mark_in_force(records, clock):
    enrol(records, ADA, BEN)
    lectures = mondays(records, 3)
    clock.at += WEEK + 60

    @given(
        st.sampled_from(lectures),
        st.sampled_from(["ada", "ben"]),
        st.sampled_from(["present", "late", "excused", "absent"]),
    )
    def check(lecture, student, status):
        correct(records, lecture, student, status, who="test")
        assert grid(records)[student][lectures.index(lecture)] == status
        for index, each in enumerate(lectures):
            column = [statuses[index] for statuses in grid(records).values()]
            assert [row.status for row in lecture_roster(records, each)] == column

    check()
