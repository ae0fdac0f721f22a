"""The audit trail is the same whichever front end acted."""

import json
import re

import pytest
from playwright.sync_api import expect

import rollmark
from rollmark.records.audit import audit_trail
from rollmark.records.lectures import start_lecture
from tests.factories import add_students

RENAMED = "ID,Name,Email\nada,Ada Obi-King,ada@example.edu\nben,Ben Wu,\n"


def trail(records, search=""):
    return [(e.action, e.subject, e.detail) for e in audit_trail(records, 100, search)][::-1]


def by_page(client, **_):
    preview = client.post("/import?kind=roster", data={"course": "CS101"}, files={"file": RENAMED})
    client.post("/import/confirm", params=preview.url.params)
    client.get("/course/export?course=CS101&kind=csv")
    client.post("/student/forget?student=ada")


def by_command(cli, tmp_path, **_):
    cli("roster", "import", tmp_path / "class.csv", "--course", "CS101")
    cli("export", "--course", "CS101", tmp_path / "out.csv")
    cli("forget", "ada")


def by_python(tmp_path, **_):
    with rollmark.Site() as site:
        site.import_roster("CS101", tmp_path / "class.csv")
        site.export("CS101", tmp_path / "out.csv")
        site.forget("ada")


@pytest.mark.parametrize("act", [by_page, by_command, by_python])
def test_a_rename_an_export_and_a_withdrawal_leave_the_same_entries(
    act, client, cli, records, lecture, tmp_path
):
    (tmp_path / "class.csv").write_text(RENAMED)
    before = len(trail(records))
    act(client=client, cli=cli, tmp_path=tmp_path)
    purposes = "class-photo", "face", "handwriting", "signature"
    assert trail(records)[before:] == [
        ("renamed a student", "ada", "Ada Obi → Ada Obi-King"),
        ("changed a student's email", "ada", "(none) → ada@example.edu"),
        ("imported a roster", "CS101: 1 changed name or email, 1 unchanged", ""),
        ("exported the register", "CS101", "csv"),
        *((f"withdrew consent to {purpose}", "ada", "notice 1") for purpose in purposes),
    ]


def test_consent_and_each_export_of_a_student_s_data_are_in_that_data(client, cli, lecture):
    client.post("/student/consent?student=ada", data={"purposes": "face", "guardian": "Mrs Obi"})
    client.get("/student/export?student=ada")
    held = json.loads(cli("student", "data", "ada").out)["audit"]
    assert [(entry["action"], entry["detail"]) for entry in held] == [
        ("recorded consent to face", "notice 1, guardian Mrs Obi"),
        *[("exported all that is held", "")] * 2,
    ]
    assert held[1]["who"] == "grace" and held[2]["who"].endswith("(command line)")


SEARCHES = {
    "lukasz": ["1"],
    "SØRENSEN łukasz": ["1"],
    "sorensen": ["1", "2"],
    "zoe": ["2"],
    "Søren": ["1", "2"],
    "ИВАН": ["3"],
    "%": [],
}


@pytest.fixture
def accents(records):
    add_students(records, **{"1": "Łukasz Sørensen", "2": "Zoë Sorensen", "3": "Иван Петров"})
    return start_lecture(records, "CS101")


@pytest.mark.parametrize("search", SEARCHES)
def test_the_trail_and_the_lists_find_a_name_whatever_its_case_and_accents(
    search, accents, client, cli
):
    for student in "123":
        cli("student", "exempt", student)
    for key, command in (
        ("subject", ["audit"]),
        ("id", ["lecture", "show", "--course", "CS101", "--lecture", accents.id]),
    ):
        lines = cli(*command, "--search", search, "--json").out.splitlines()
        assert [json.loads(line)[key] for line in lines] == SEARCHES[search]
    listed = client.get("/course/students", params={"course": "CS101", "search": search}).text
    assert re.findall(r'href="/student\?student=(\d)', listed) == SEARCHES[search]
    shown = client.get("/audit", params={"search": search}).text
    assert shown.count("exempted from the cue") == len(SEARCHES[search])


@pytest.mark.browser
def test_the_live_roster_finds_the_same_students(accents, page):
    page.goto(f"/lecture?lecture={accents.id}")
    for search, found in SEARCHES.items():
        page.fill("#search", search)
        expect(page.locator("#roster li:visible .id")).to_have_text(found)
