"""The office's pages and API paths, and what a lecturer does not get from them."""

import io
import json

import openpyxl
import pytest
from playwright.sync_api import expect

from rollmark.accounts.management import add_account
from rollmark.accounts.tokens import create_token
from rollmark.teaching.leave import excuse, show_leave
from rollmark.teaching.terms import add_term, show_calendar
from rollmark.teaching.watching import show_thresholds, student_tags, tag_student
from rollmark.web.pages.login import login_link
from tests.department.campus import Campus, day
from tests.web.site import PASSWORD, assert_accessible, browsing, lecturer, logged_in, visitor

READ = ["/department", "/department/export", "/department/not-taken"]
READ += ["/department/thresholds", "/department/terms"]


@pytest.fixture(autouse=True)
def campus(records):
    """Ben, who has a visa and a sick note, has stopped coming. Last term he came."""
    campus = Campus.small(records)
    add_term(campus.office, "Spring", day(-200), day(-100))
    add_term(campus.office, "Autumn", day(0), day(70))
    campus.lecture("CS101", -150, "ben")
    for on in range(5):
        campus.lecture("CS101", on, "ada cy")
    campus.lecture("MA201", 5, "ada")
    campus.lecture("MA201", 6)
    tag_student(campus.office, "ben", {"visa": "Tier 4"})
    excuse(campus.office, "ben", day(0), day(0), "Glandular fever")
    return campus


@pytest.fixture
def olu(campus, admin):
    return add_account(campus.office, "olu", PASSWORD, "office")


@pytest.fixture
def office(app, olu):
    return logged_in(app, olu)


@pytest.fixture
def okafor(app, records, admin):
    return logged_in(app, lecturer(records, "okafor", "CS101"))


def test_the_page_is_worst_first_and_its_workbook_keeps_its_filters(office):
    shown = office.get("/department?term=Autumn&from=&until=&course=&tag=").text
    assert shown.index("Ben Wu") < shown.index("Stopped coming") < shown.index("Ada Obi")
    shown = office.get("/department?term=Spring&tag=visa").text
    assert "Ada Obi" not in shown and "/department/export?term=Spring&amp;tag=visa" in shown
    content = office.get("/department/export?term=Spring&tag=visa").content
    rows = list(openpyxl.load_workbook(io.BytesIO(content))["Students"].values)
    assert [row[1:4] for row in rows[1:]] == [("Ben Wu", None, 1)]
    assert "2026-10-10" in office.get("/department?term=Spring&from=2026-10-10").text
    assert office.get("/department?from=soon").status_code == 400


def test_a_course_s_pages_show_the_current_term_and_reach_the_others(okafor, campus):
    campus.lecture("CS101", 100)  # in no term yet
    for path, count in (("/course", 6), ("/course/register", 5)):
        for query, lectures in (("", count), ("&term=Spring", 1), ("&term=all", 7)):
            shown = okafor.get(f"{path}?course=CS101{query}").text
            assert shown.count('href="/lecture?') == lectures, (path, query)
    earlier = okafor.get("/course/report?course=CS101&term=Spring").text
    assert "33.3%" in earlier and "/course/export?course=CS101&amp;term=Spring" in earlier


def test_a_lecturer_sees_excused_and_no_reason_tag_or_other_course(okafor, office):
    theirs, all_of_it = (each.get("/student?student=ben").text for each in (okafor, office))
    assert "Excused" in theirs
    for secret in ("Glandular", "Tier 4", "MA201"):
        assert secret in all_of_it and secret not in theirs
    assert "Consent" not in all_of_it
    assert "threshold" not in okafor.get("/").text
    assert {okafor.get(path).status_code for path in READ} == {403}


def test_a_lecturer_changes_only_the_dates_of_their_own_students(okafor, campus):
    form = {"first": day(1), "last": day(1), "day": day(1), "reason": "R", "name": "Autumn"}
    form |= {"student": "ben", "crossed_on": day(3)}
    query = {"student": "ben", "name": "Autumn", "day": day(1), "entry": "any"}
    for path in (
        *("/student/excuse", "/student/excuse/remove", "/student/tag", "/student/left"),
        *("/department/thresholds", "/department/crossings", "/department/terms"),
        *(f"/department/terms/{each}" for each in ("change", "remove", "holidays")),
        "/department/terms/holidays/remove",
    ):
        assert okafor.post(path, params=query, data=form).status_code == 403, path
    for path in ("/student/left", "/student/joined"):
        assert okafor.post(path, params=query, data=form | {"course": "MA201"}).status_code == 404
    left = okafor.post("/student/left", params=query, data=form | {"course": "CS101"})
    assert "They left CS101" in left.text
    assert campus.statuses("ben")[1:] == ["not expected"] * 4


def test_a_stale_form_overwrites_nobody(office):
    for path, seen, form in (
        ("/department/thresholds", {"threshold": "nothing"}, {"percent": 50}),
        ("/department/terms/change?name=Autumn", {"term": ""}, {"first": day(1), "last": day(9)}),
    ):
        refused = office.post(path, data=form | {"seen": json.dumps(seen)})
        assert refused.json()["error"].startswith("Nothing was saved")


def test_the_api_gives_the_office_the_report_and_a_lecturer_their_part(app, campus, olu, okafor):
    def get(account, path):
        token = create_token(campus.office, account, "test")
        return visitor(app).get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})

    (ben,) = get("olu", "department?tag=visa").json()
    assert (ben["rate"], ben["missed_in_a_row"], ben["last_seen"]) == (0, 5, None)
    assert get("olu", "department?term=Spring").json()[-1]["last_seen"] == "2026-05-08T09:00:00Z"
    assert get("olu", "department?term=Spring&from=2026-10-05").status_code == 400
    assert [each["course"] for each in get("olu", "not-taken").json()] == ["MA201"]
    assert [each["current"] for each in get("okafor", "terms").json()] == [False, True]
    assert {each["course"] for each in get("okafor", "timeline?student=ben").json()} == {"CS101"}
    assert len(get("okafor", "register?course=CS101&term=Spring").json()["lectures"]) == 1
    assert get("okafor", "department").status_code == get("okafor", "not-taken").status_code == 403


def test_the_office_does_its_week_s_work_on_a_phone(browser, app, url, olu, campus):
    def fill_in(opener, button, **fields):
        page.get_by_role("button", name=opener).click()
        dialog = page.locator("dialog[open]")
        for name, value in fields.items():
            dialog.locator(f"[name={name}]").fill(str(value))
        with page.expect_navigation():
            dialog.get_by_role("button", name=button).click()

    def visit(address):
        page.goto(address)
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    with browsing(browser, url, viewport={"width": 375, "height": 667}) as page:
        page.request.get(login_link(app, olu), max_redirects=0)
        visit("/")
        page.get_by_role("button", name="Dealt with").click()
        expect(page.get_by_text("Newly over a threshold")).to_have_count(0)
        visit("/department")
        visit("/student?student=cy")
        fill_in("Record leave", "Record", first=day(1), last=day(2), reason="<b>Flu</b>")
        expect(page.get_by_text("<b>Flu</b>")).to_be_visible()
        fill_in("Add a tag", "Save", name="Sponsor")
        fill_in("Joined on", "Save", day=day(1))
        visit("/department/terms")
        fill_in("Roll over", "Add", name="Winter", first=day(80), last=day(150))
        fill_in("Add a holiday", "Add", name="Founders", first=day(6))
        expect(page.get_by_role("status")).to_contain_text("Lectures cancelled: 1")
        visit("/department/thresholds")
        fill_in("Add one for a tag", "Add", percent=90)
    assert len(show_leave(campus.office, "cy")) == 1
    assert student_tags(campus.office, "cy") == {"sponsor": "yes"}
    assert len(show_calendar(campus.office).terms) == 3
    assert [each.rate for each in show_thresholds(campus.office)] == [0.8, 0.9]


def test_a_term_that_is_chosen_after_dates_is_the_one_shown(page, campus):
    page.goto(f"/department?from={day(0)}")
    page.locator("summary").click()
    page.get_by_label("Term").select_option("Spring")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("summary")).to_contain_text("Spring")


@pytest.mark.parametrize("width", [360, 720, 800, 1024, 1320])
def test_every_link_of_an_administrator_s_navigation_is_in_view(page, width):
    page.set_viewport_size({"width": width, "height": 480})
    page.goto("/")
    for link in page.locator(".top a").all():
        expect(link).to_be_in_viewport(ratio=0.99)
