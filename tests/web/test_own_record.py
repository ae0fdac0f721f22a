"""A student's own record: by link, on paper and in their data file."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing
from datetime import date

import openpyxl
import pypdfium2
import pytest

import rollmark
from rollmark.accounts.actor import Actor
from rollmark.accounts.management import add_account
from rollmark.enrollment.own_record import chosen_students
from rollmark.enrollment.record_links import issue_links
from rollmark.enrollment.rights import export_student
from rollmark.records.days import Days
from rollmark.records.leave import add_leave
from rollmark.records.marks import correct, record_attendance
from rollmark.records.terms import Term, save_term
from rollmark.settings import change_settings
from rollmark.teaching.watching import tag_student
from tests.factories import operator
from tests.files.builders import WEEK, enrol, mondays
from tests.web.site import PASSWORD, assert_accessible, browsing, lecturer, logged_in, visitor

ADDRESS = "--address", "https://localhost:8443"


@pytest.fixture(autouse=True)
def term_so_far(records, clock):
    """Of four lectures Ada came to one, missed one and was on leave for one."""
    enrol(records, ("007", "Ada Obi", "ada@example.edu"), ("008", "=Ben Wu"))
    enrol(records, ("007", "Ada Obi"), ("009", "Cy Fox"), course="MA201")
    first, second, *_ = mondays(records, 4)
    record_attendance(records, first, "007", "present", "face")
    correct(records, second, "008", "late", who="grace", reason="Bus strike")
    add_leave(records, "007", None, Days(date(2026, 10, 19), date(2026, 10, 19)), "Flu", who="olu")
    for student, visa in (("007", "Tier 4"), ("008", "No")):
        tag_student(operator(records), student, {"visa": visa})
    clock.at += 2 * WEEK + 86400


def statuses(text):
    return re.findall(r"</svg>(Present|Late|Absent|Excused|Not yet)<", text)


def link_of(cli, student="007"):
    return cli("record", "link", student, *ADDRESS).out.strip()


def phone(app):
    return visitor(app, "https://localhost", "192.0.2.7")


def test_a_link_shows_one_student_s_lectures_and_rates_and_nothing_else(app, cli):
    link, student = link_of(cli), phone(app)
    shown = student.get(link)
    assert statuses(shown.text) == ["Excused", "Absent", "Present", "Not yet"]
    assert all(text in shown.text for text in ("Ada Obi", "50%", "Below 80%", "MA201"))
    assert not re.search("Ben|Cy Fox|Flu|Tier|Bus|<form", shown.text)
    assert (shown.headers["cache-control"], dict(student.cookies)) == ("no-store", {})
    assert "Ben" not in student.get(f"{link}&student=008").text
    assert student.post(link).status_code == 405
    assert student.get(link[:-1]).status_code == 403


def test_revoking_ends_all_of_a_student_s_links_and_nobody_else_s(app, cli):
    first, second, ben = link_of(cli), link_of(cli), link_of(cli, "008")

    def working(*links):
        return [phone(app).get(each).status_code == 200 for each in links]

    assert working(first, second) == [True, True]
    assert cli("record", "revoke", "007").code == 0
    third = link_of(cli)
    assert working(first, second, third, ben) == [False, False, True, True]
    assert cli("record", "revoke").code == 1
    cli("record", "revoke", "--all")
    assert working(third, ben) == [False, False]


def test_the_database_holds_no_link_and_a_restore_revives_none(app, cli, records, tmp_path):
    link = link_of(cli)
    with closing(sqlite3.connect(records.path)) as sql:
        assert link.partition("=")[2] not in "".join(sql.iterdump())
    (tmp_path / "stick").mkdir()
    assert cli("backup", tmp_path / "stick").code == 0
    cli("record", "revoke", "007")
    later = link_of(cli)
    records.close()
    assert cli("restore", *(tmp_path / "stick").glob("*.db")).code == 0
    assert [phone(app).get(each).status_code for each in (link, later)] == [403, 200]


def test_the_record_is_the_current_term_s_and_earlier_ones_stay_readable(app, cli, records):
    save_term(records, Term("Early", Days(date(2026, 10, 1), date(2026, 10, 10))))
    save_term(records, Term("Late", Days(date(2026, 10, 11), date(2026, 12, 18))))
    link = link_of(cli)
    assert statuses(phone(app).get(link).text) == ["Excused", "Absent", "Not yet"]
    assert statuses(phone(app).get(f"{link}&term=Early").text) == ["Present"]
    assert json.loads(cli("record", "show", "007", "--term", "early", "--json").out)["rate"] == 1


def test_the_mail_merge_has_each_student_once_with_a_link_that_works(app, cli, home, tmp_path):
    assert "web.phones" in cli("record", "links", tmp_path / "a.csv").err
    assert "https://" in cli("record", "link", "007", "--address", "http://example.edu").err
    assert list(tmp_path.glob("*a.csv*")) == []
    change_settings(home, {"web": {"phones": True, "hosts": ["localhost"]}})
    assert "Links: 3. With no email: 2." in cli("record", "links", tmp_path / "a.csv").out
    ben, ada, cy = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [*ada.values()][:4] == ["007", "Ada Obi", "Ada", "ada@example.edu"]
    assert (ben["name"], (tmp_path / "a.csv").stat().st_mode & 0o077) == ("'=Ben Wu", 0)
    assert "Cy Fox" in phone(app).get(cy["link"]).text
    cli("record", "links", tmp_path / "b.xlsx", "--course", "cs101", "--tag", "visa")
    assert [row[0] for row in openpyxl.load_workbook(tmp_path / "b.xlsx").active.values][1:] == [
        "007"
    ]


def pages_of(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def test_on_paper_each_student_has_pages_of_their_own_with_every_lecture(cli, records, tmp_path):
    mondays(records, 200, taken=False)
    assert cli("record", "print", tmp_path / "all.pdf", "--course", "CS101").code == 0
    pages = pages_of((tmp_path / "all.pdf").read_bytes())
    assert [page.splitlines()[0] for page in pages] == ["=Ben Wu"] * 2 + ["Ada Obi"] * 2
    assert "Mon 12 Oct 2026 09:00 Absent" in pages[2]
    assert "".join(pages[2:]).count("09:00") == 200


def test_the_office_exports_links_and_a_lecturer_prints_only_their_own_courses(app, records, admin):
    office = logged_in(app, add_account(operator(records), "olu", PASSWORD, "office"))
    form = {"address": "https://localhost", "course": "MA201"}
    book = openpyxl.load_workbook(
        io.BytesIO(office.post("/students/records/links", data=form).content)
    )
    (_, (*_, link), _) = book.active.values
    assert "1 link in use" in office.get("/student/record?student=007").text
    theirs = logged_in(app, lecturer(records, "okafor", "MA201"))
    for path in (
        "/students/records/links",
        "/students/records/revoke",
        "/student/record/link",
        "/student/record/revoke",
    ):
        assert theirs.post(f"{path}?student=007", data=form).status_code == 403
    assert "CS101" not in theirs.get("/student/record?student=007").text
    printed = "".join(pages_of(theirs.get("/students/records/print").content))
    assert ("Ada" in printed, "CS101" in printed, "Ben" in printed) == (True, False, False)
    assert theirs.get("/students/records/print?student=008").status_code == 404
    assert theirs.get("/students/records/print?tag=visa").status_code == 403
    assert phone(app).get(link).status_code == 200
    office.post("/student/record/revoke?student=007")
    assert phone(app).get(link).status_code == 403


def test_their_data_file_has_their_absences_and_a_lecturer_s_copy_no_secret(records):
    held = export_student(operator(records), "007")
    course = held["attendance"][0]
    assert [each["status"] for each in course["lectures"]] == [
        "present",
        "absent",
        "excused",
        "not yet",
    ]
    assert (course["absent"], course["rate"], held["leave"][0]["reason"]) == (1, 0.5, "Flu")
    assert held["tags"] == [{"name": "visa", "value": "Tier 4"}]
    theirs = Actor.of(records, lecturer(records, "okafor", "CS101", "MA201"))
    copy = export_student(theirs, "007")
    assert copy["attendance"] == held["attendance"]
    assert not re.search("Flu|visa|Tier", json.dumps(copy))


def test_python_reads_a_record_and_issues_and_revokes_links(app, home):
    with rollmark.Site(home) as site:
        assert site.own_record("008")[0]["late"] == 1
        links = site.record_links("https://localhost")
        site.revoke_links("008")
    assert [phone(app).get(links[each]).status_code for each in ("007", "008")] == [200, 403]


def test_the_page_suits_a_phone(browser, url, records):
    me = operator(records)
    (row,) = issue_links(me, chosen_students(me, ["007"]), url)
    with browsing(browser, url, viewport={"width": 360, "height": 740}) as page:
        page.goto(row.link)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert_accessible(page)
