"""A date alone erases nothing, and a site that nobody tends still keeps its promises."""

import json

import pytest

from rollmark.appliance.expiry import expire
from rollmark.backup.copies import back_up
from rollmark.backup.restore import restore
from rollmark.enrollment.readiness import readiness_of
from rollmark.enrollment.terms import expiring, extend
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import count_marks, record_attendance
from rollmark.records.witness import DAY_S
from rollmark.settings import change_settings
from rollmark.web.app import create_app
from tests.factories import MONDAY_9AM, add_students, operator
from tests.stand_ins import enrol_stand_in, stand_in_face
from tests.web.site import administrator, lecturer, logged_in


@pytest.fixture(autouse=True)
def ada(records):
    """Her last lecture is on day 0. Ben is in another course."""
    records.connection.execute("PRAGMA synchronous = OFF")
    add_students(records, ada="Ada Obi")
    add_students(records, "MA200", ben="Ben Roy")
    teach(records, "CS101", [0])
    enrol_stand_in(records, "ada")


def teach(records, course, days):
    with records.writing():
        for day in days:
            start = MONDAY_9AM + day * DAY_S - 3600
            save_lecture(records, Lecture(f"{course} {day}", course, "", start, start + 3600))


def day_erased(records, until, every=2, reboot=False):
    """Lets the days pass, up to that one. None if Ada is still enrolled then."""
    clock = records.clock
    while (day := round((clock.at - MONDAY_9AM) / DAY_S)) <= until:
        clock.boot_id = str(day) if reboot else clock.boot_id
        if expire(operator(records)).templates:
            return day
        clock.at += every * DAY_S
    return None


@pytest.mark.parametrize("reboot", [False, True], ids=["always on", "off at night"])
def test_a_finished_student_goes_on_time_while_teaching_goes_on(records, reboot):
    teach(records, "MA200", range(0, 200, 7))
    assert day_erased(records, 200, reboot=reboot) == 120
    assert readiness_of(records, "ada").templates == {"face": "must enrol again"}


@pytest.mark.parametrize("days", [243, 1500])
def test_a_date_far_ahead_erases_nothing_for_months(records, clock, home, days):
    records.settings = change_settings(home, {"privacy": {"attendance_days": 200}})
    teach(records, "MA200", range(0, 1700, 7))
    record_attendance(records, "CS101 0", "ada", "present", "face")
    clock.behind_s = -days * DAY_S
    assert day_erased(records, 90) is None
    assert count_marks(records) == 1
    clock.behind_s = 0
    assert 120 <= day_erased(records, 200) <= 122


def test_a_date_that_was_right_after_all_is_believed_in_the_end(records, clock):
    clock.at, clock.boot_id = clock.at + 400 * DAY_S, "after a year in a cupboard"
    assert 400 + 120 <= day_erased(records, 600, every=4) <= 400 + 152


@pytest.mark.parametrize("years_behind", [20, -70])
def test_an_enrolment_under_a_wrong_date_lasts_as_long_as_any(records, clock, years_behind):
    clock.behind_s = years_behind * 365 * DAY_S
    enrol_stand_in(records, "ada")
    clock.behind_s = 0
    assert 280 <= day_erased(records, 400, every=4) <= 310


def test_a_long_summer_erases_nobody_who_comes_back(records):
    teach(records, "MA200", range(150, 300, 7))
    assert day_erased(records, 170) is None  # her timetable arrives three weeks into the term
    teach(records, "CS101", range(175, 300, 7))
    assert day_erased(records, 300, every=10) is None


def test_a_site_that_nobody_tends_still_erases(records):
    assert day_erased(records, 400, every=4) == 300


def test_nothing_extends_the_limit_on_a_templates_life(records):
    teach(records, "CS101", range(0, 800, 20))
    assert day_erased(records, 710, every=10) is None
    assert [each.extendable for each in expiring(operator(records))] == [False]
    extend(operator(records), 365, ["ada"])
    assert 730 <= day_erased(records, 800) <= 740


def test_the_administrator_is_warned_weeks_ahead_and_extends(records):
    teach(records, "MA200", range(0, 300, 7))
    app = create_app(records)
    grace, alan = (
        logged_in(app, administrator(records)),
        logged_in(app, lecturer(records, "alan", "CS101")),
    )
    day_erased(records, 86)
    assert "will expire" not in grace.get("/").text
    day_erased(records, 94)
    assert "will expire, from 2027-02-02" in grace.get("/").text
    assert "Ada Obi" in grace.get("/kiosk").text
    assert "Ada Obi" not in alan.get("/kiosk").text
    assert alan.post("/kiosk/extend", data={"days": 100}).status_code == 403
    grace.post("/kiosk/extend", data={"days": 100})
    assert "will expire" not in grace.get("/").text
    assert day_erased(records, 300) == 196


def test_the_command_lists_extends_and_on_a_persons_word_erases(records, cli):
    with records.writing() as sql:
        sql.execute("UPDATE lectures SET starts_at = 0, ends_at = 0")
        sql.execute("UPDATE templates SET enrolled_at = unixepoch() - 200 * 86400")
    counts = json.loads(cli("expire", "--json").out)
    assert (counts["templates"], counts["expiring"]) == (0, 1)
    assert json.loads(cli("expire", "--list", "--json").out)["id"] == "ada"
    assert "1 to 365" in cli("expire", "--extend", 0).err
    assert cli("expire", "--now").out.startswith("Erased: 1 templates")


def test_a_restore_undoes_an_expiry_and_leaves_time_to_extend(records):
    teach(records, "MA200", range(0, 300, 7))
    day_erased(records, 116)
    file = back_up(records)
    assert day_erased(records, 200) == 120
    back_up(records)
    records.close()
    assert restore(records.settings, file, who="test").unexpired == 1
    assert stand_in_face(records, "ada") == b"a face"
    assert day_erased(records, 200) == 148
    newest = back_up(records)
    records.close()
    restore(records.settings, newest, who="test")  # the older one beside it revives nothing
    assert stand_in_face(records, "ada") is None
