import pytest

from rollmark.records.marks import current_marks
from rollmark.records.reviews import list_reviews
from rollmark.web.app import create_app
from rollmark.web.pages.login import login_link
from tests.factories import add_students
from tests.paper.classroom import (
    ADA,
    BEN,
    CHANDRA,
    DOLORES,
    EMEKA,
    FARAH,
    IDS,
    NAMES,
    enrol_on_pad,
    invented,
    jpeg,
    lecture,
    photo,
    signed_page,
)
from tests.web.site import assert_accessible, browsing, lecturer, logged_in, running
from training.sheets import layouts


@pytest.fixture
def app(records, galleries):
    return create_app(records)


@pytest.mark.browser
def test_a_lecturer_uploads_from_a_phone_settles_a_doubt_and_confirms(
    browser, app, records, galleries
):
    enrol_on_pad(galleries, ADA, BEN, EMEKA)
    held = lecture(records)
    picture = photo(
        signed_page(records, held, {ADA: ADA, BEN: ADA, EMEKA: FARAH, DOLORES: DOLORES})
    )
    with (
        running(app) as url,
        browsing(browser, url, viewport={"width": 390, "height": 800}) as page,
    ):
        page.set_default_timeout(120_000)
        page.request.get(login_link(app, lecturer(records, "lin", "CS101")), max_redirects=0)
        page.goto(f"/lecture/sheets?lecture={held.id}")
        page.get_by_label("Photos or scans").set_input_files(
            {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": jpeg(picture)}
        )
        page.get_by_label("Head count").fill("3")
        page.get_by_role("button", name="Read").click()
        page.get_by_text("4 people signed").wait_for()
        assert_accessible(page)
        assert current_marks(records, held.id) == {}
        doubt = page.locator(".review", has_text=NAMES[EMEKA])
        assert doubt.locator(".references img").count() == 3
        doubt.get_by_label("Present").check()
        page.get_by_role("button", name="Confirm").click()
        page.get_by_text("3 marked present, 1 left to review").wait_for()
    methods = {student: mark.method for student, mark in current_marks(records, held.id).items()}
    assert methods == {ADA: "sheet", DOLORES: "sheet", EMEKA: "lecturer"}
    assert [review.student for review in list_reviews(records, held.id)] == [BEN]


def test_a_foreign_sheet_asks_for_its_lecture_and_for_rows_it_cannot_tie(app, records):
    held, client = lecture(records), logged_in(app, lecturer(records, "lin", "CS101"))
    sheet = invented(
        layouts.six_rows,
        0,
        ids=["777", *IDS[1:]],
        names=["Nobody Known", *list(NAMES.values())[1:]],
    )
    asked = client.post(
        "/sheets/upload?course=CS101", files={"files": ("a.jpg", jpeg(photo(sheet.page)))}
    )
    assert "Which lectures" in asked.text
    query = f"{asked.url.query.decode()}&column={held.id}"
    assert 'name="row-0"' in client.get(f"/sheets/review?{query}").text
    client.post(f"/sheets/confirm?{query}&row-0={ADA}", data={"cell-0-0-2": "absent"})
    marked = current_marks(records, held.id)
    assert ADA in marked and CHANDRA not in marked


def test_a_lecturer_can_neither_print_nor_read_anothers_course(app, records):
    add_students(records, "MA200", zed="Zed")
    held, client = lecture(records), logged_in(app, lecturer(records, "lin", "MA200"))
    assert client.post("/sheets/print?course=CS101", data={"lecture": held.id}).status_code == 404
    assert client.post("/sheets/print?course=MA200", data={"lecture": held.id}).status_code == 400
    files = {"files": ("a.jpg", jpeg(signed_page(records, held, {ADA: ADA}).pixels))}
    refused = client.post("/sheets/upload?course=MA200", files=files)
    assert refused.status_code == 400 and "Ada" not in refused.text
    assert client.post("/sheets/print/enrolment?course=MA200").content.startswith(b"%PDF")
