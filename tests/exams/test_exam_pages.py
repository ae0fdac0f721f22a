import shutil

import pytest
from playwright.sync_api import expect

from rollmark.enrollment.rights import forget
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.web.app import create_app
from rollmark.web.pages.login import login_link
from tests.exams.hands import save, written
from tests.factories import add_students, operator
from tests.web.site import assert_accessible, browsing, lecturer, logged_in, running

FINAL = {"course": "CS101", "exam": "final"}


def test_a_lecturer_reaches_only_the_exams_and_students_of_their_own_course(checked):
    add_students(checked, "LAW1", zed="Zed Kay")
    client = logged_in(create_app(checked), lecturer(checked, "okafor", "LAW1"))
    assert client.get("/exams/results", params=FINAL).status_code == 404
    assert client.get("/exams/report", params=FINAL | {"student": "ben"}).status_code == 404
    assert client.post("/exams/remove", params=FINAL).status_code == 404
    sent = {"files": {"files": ("ben.png", b"x")}, "data": {"modified_ms": 0, "consent": "on"}}
    refused = client.post("/exams/references?course=LAW1", **sent)
    assert "starts with a student's id" in refused.json()["error"]


def test_the_page_enrols_nobody_without_consent(checked, sat):
    client = logged_in(create_app(checked), lecturer(checked, "okafor", "CS101"))
    files = {"files": ("fay.png", (sat.scripts / "fay.png").read_bytes())}
    refused = client.post("/exams/references?course=CS101", files=files, data={"modified_ms": 0})
    assert "without consent" in refused.json()["error"]


def test_the_average_hand_is_learnt_once_until_its_references_change(checked, monkeypatch):
    learnt = []
    monkeypatch.setattr(
        HandwritingEngine, "learn_class", lambda _, hands: learnt.append(len(hands))
    )
    client = logged_in(create_app(checked), lecturer(checked, "okafor", "CS101"))
    for student in ("ada", "cy", "dee"):
        sent = {"files": {"files": (f"{student}.png", b"x")}, "data": {"modified_ms": 0}}
        client.post("/exams/scripts", params=FINAL, **sent).raise_for_status()
    forget(operator(checked), "ben")
    assert "No script (1)" in client.get("/exams/results", params=FINAL).text
    assert learnt == [5, 4]


@pytest.mark.browser
def test_an_examiner_enrols_resumes_a_check_and_reads_a_report(checked, sat, browser, tmp_path):
    app, account = create_app(checked), lecturer(checked, "okafor", "CS101")
    save(tmp_path / "known" / "fay" / "neat.png", written(5))
    scripts = shutil.copytree(sat.scripts, tmp_path / "final")
    with running(app) as url, browsing(browser, url) as page:
        page.goto(login_link(app, account))
        page.goto("/course?course=CS101")
        page.get_by_role("link", name="Exams").click()
        page.get_by_label("Folder of samples").set_input_files(tmp_path / "known")
        page.get_by_label("agreed to the use of their handwriting").check()
        page.get_by_role("button", name="Enrol", exact=True).click()
        expect(page.get_by_text("Enrolled 1 of 1.")).to_be_visible(timeout=60_000)
        page.locator("[name=exam]").fill("final")
        page.get_by_label("Folder of scripts").set_input_files(scripts)
        sent = []
        page.on("request", lambda request: "/exams/scripts" in request.url and sent.append(request))
        page.get_by_role("button", name="Check", exact=True).click()
        page.get_by_role("link", name="See the results").click(timeout=60_000)
        assert len(sent) == 1
        expect(page.get_by_role("heading", name="Nothing found (2)")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("link", name="Ben <b>Ng</b>", exact=True).click()
        expect(page.locator(".answer strong")).to_have_text("Different writer")
        assert_accessible(page)
