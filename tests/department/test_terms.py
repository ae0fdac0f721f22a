"""Terms and holidays."""

import openpyxl
import pytest

import rollmark
from rollmark.enrollment.terms import expected_students
from rollmark.records.lectures import cancel_lecture, get_lecture
from rollmark.records.students import GroupMove, change_members
from rollmark.reports.periods import Asked
from rollmark.settings import change_settings
from rollmark.teaching.terms import add_term, courses_by_term
from tests.department.campus import DAY_S, day
from tests.factories import MONDAY_9AM, add_students


@pytest.fixture
def repeated(campus):
    """Ada failed last year and now comes. Ben passed and left, and Dee is new."""
    campus.lecture("CS101", -360, "ben")
    campus.lecture("MA201", -360, "ada ben")
    add_term(campus.office, "Autumn 2025", day(-370), day(-290))
    add_term(campus.office, "Autumn 2026", day(0), day(70))
    add_students(campus.records, "PH100", dee="Dee Lin")
    change_members(campus.records, "CS101", ["dee"], ["ben"], [], MONDAY_9AM - 9 * 3600)
    campus.lecture("CS101", 0, "ada")
    return campus


def rates(lines):
    return {line["id"]: line["rate"] for line in lines}


def test_each_term_has_its_own_rates_and_its_own_class(repeated, run):
    assert rates(run("report students --course CS101")) == {"ada": 1, "cy": 0, "dee": 0}
    earlier = run("report students --course CS101 --term", "autumn 2025")
    assert rates(earlier) == {"ada": 0, "ben": 1, "cy": 0}
    assert not any(line["left"] for line in earlier)
    assert rates(run("report students --course CS101 --term all"))["ada"] == 0.5
    assert len(run(f"report lectures --course CS101 --from {day(-360)} --until {day(0)}")) == 2
    assert run(f"report lectures --course CS101 --from {day(-359)} --until {day(-1)}") == []


def test_lists_tell_this_term_from_earlier_ones(repeated, run, cli):
    listed = {line["id"]: line["current"] for line in run("course list")}
    assert listed == {"CS101": True, "PH100": True, "MA201": False}
    assert cli("course", "list").out.endswith("With no lectures in this term yet: MA201.\n")
    assert len(run("timetable list --course CS101")) == 2
    (earlier,) = run("timetable list --course CS101 --term", "Autumn 2025")
    assert earlier["start"].startswith("2025-")


def test_clearing_a_mark_says_what_the_register_has_now(repeated, run):
    for changed in (True, False):
        (line,) = run(f"mark clear ada --course CS101 --lecture {day(0)}")
        assert (line["id"], line["changed"], line["status"]) == ("ada", changed, "not taken")
    assert run(f"mark set ada late --course CS101 --lecture {day(0)}")[0]["status"] == "late"


def test_the_department_leaves_out_those_whose_courses_are_over(repeated, run):
    assert rates(run("report department")) == {"ada": 1, "cy": 0, "dee": 0}
    assert rates(run("report department --term", "Autumn 2025")) == {"ada": 0.5, "ben": 1, "cy": 0}


def test_exports_and_programs_go_by_the_term_too(repeated, run, cli, tmp_path):
    cli("export", "--course", "CS101", tmp_path / "now.csv")
    assert "2025-" not in (tmp_path / "now.csv").read_text()
    with rollmark.Site() as site:
        site.export("CS101", tmp_path / "then.xlsx", term="Autumn 2025")
        assert len(site.register("CS101", since=day(-400)).lectures) == 2
        with pytest.raises(rollmark.InputError, match="A day is a date"):
            site.register("CS101", since="2026-10-05")
    rows = list(openpyxl.load_workbook(tmp_path / "then.xlsx")["Register"].values)
    assert [row[2] for row in rows[1:]] == ["Absent", "Present", "Absent"]


def test_a_course_list_puts_apart_those_with_only_earlier_lectures(repeated):
    now, earlier = ([each.id for each in some] for some in courses_by_term(repeated.office))
    assert (now, earlier) == (["CS101", "PH100"], ["MA201"])


def test_a_term_is_current_from_its_first_day_until_the_next_begins(campus, run):
    campus.lecture("CS101", 0, "ada")
    run(f"term add Spring --from {day(100)} --until {day(170)}")
    assert campus.statuses("ada") == ["present"]
    run(f"term add Autumn --from {day(0)} --until {day(20)}")
    assert [line["current"] for line in run("term list")] == [True, False]
    campus.records.clock.at = MONDAY_9AM + 100 * DAY_S
    assert campus.statuses("ada") == []
    run("term remove spring")
    assert campus.statuses("ada") == ["present"]


def test_a_term_s_days_are_the_site_s_own(campus, home):
    campus.records.settings = change_settings(home, {"site": {"zone": "Pacific/Auckland"}})
    for on, hour in ((-1, 10), (-1, 11), (1, 10), (1, 11)):  # 11:00 UTC is midnight there
        campus.lecture("CS101", on, "ada" * (on < 0) or "ben", hour)
    assert campus.statuses("ada", asked=Asked(None, day(0), day(1))) == ["present", "absent"]


def test_a_visit_across_the_first_day_still_stands_in(campus):
    moves = [GroupMove("ada", "Lab A", True), GroupMove("ben", "Lab B", True)]
    change_members(campus.records, "CS101", [], [], moves, 0)
    campus.lecture("CS101", 0, "ada ben", group="Lab B")
    campus.lecture("CS101", 3, "cy", group="Lab A")
    assert campus.statuses("ada", asked=Asked(first=day(2))) == ["counted elsewhere"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("term add B --from 2026-12-18 --until 2027-01-01", "would overlap A"),
        ("term add a --from 2027-02-01 --until 2027-03-01", "already a term A"),
        ("term add B --from 2027-03-01 --until 2027-02-01", "is before the first"),
        ("term add B --from 2027-03-01 --until 2037-04-01", "more than 550 days"),
        ("term add B --from 0027-03-01 --until 0027-04-01", "Check the year"),
        ("term add All --from 2027-03-01 --until 2027-04-01", "another name"),
        ("term set A --until 2026-01-01", "is before the first"),
        ("term remove B", "There are: A"),
        ("report department --term B", "no term B"),
        ("report students --course CS101 --term A --from 2026-10-05", "not both"),
        ("holiday remove 2026-10-05", "no holiday"),
    ],
)
def test_bad_terms_are_refused_and_change_nothing(campus, run, refused, line, cause):
    for _ in range(2):
        run("term add A --from 2026-10-05 --until 2026-12-18")
    assert cause in refused(line)
    only = {"name": "A", "from": "2026-10-05", "until": "2026-12-18", "current": True}
    assert run("term list") == [only]


def test_a_holiday_cancels_its_lectures_unless_they_were_held(campus, run):
    for on, came in ((6, ""), (7, ""), (8, "ada"), (11, ""), (12, "")):
        campus.lecture("CS101", on, came)
    other = campus.lecture("MA201", 9)
    assert run(f"holiday add Break --from {day(7)} --until {day(11)}")[0]["cancelled"] == 3
    assert campus.statuses("ada") == ["not taken", "cancelled", "present", "cancelled", "not taken"]
    campus.lecture("MA201", 10)
    assert len(run("report not-taken")) == 2
    assert run(f"holiday remove {day(9)}")[0]["restored"] == 3
    assert not get_lecture(campus.records, other).cancelled
    assert (len(run("report not-taken")), run("holiday list")) == (6, [])


def test_removing_a_holiday_revives_no_lecture_that_it_could_not_have_cancelled(campus, run):
    cancel_lecture(campus.records, campus.lecture("CS101", 8, "ada"))  # after a fire alarm
    run(f"holiday add Break --from {day(7)} --until {day(11)}")
    assert run(f"holiday remove {day(9)}")[0]["restored"] == 0
    assert campus.statuses("ben") == ["cancelled"]


def test_rolling_over_keeps_the_class_enrolled_until_the_new_timetable_comes(campus):
    campus.lecture("CS101", 0)
    campus.records.clock.at = MONDAY_9AM + 130 * DAY_S
    assert expected_students(campus.records) == set()
    add_term(campus.office, "Spring", day(125), day(200))
    add_term(campus.office, "Summer", day(230), day(300))
    assert expected_students(campus.records) == {"ada", "ben", "cy"}
    campus.records.clock.at = MONDAY_9AM + 250 * DAY_S  # it was not taught again after all
    assert expected_students(campus.records) == set()


def test_a_list_under_a_course_s_former_code_is_said_to_make_a_new_course(campus, cli, tmp_path):
    (tmp_path / "list.csv").write_text("id,name,course\nada,Ada Obi,CS101\nben,Ben Wu,PH100\n")
    cli("course", "rename", "CS101-2025", "--course", "CS101")
    said = cli("roster", "import", tmp_path / "list.csv", "--dry-run").out
    assert "the earlier CS101 is now CS101-2025" in said and said.count("new course") == 1
