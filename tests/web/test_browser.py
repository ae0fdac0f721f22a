"""A term in Chromium, from an empty database to the workbook."""

import re
from urllib.parse import urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect

from rollmark.messages import Message
from rollmark.records.lectures import list_lectures
from rollmark.records.marks import record_attendance
from rollmark.records.reviews import ask_lecturer
from rollmark.web.pages.login import login_link
from tests.files.builders import WEEK
from tests.web.site import PASSWORD, PICTURE, assert_accessible, browsing, lecturer, running

pytestmark = pytest.mark.browser

PHONE = {"width": 360, "height": 740}
HOSTILE = "</script><img src=x onerror=alert(1)>"
ROSTER = f"Index No,Reg No,Name\n0012,R1,Zoë Obi\n21E104,R2,=1+1\n0014,R3,{HOSTILE}\n0015,R4,Di Ng"


def check(page, heading):
    """That page has come, fits the screen and passes axe-core."""
    expect(page.get_by_role("heading", name=heading).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    assert_accessible(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).last.click()


def fill(page, **fields):
    for name, value in fields.items():
        page.locator(f"[name={name}]:visible").fill(value)


def row(page, student):
    return page.locator(f'#roster [data-student="{student}"]')


def set_up(page):
    page.goto("/")
    check(page, "Welcome to Rollmark")
    fill(page, name="grace", password=PASSWORD, again="something else")
    page.get_by_label("Time zone").select_option("Europe/London")
    press(page, "Set up Rollmark")
    expect(page.get_by_role("alert")).to_have_text("The two passwords differ.")
    fill(page, again=PASSWORD)
    press(page, "Set up Rollmark")
    check(page, "Four steps")


def import_the_class(page):
    follow(page, "Import a roster")
    check(page, "Import a roster")
    fill(page, course="CS101", title="Algorithms")
    file = {"name": "class.csv", "mimeType": "text/csv", "buffer": ROSTER.encode()}
    page.get_by_label("Class list").set_input_files(file)
    press(page, "Preview")
    check(page, "One question")
    page.get_by_label("Index No").check()
    press(page, "Continue")
    page.get_by_text("Columns read").click()
    check(page, "Check the roster")
    press(page, "Import 4 students")
    expect(page.get_by_text(HOSTILE).first).to_be_visible()
    check(page, "Algorithms")


def type_the_timetable(page):
    follow(page, "Lectures")
    follow(page, "Add a timetable")
    check(page, "Or type a weekly pattern")
    page.get_by_label("Mon", exact=True).check()
    fill(page, start="10:00", end="11:00", last="2026-12-21")
    press(page, "Add lectures")
    expect(page.get_by_role("status")).to_have_text("Lectures: 12 added.")


def take_the_first_lecture(page, records, lecture):
    page.get_by_role("link", name="Lecture", exact=True).first.click()
    expect(page.locator("#roster")).to_have_attribute("data-live", "true")
    record_attendance(records, lecture, "0012", "present", "face and signature", confidence=0.998)
    expect(row(page, "0012")).to_contain_text("Present · 10:00 · face and signature · 99% sure")
    ask_lecturer(
        records, lecture, "0014", Message("too-dark"), face_jpeg=PICTURE, signature_png=PICTURE
    )
    expect(page.get_by_alt_text("The signature given")).to_have_js_property("naturalWidth", 80)
    check(page, "1 attempt to review")
    press(page, "Accept")
    expect(row(page, "0014")).to_contain_text("Accepted after review: Too dark")

    row(page, "21E104").get_by_role("button", name="Late", exact=True).click()
    row(page, "21E104").get_by_text("add a reason").click()
    page.get_by_role("radio", name="Excused").check()
    fill(page, reason="Ill")
    press(page, "Save")
    expect(row(page, "21E104")).to_contain_text("Excused · set by grace at 10:00 · Ill")
    row(page, "21E104").get_by_text("=1+1").click()
    expect(page.locator(".timeline .badge")).to_have_text(["Excused", "Late"])
    check(page, "History")
    press(page, "Close")

    expect(page.locator(".counts strong")).to_have_text(["2", "0", "1", "0", "1"])
    page.get_by_label("Search the roster").fill("zoe")
    expect(page.locator("#roster bdi:visible")).to_have_text(["Zoë Obi"])
    page.get_by_label("Search the roster").clear()
    records.clock.at += 1800
    page.once("dialog", lambda question: question.accept())
    press(page, "End lecture")
    page.get_by_role("button", name="1 Absent").click()
    expect(page.locator("#roster bdi:visible")).to_have_text(["Di Ng"])


def test_a_lecturer_runs_a_term_on_a_phone_s_screen(browser, url, records, clock, tmp_path):
    with browsing(browser, url, viewport=PHONE) as page:
        set_up(page)
        import_the_class(page)
        type_the_timetable(page)
        first, cancelled, _kiosk_off, *rest = list_lectures(records, "CS101")
        take_the_first_lecture(page, records, first.id)
        page.goto(f"/lecture?lecture={cancelled.id}")
        press(page, "Change")
        press(page, "Cancel the lecture")
        expect(page.locator("#when")).to_contain_text("Cancelled")
        for lecture in rest:
            for student in ("0012", "21E104", "0014"):
                record_attendance(records, lecture.id, student, "present", "face")
        clock.at += 12 * WEEK

        follow(page, "CS101")
        check(page, "Earlier")
        follow(page, "Report")
        check(page, "Attendance over the term")
        expect(page.locator(".chart g")).to_have_count(10)
        expect(page.locator(".rows > li")).to_have_text([re.compile(r"Di Ng[\s\S]*0 of 10")])
        follow(page, "Register")
        expect(page.locator("tbody tr").nth(1).locator("td")).to_have_text(
            ["100%", *"E–?", *"P" * 9]
        )
        check(page, "Algorithms")
        with page.expect_download() as download:
            follow(page, "Excel")
        download.value.save_as(tmp_path / "term.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "term.xlsx")["Register"].values)
    assert [each[:5] for each in rows[1:]] == [
        ("0012", "Zoë Obi", "Present", "Not taken", "Present"),
        ("21E104", "=1+1", "Excused", "Not taken", "Present"),
        ("0014", HOSTILE, "Present", "Not taken", "Present"),
        ("0015", "Di Ng", "Absent", "Not taken", "Absent"),
    ]


def test_the_other_pages_fit_a_phone_and_are_accessible_in_the_dark(page, records, lecture):
    lecturer(records, "okafor", "CS101")
    record_attendance(records, lecture.id, "ada", "late", "pin")
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    for address, heading in {
        "/": "Now and next",
        f"/lecture?lecture={lecture.id}": "CS101",
        "/course/settings?course=CS101": "CS101",
        "/student?student=ada": "Consent",
        "/students": "Students",
        "/accounts": "Accounts",
        "/account?name=okafor": "okafor",
        "/audit": "Audit trail",
        "/me": "API tokens",
        "/settings": "Settings",
        "/notice": "Your data",
        "/login": "Log in",
        "/nowhere": "Not found",
    }.items():
        page.goto(address)
        check(page, heading)


def test_the_roster_catches_up_by_itself_after_a_restart(browser, app, admin, records, lecture):
    with running(app) as url:
        pass  # only to find a free port
    port = urlsplit(url).port
    with browsing(browser, url) as page:
        with running(app, port):
            page.goto(login_link(app, admin, f"/lecture?lecture={lecture.id}"))
            expect(page.locator("#roster")).to_have_attribute("data-live", "true")
        expect(page.get_by_text("The connection is lost")).to_be_visible()
        row(page, "ben").get_by_role("button", name="Late", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        record_attendance(records, lecture.id, "ada", "present", "face")
        with running(app, port):
            expect(row(page, "ada")).to_have_attribute("data-status", "present")
            expect(row(page, "ben")).to_have_attribute("data-status", "not yet")
            expect(page.get_by_text("The connection is lost")).to_be_hidden()


def test_the_class_list_leaves_the_screen_when_the_login_ends(page, records, lecture):
    page.goto(f"/lecture?lecture={lecture.id}")
    expect(page.locator("#roster")).to_have_attribute("data-live", "true")
    with records.writing() as sql:
        sql.execute("UPDATE logins SET seen_at = seen_at - idle_s")
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()
    fill(page, name="Grace", password=PASSWORD)
    press(page, "Log in")
    expect(row(page, "ada")).to_be_visible()
