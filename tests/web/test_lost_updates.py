"""A stale page or a late request never overwrites what someone else did meanwhile."""

import html
import json
import re
from datetime import date

import pytest
from playwright.sync_api import expect

from rollmark.accounts.management import change_courses, show_account
from rollmark.enrollment.rights import forget
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.messages import Message
from rollmark.records.consents import consented, record_consent
from rollmark.records.courses import get_course
from rollmark.records.lectures import get_lecture
from rollmark.records.marks import current_mark, current_marks
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.records.ways_in import card_holder, pin_is_right
from rollmark.teaching import lectures
from rollmark.teaching.courses import change_course
from rollmark.teaching.marks import set_status
from rollmark.teaching.members import leave_courses
from rollmark.teaching.watching import tag_student
from tests.factories import add_students, operator
from tests.web.site import lecturer

PHONE = {"width": 360, "height": 740}


def opened(client, path):
    """The fields of that page's form, as it would send them untouched."""
    seen = html.unescape(re.search(r"name=\"seen\" value='(.*?)'", client.get(path).text)[1])
    return json.loads(seen) | {"seen": seen}


def post(client, path, fields):
    return client.post(path, data=fields, follow_redirects=False)


def test_renaming_a_lecture_that_has_ended_meanwhile_does_not_reopen_it(client, records, lecture):
    form = opened(client, f"/lecture?lecture={lecture.id}")
    records.clock.at += 600
    ended = lectures.end(operator(records), lecture.id)
    post(client, f"/lecture/move?lecture={lecture.id}", form | {"title": "Trees"})
    now = get_lecture(records, lecture.id)
    assert (now.title, now.ends_at) == ("Trees", ended.ends_at)


def test_a_field_that_two_people_edit_is_refused_with_the_newer_value(client, records, lecture):
    form = opened(client, f"/lecture?lecture={lecture.id}")
    lectures.edit(operator(records), lecture.id, room="LT9")
    edits = {"room": "LT2", "title": "Trees"}
    answer = post(client, f"/lecture/move?lecture={lecture.id}", form | edits)
    assert answer.json()["newer"] == {"room": "LT9"} and "LT9" in answer.json()["error"]
    now = get_lecture(records, lecture.id)
    assert (now.room, now.title) == ("LT9", "")


def test_a_stale_course_page_saves_only_what_was_edited(client, records, lecture):
    form = opened(client, "/course/settings?course=CS101")
    change_course(operator(records), "CS101", late_minutes=3)
    post(client, "/course/settings?course=CS101", form | {"title": "Algorithms"})
    course = get_course(records, "CS101")
    assert (course.title, course.late_minutes) == ("Algorithms", 3)


def test_a_stale_account_page_takes_no_course_away(client, records, lecture):
    lecturer(records, "lee")
    seen = opened(client, "/account?name=lee")["seen"]
    change_courses(operator(records), "lee", ["MA201"], [])
    post(client, "/account/courses?name=lee", {"seen": seen, "courses": ["CS101"]})
    assert [each.id for each in show_account(operator(records), "lee")[1]] == ["CS101", "MA201"]


def test_a_stale_students_page_undoes_no_newer_card_pin_or_withdrawal(client, records, lecture):
    me = operator(records)
    record_consent(records, "ada", ["handwriting"], who="test")
    form = {"seen": opened(client, "/student?student=ada")["seen"], "purposes": "handwriting"}
    set_card(me, "ada", "04A1B2C3")
    pin = choose_no_biometrics(me, "ada")
    forget(me, "ada")
    for path in ("card", "pin", "pin/withdraw", "consent"):
        answer = post(client, f"/student/{path}?student=ada", form).json()
        assert "since this page was opened" in answer["error"]
    assert card_holder(records, "04A1B2C3") == "ada" and pin_is_right(records, "ada", pin)
    assert not consented(records, "ada")
    post(client, "/student/card?student=ada", opened(client, "/student?student=ada") | {"card": ""})
    assert card_holder(records, "04A1B2C3") is None


def test_a_stale_students_page_undoes_no_newer_tag_or_leaving(client, records, lecture):
    def seen(path):
        found = re.search(rf"action=\"/student/{path}\?.*?value='(.*?)'", before, re.DOTALL)
        return {"seen": html.unescape(found[1])}

    me, before = operator(records), client.get("/student?student=ada").text
    tag_student(me, "ada", {"visa": "Tier 4"})
    leave_courses(me, "ada", None, date(2026, 10, 2))
    for path, form, newer in (
        ("tag", {"name": "visa", "value": "no"}, "visa=Tier 4"),
        ("left", {"day": "2026-10-01"}, "until 2026-10-02"),
        ("joined", {"day": "2026-10-01", "course": "CS101"}, "until 2026-10-02"),
    ):
        answer = post(client, f"/student/{path}?student=ada", form | seen(path)).json()
        assert newer in answer["error"]
    insisting = {"day": "2026-10-01", "seen": json.dumps(answer["newer"])}
    assert post(client, "/student/left?student=ada", insisting).status_code == 303


def test_the_reason_form_opens_with_the_reason(client, records, lecture):
    set_status(operator(records), lecture.id, "ada", "excused", "Dentist")
    assert (
        'value="Dentist"' in client.get(f"/lecture/history?lecture={lecture.id}&student=ada").text
    )
    post(client, f"/lecture/mark?lecture={lecture.id}&student=ada", {"status": "excused"})
    assert current_mark(records, lecture.id, "ada").reason == "Dentist"


def open_roster(page, lecture):
    page.set_viewport_size(PHONE)
    page.goto(f"/lecture?lecture={lecture.id}")
    expect(page.locator("#roster")).to_have_attribute("data-live", "true")


@pytest.mark.browser
def test_a_stalled_tap_shows_at_once_and_loses_to_a_newer_correction(page, records, lecture):
    open_roster(page, lecture)
    stalled, row = [], page.locator('#roster [data-student="ada"]')
    page.route("**/lecture/mark?*", lambda route: stalled.append(route))
    with page.expect_request("**/lecture/mark?*") as sent:
        row.get_by_role("button", name="Absent").click()
    expect(row.locator(".saving")).not_to_be_empty()
    set_status(operator(records, "colleague"), lecture.id, "ada", "excused", "Dentist")
    request = sent.value
    late = page.request.post(request.url, data=request.post_data, headers=request.headers)
    assert "excused (“Dentist”) meanwhile, by colleague" in late.json()["error"]
    stalled[0].continue_()
    expect(row).to_have_attribute("data-status", "excused")
    expect(page.get_by_role("alert")).to_contain_text("Ada Obi")
    assert current_mark(records, lecture.id, "ada").status == "excused"


@pytest.mark.browser
def test_the_lost_connection_stays_in_view_at_the_end_of_a_long_list(page, records, lecture):
    add_students(records, **{f"s{n}": f"Student {n}" for n in range(40)})
    page.set_viewport_size(PHONE)
    page.route("**/lecture/events?*", lambda route: route.abort())
    page.goto(f"/lecture?lecture={lecture.id}")
    page.locator("#roster li").last.scroll_into_view_if_needed()
    expect(page.locator("#offline")).to_be_in_viewport()


@pytest.mark.browser
def test_a_double_tap_on_accept_accepts_one_student(page, records, lecture):
    for student in ("ada", "ben"):
        ask_lecturer(records, lecture.id, student, Message("signature-weak"))
    page.clock.install()
    open_roster(page, lecture)
    first = page.get_by_role("button", name="Accept").first
    first.scroll_into_view_if_needed()
    box = first.bounding_box()
    finger = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2)  # however busy the machine is
    taps = []
    page.on("request", lambda request: request.method == "POST" and taps.append(request.url))
    page.mouse.click(*finger)
    expect(page.locator(".review")).to_have_count(1)
    assert first.bounding_box() == box  # Ben's button is now under the finger
    page.mouse.click(*finger)
    page.clock.resume()
    expect(first).to_have_css("pointer-events", "auto")
    assert len(taps) == 1 and list(current_marks(records, lecture.id)) == ["ada"]
    first.click()
    expect(page.locator(".review")).to_have_count(0)
    assert list_reviews(records, lecture.id) == []


@pytest.mark.browser
def test_a_double_tap_on_a_link_presses_nothing_on_the_next_page(page, records, lecture):
    page.clock.install()
    open_roster(page, lecture)
    box = page.locator('#roster [data-student="ada"] [value=present]').bounding_box()
    finger = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.goto("/me")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2)
    page.mouse.click(*finger)
    open_roster(page, lecture)
    page.mouse.click(*finger)
    assert page.locator(".marks [aria-busy=true], .marks [aria-pressed=true]").count() == 0
    page.clock.run_for(700)
    assert not current_marks(records, lecture.id)
    page.mouse.click(*finger)
    expect(page.locator('#roster [data-student="ada"]')).to_have_attribute("data-status", "present")


@pytest.mark.browser
def test_a_form_that_gets_no_answer_says_so_and_goes_on_waiting(page, records, lecture):
    stalled = []
    page.clock.install()
    page.goto("/course/settings?course=CS101")
    page.route("**/course/settings?*", lambda route: stalled.append(route), times=1)
    page.get_by_label("Course title").fill("Trees")
    page.get_by_role("button", name="Save").first.dblclick()
    page.clock.run_for(8000)
    expect(page.get_by_role("alert")).to_contain_text("has not answered yet")
    with page.expect_navigation():
        stalled[0].continue_()
    assert get_course(records, "CS101").title == "Trees"
