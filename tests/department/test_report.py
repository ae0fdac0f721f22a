"""Who has stopped coming."""

from datetime import datetime

import openpyxl
import pytest

import rollmark
from rollmark.records.courses import Student
from rollmark.records.marks import correct, record_attendance
from rollmark.records.students import save_students
from rollmark.teaching.leave import excuse
from rollmark.teaching.watching import note_crossings
from tests.department.campus import day


@pytest.fixture
def term(campus):
    """Ada always comes. Ben stopped after day 1, and Cy comes now and then."""
    for on, came in enumerate(["ada ben", "ada ben cy", "ada", "ada", "ada cy"]):
        campus.lecture("CS101", on, came)
    campus.lecture("MA201", 1, "ada ben", hour=14)
    campus.lecture("MA201", 3, "ada", hour=14)
    return campus


def figures(lines):
    return [(e["id"], e["rate"], e["missed_in_a_row"], e["last_seen"]) for e in lines]


def test_whoever_has_stopped_comes_first_and_then_the_lowest_rate(term, run):
    assert figures(run("report department")) == [
        ("ben", 3 / 7, 4, "2026-10-06T14:00:00Z"),
        ("cy", 2 / 5, 0, "2026-10-09T09:00:00Z"),
        ("ada", 1, 0, "2026-10-09T09:00:00Z"),
    ]


def test_what_does_not_count_neither_adds_to_a_run_nor_breaks_it(term, run):
    excuse(term.office, "ben", day(3), day(3), "Flu")
    term.lecture("MA201", 5)
    term.lecture("MA201", 40)
    (ben,) = (line for line in run("report department") if line["id"] == "ben")
    assert (ben["missed_in_a_row"], ben["excused"], ben["rate"]) == (2, 2, 3 / 5)


def test_a_site_with_no_lectures_lists_its_students_with_no_figures(campus, run):
    assert figures(run("report department")) == [(s, None, 0, None) for s in ("ada", "ben", "cy")]


def test_an_empty_site_has_an_empty_report(records, run, cli, tmp_path):
    assert run("report department") == run("report not-taken") == []
    assert cli("report", "department", "--export", tmp_path / "a.xlsx").code == 0


def test_one_who_has_left_comes_last_and_is_over_no_threshold(term, run):
    run(f"student leave ben --on {day(20)}")
    last = run("report department")[-1]
    assert (last["id"], last["left"], last["over"]) == ("ben", True, [])
    assert run(f"report department --until {day(10)}")[0]["over"] == ["rate", "missed_in_a_row"]


def test_dates_courses_and_tags_filter_it(term, run, refused):
    run("student tag ben visa programme=Physics")
    run("student tag cy visa=No programme=Physics")
    assert figures(run(f"report department --from {day(2)} --until {day(2)}"))[0][1:] == (
        0,
        1,
        None,
    )
    assert [line[:3] for line in figures(run("report department --course ma201"))] == [
        ("ben", 0.5, 1),
        ("ada", 1, 0),
    ]
    for tags, students in {
        "VISA": ["ben"],
        "physics": ["ben", "cy"],
        "programme=physics --tag visa=no": ["cy"],
    }.items():
        assert [line["id"] for line in run(f"report department --tag {tags}")] == students
    assert "in use are: programme, visa" in refused("report department --tag vias")
    assert run("student tag ben visa=") == [{"id": "ben", "tags": {"programme": "Physics"}}]


def test_a_crossing_is_new_until_it_is_dealt_with_and_new_again_after_a_relapse(term):
    assert term.newly_over() == {"ben": day(3), "cy": day(2)}
    note_crossings(term.office, term.newly_over())
    term.lecture("CS101", 5, "ada")
    assert term.newly_over() == {}
    term.lecture("CS101", 6, "ada ben")
    term.lecture("CS101", 7, "ada")
    assert term.newly_over() == {"cy": day(7)}  # low for long, and now stopped too
    term.lecture("CS101", 8, "ada cy")
    term.lecture("CS101", 9, "ada cy")
    assert term.newly_over() == {"ben": day(9)}


def test_the_strictest_threshold_that_is_for_a_student_holds(term, run, refused):
    def over():
        return {line["id"]: line["over"] for line in run("report department --over")}

    run("report thresholds --rate 0 --in-a-row 5")
    assert over() == {}
    run("student tag cy visa")
    assert run("report thresholds --tag Visa --rate 50") == [
        {"tag": None, "rate": None, "missed_in_a_row": 5},
        {"tag": "visa", "rate": 0.5, "missed_in_a_row": None},
    ]
    run("report thresholds --in-a-row 4")
    assert over() == {"ben": ["missed_in_a_row"], "cy": ["rate"]}
    assert len(run("report thresholds --tag visa --rate 0")) == 1
    for wrong in ("--rate 101", "--rate nan", "--in-a-row -1", "--tag vias --rate 50"):
        refused(f"report thresholds {wrong}")


def test_lectures_not_taken_are_listed_until_somebody_marks_them(term, run):
    missed, earlier = term.lecture("MA201", 8), term.lecture("CS101", 7)
    term.lecture("CS101", 9, group="A lab with nobody in it")
    term.lecture("CS101", 40)
    assert [line["lecture"] for line in run("report not-taken")] == [missed, earlier]
    correct(term.records, missed, "ada", "present", who="okafor")
    assert run("report not-taken --course MA201") == []


def test_a_timeline_has_every_course_in_time_order(term, run):
    record_attendance(term.records, term.lecture("MA201", 2, hour=8), "ben", "late", "pin")
    lines = run(f"student timeline ben --from {day(1)} --until {day(2)}")
    assert [(line["course"], line["status"]) for line in lines] == [
        *(("CS101", "present"), ("MA201", "present"), ("MA201", "late"), ("CS101", "absent"))
    ]


def test_the_workbook_has_real_values_and_text_stays_text(term, run, tmp_path):
    save_students(term.records, [Student("ben", "=1+1")], who="test")
    run("student tag ben +sum(a1)==2+2")
    term.lecture("MA201", 8)
    with rollmark.Site() as site:
        site.excuse("ben", day(20), day(21), "Glandular fever")
        site.export_department(tmp_path / "department.xlsx")
        assert [row.missed_in_a_row for row in site.department(course="CS101").rows] == [3, 0, 0]
        assert [each.course for each in site.not_taken()] == ["MA201"]
    book = openpyxl.load_workbook(tmp_path / "department.xlsx")
    ben = dict(zip(*list(book["Students"].values)[:2], strict=True))
    assert (ben["Name"], ben["+sum(a1)"], ben["Missed in a row"]) == ("=1+1", "=2+2", 4)
    assert (ben["Last seen"], ben["Rate"]) == (
        datetime.fromisoformat("2026-10-06 14:00"),
        pytest.approx(3 / 7),
    )
    assert ben["Note"] == "Stopped coming, low rate"
    assert "f" not in {cell.data_type for row in book["Students"] for cell in row}
    assert [row[0] for row in book["Not taken"].values] == ["Course", "MA201"]


def test_the_tables_for_people_name_the_same_things(term, run, cli):
    run(f"term add Autumn --from {day(0)} --until {day(70)}")
    run(f"holiday add Break --from {day(9)}")
    run(f"student excuse cy --from {day(0)} --until {day(0)} --reason Flu")
    term.lecture("MA201", 8)
    for line, words in {
        "report department": "stopped coming, low rate",
        "report department --new": "This is Autumn, 2026-10-05 to 2026-12-14",
        "report not-taken": "2026-10-13 09:00",
        "report thresholds": "a rate below 80% or 3 missed in a row",
        "student timeline cy": "excused",
        "student excuses cy": "Flu",
        "student tag cy visa": "yes",
        "term list": "current",
        "holiday list": "Break",
    }.items():
        assert words in cli(*line.split()).out, line
