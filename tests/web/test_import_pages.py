"""Importing in the browser: many courses at once, the weekly form, and stale previews."""

import html
import re
from datetime import date

from rollmark.records.days import Days
from rollmark.records.lectures import list_lectures
from rollmark.records.tags import tags_of
from rollmark.records.terms import Holiday, save_holiday
from tests.files.builders import enrol
from tests.files.test_department_import import CLASSES, TIMES, classes, lectures
from tests.web.site import assert_accessible, lecturer, logged_in
from tests.web.test_pages import confirm, preview

ROSTER = b"""ID,Name,Course,Visa,Card
101,Ada Obi,CS101,Yes,04A1
102,Ben Wu,CS101,,
101,Ada Obi,MA201,Yes,04A1
103,Cy Fox,MA201,,"""
MONDAYS = {"days": 0, "start": "09:00", "end": "10:00", "first": "2026-10-05", "last": "2026-10-19"}


def seen(shown):
    return html.unescape(re.search("name=\"seen\" value='(.*?)'", shown.text)[1])


def test_a_department_is_previewed_by_course_and_imported_with_its_tags(page, records):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/import")
    page.set_input_files("[name=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": ROSTER})
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("Tags for the office").click()
    page.get_by_role("checkbox", name="Visa").check()
    page.get_by_role("button", name="Read it again").click()
    page.get_by_role("link", name="MA201").click()
    page.get_by_text("Cy Fox").wait_for()
    page.get_by_role("link", name="Back to all courses").click()
    page.get_by_text("1 given a card, 1 with changed tags").wait_for()
    assert_accessible(page)
    assert classes(records) == {}
    page.get_by_role("button", name="Import 3 students").click()
    page.get_by_text("Imported the roster of 2 courses.").wait_for()
    assert (classes(records), tags_of(records)) == (CLASSES, {"101": {"visa": "Yes"}})


def test_a_lecturer_s_preview_shows_no_other_course_and_no_tags(app, client, records):
    confirm(client, preview(client, "roster", ROSTER, ""))
    theirs = logged_in(app, lecturer(records, "okafor", "CS101"))
    shown = preview(theirs, "roster", ROSTER, "", show="MA201").text
    assert ("Cy Fox" in shown, "Tags for the office" in shown) == (False, False)
    assert "Only the office" in preview(theirs, "roster", ROSTER, "", **{"tag-a": "Visa"}).text
    times = TIMES.format("Module").encode()
    assert "Mon 12 Oct" in preview(theirs, "timetable", times, "", show="CS101").text
    shown = preview(theirs, "timetable", times, "")
    confirm(theirs, shown, seen=seen(shown))
    assert lectures(records) == {"CS101": 2, "MA201": 0}


def test_a_preview_that_one_course_has_outdated_imports_nothing(client, records):
    shown = preview(client, "roster", ROSTER, "")
    enrol(records, ("104", "Di Ng"), course="MA201")
    assert "changed since this preview" in confirm(client, shown, seen=seen(shown)).text
    assert classes(records) == {"MA201": ["104"]}


def test_the_weekly_form_shows_skipped_holidays_and_changed_rooms_first(client, records):
    enrol(records, ("101", "Ada Obi"))
    save_holiday(records, Holiday("Reading week", Days(date(2026, 10, 12), date(2026, 10, 16))))
    for room, said in (("LT1", "skipped: 2026-10-12"), ("LT2", "Room LT1 → LT1, LT2")):
        before = list_lectures(records, "CS101")
        form = MONDAYS | {"room": room, "title": f"In {room}"}
        shown = client.post("/import/weekly?course=CS101", data=form)
        assert (said in shown.text, list_lectures(records, "CS101")) == (True, before)
        client.post(shown.url, data={"seen": seen(shown)})
    found = [(each.title, each.room) for each in list_lectures(records, "CS101")]
    assert found == [("In LT1", "LT1, LT2")] * 2
