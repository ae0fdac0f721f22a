"""An import stays within its own term, and repeats skip holidays."""

from datetime import UTC, date, datetime

import pytest

from rollmark.importing.questions import Question
from rollmark.records.days import Days
from rollmark.records.lectures import list_lectures
from rollmark.records.marks import record_attendance
from rollmark.records.terms import Holiday, Term, save_holiday, save_term
from rollmark.reports.actions import show_register
from rollmark.reports.periods import Asked
from rollmark.reports.register import lecture_roster
from tests.factories import operator
from tests.files.builders import calendar, enrol
from tests.files.test_importing import timetable

ADA, BEN, CY, DI = ("01", "Ada Obi"), ("02", "Ben Wu"), ("03", "Cy Fox"), ("04", "Di Ng")
AUTUMN = ["2026-10-05,9,10", "2026-10-12,9,10", "2026-10-19,9,10"]
WINTER = ["2026-10-26,9,10", "2026-11-02,9,10", "2026-11-09,9,10"]


@pytest.fixture(autouse=True)
def terms(records):
    """The second begins on the day after the first ends."""
    save_term(records, Term("Autumn", Days(date(2026, 10, 1), date(2026, 10, 22))))
    save_term(records, Term("Winter", Days(date(2026, 10, 23), date(2026, 12, 18))))


def on(clock, day):
    clock.at = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC).timestamp()


def attend(records, numbers, *students):
    for number in numbers:
        for student in students:
            lecture = list_lectures(records, "CS101")[number].id
            record_attendance(records, lecture, student[0], "present", "face")


def register(records):
    """A letter a lecture for each student: present, absent, not yet or not taken, or a dot."""
    rosters = [lecture_roster(records, each.id) for each in list_lectures(records, "CS101")]
    cells = [{row.student.id: row.status[0] for row in rows} for rows in rosters]
    return {s: "".join(c.get(s, ".") for c in cells) for s in sorted(set().union(*cells))}


@pytest.fixture
def autumn(records):
    enrol(records, ADA, BEN, CY)
    timetable(records, AUTUMN)
    attend(records, [0, 1], BEN, CY)
    attend(records, [0], ADA)


def test_a_repeating_student_is_right_in_both_terms_though_the_list_came_late(
    records, clock, autumn
):
    on(clock, "2026-11-10")
    timetable(records, WINTER)
    assert enrol(records, ADA, DI).line("CS101").endswith("as the list for Winter.")
    attend(records, [3, 4, 5], ADA)
    attend(records, [3], DI)
    assert register(records) == {"01": "panppp", "02": "ppn...", "03": "ppn...", "04": "...paa"}


def test_a_newcomer_owes_no_lecture_at_which_they_could_not_check_in(records, clock, autumn):
    timetable(records, WINTER)
    on(clock, "2026-10-27")
    attend(records, [3], ADA)
    enrol(records, ADA, DI)
    assert register(records) == {"01": "panpnn", "02": "ppn...", "03": "ppn...", "04": "....nn"}


def test_a_change_to_a_class_that_runs_on_holds_from_now(records, clock, autumn):
    timetable(records, WINTER)
    on(clock, "2026-10-27")
    attend(records, [3], ADA, BEN)
    enrol(records, ADA, BEN, DI)
    assert (register(records)["03"], register(records)["04"]) == ("ppna..", "....nn")


def test_next_term_s_list_does_not_shut_this_term_s_class_out_unasked(records, clock, autumn):
    on(clock, "2026-10-13")
    with pytest.raises(Question, match="still has lectures in Autumn"):
        enrol(records, DI)
    on(clock, "2026-10-20")
    before = register(records)
    enrol(records, DI)
    assert register(records) == before


@pytest.mark.parametrize("today", ["2026-10-06", "2026-11-01"])
def test_next_term_s_timetable_moves_and_cancels_nothing_of_the_last(records, clock, today):
    event = "UID:same|DTSTART:2026{}T090000Z|DURATION:PT1H"
    timetable(records, AUTUMN[:2])
    timetable(records, calendar(event.format("1022")), add=True)
    before = list_lectures(records, "CS101")
    on(clock, today)
    assert timetable(records, calendar(event.format("1023"))).summary == "1 added"
    assert list_lectures(records, "CS101")[:3] == before


def test_what_a_file_still_has_of_an_earlier_term_is_left_alone(records, clock, autumn):
    before = list_lectures(records, "CS101")
    on(clock, "2026-11-01")
    changes = timetable(records, ["2026-10-05,9,10", "2026-10-20,9,10", *WINTER])
    assert changes.notes == ["Lectures of earlier terms, which stay as they are: 2."]
    assert (changes.summary, list_lectures(records, "CS101")[:3]) == ("3 added", before)
    revised = timetable(records, [*AUTUMN[:2], "2026-10-20,9,10"])
    assert revised.summary == "1 moved or renamed, 2 unchanged"


@pytest.mark.parametrize(
    ("content", "days"),
    [
        (b"Dates,Days,Start,End\n5 Oct - 19 Oct 2026,Mon,9:00,10:00", [5, 19]),
        (b'Dates,Start,End\n"5, 12, 19 Oct 2026",9:00,10:00', [5, 12, 19]),
        (b"Week commencing,Day,Start,End\n2026-10-12,Mon,9:00,10:00", [12]),
        (
            calendar("UID:s|DTSTART:20261005T090000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=3"),
            [5, 19],
        ),
        (calendar("UID:s|DTSTART:20261012T090000Z|DURATION:PT1H"), [12]),
    ],
    ids=["span", "list", "one week", "series", "event"],
)
def test_a_repeat_skips_a_holiday_and_a_named_day_does_not(records, content, days):
    save_holiday(records, Holiday("Reading week", Days(date(2026, 10, 12), date(2026, 10, 16))))
    added = timetable(records, content).added
    assert [datetime.fromtimestamp(each.starts_at, UTC).day for each in added] == days


def test_the_weekly_command_skips_holidays_and_says_so(records, cli):
    save_holiday(records, Holiday("Reading week", Days(date(2026, 10, 12), date(2026, 10, 16))))
    weekly = "timetable", "weekly", "Mon", "9", "10", "--course", "CS101"
    ran = cli(*weekly, "--from", "2026-10-05", "--until", "2026-10-19")
    assert ran.out.endswith("Holidays that were skipped: 2026-10-12.\nCS101: 2 added.\n")
    assert "1 added" in cli(*weekly, "--from", "2026-10-12", "--until", "2026-10-12").out


def test_each_term_s_report_has_its_own_class(records, clock, autumn):
    def rates(term):
        rows = show_register(operator(records), "CS101", Asked(term)).rows
        return {row.student.id: (row.tally.rate, row.left) for row in rows}

    on(clock, "2026-11-10")
    before = rates("Autumn")
    enrol(records, ADA, DI)
    timetable(records, WINTER)
    attend(records, [3, 4, 5], ADA)
    assert rates("Autumn") == before
    assert rates(None) == {"01": (1, False), "04": (0, False)}
