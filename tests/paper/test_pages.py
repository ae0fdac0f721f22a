"""The paper sheets' pages, in a browser."""

import pytest
from playwright.sync_api import expect

from rollmark.paper.review import starting
from rollmark.paper.rows.owners import in_order
from rollmark.records.courses import list_students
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
    NAMES,
    enrol_on_pad,
    jpeg,
    lecture,
    other_page,
    photo,
    signed_page,
)
from tests.web.site import assert_accessible, browsing, lecturer, logged_in, running

ROWS = ((ADA, "Brian Newcomer"), *((each, NAMES[each]) for each in (BEN, CHANDRA, DOLORES)))


@pytest.fixture
def app(records, galleries):
    return create_app(records)


@pytest.fixture
def held(records, galleries):
    return lecture(records)


@pytest.fixture
def page(browser, app, records):
    phone = {"width": 390, "height": 800}
    with running(app) as url, browsing(browser, url, viewport=phone) as page:
        page.set_default_timeout(120_000)
        page.request.get(login_link(app, lecturer(records, "lin", "CS101")), max_redirects=0)
        yield page


def upload(page, held, *pictures, heads=""):
    page.goto(f"/lecture/sheets?lecture={held.id}" if held else "/course/sheets?course=CS101")
    contents = (each if isinstance(each, bytes) else jpeg(each) for each in pictures)
    page.get_by_label("Photos or scans").set_input_files(
        [
            {"name": f"{n}.jpg", "mimeType": "image/jpeg", "buffer": c}
            for n, c in enumerate(contents)
        ]
    )
    page.get_by_label("Head count").fill(heads)
    page.get_by_role("button", name="Read").click()
    page.wait_for_url("**/sheets/review?*")


def tick(page, student):
    return page.get_by_role("checkbox", name=f"Present : {NAMES[student]}")


def confirm(page, said):
    page.get_by_role("button", name="Confirm").click()
    page.get_by_text(f"From the sheet: {said}.").wait_for()


@pytest.mark.browser
def test_a_lecturer_enlarges_a_cell_settles_a_doubt_and_confirms(page, records, galleries, held):
    enrol_on_pad(galleries, ADA, BEN, EMEKA)
    rows = {ADA: ADA, BEN: ADA, EMEKA: FARAH, DOLORES: DOLORES}
    upload(page, lecture(records, 1), photo(signed_page(records, held, rows)), heads="3")
    expect(page.get_by_text("4 people signed")).to_be_visible()
    expect(page.get_by_text("For Mon 5 Oct 2026").first).to_be_visible()
    expect(page.get_by_text("0.jpg, page 1 is for another lecture")).to_be_visible()
    assert_accessible(page)
    small = page.get_by_role("button", name="Enlarge: Ada Obi")
    small.click()
    assert page.get_by_label("The cell").bounding_box()["width"] > 2 * small.bounding_box()["width"]
    page.get_by_role("button", name="Close").click()
    doubt = page.locator("article", has=page.get_by_role("heading", name=NAMES[EMEKA]))
    assert doubt.locator(".references img").count() == 3
    doubt.get_by_label("Present").check()
    expect(page.get_by_text("This marks 3 present, leaves 1 to review.")).to_be_visible()
    assert current_marks(records, held.id) == {}
    confirm(page, "3 marked present, 1 left to review")
    methods = {student: mark.method for student, mark in current_marks(records, held.id).items()}
    assert methods == {ADA: "sheet", DOLORES: "sheet", EMEKA: "lecturer"}
    assert [review.student for review in list_reviews(records, held.id)] == [BEN]


@pytest.mark.browser
def test_choices_outlast_each_other_a_reload_back_and_a_colleagues_upload(
    page, app, records, held, monkeypatch
):
    upload(page, None, other_page(ROWS))
    colleague = logged_in(app, lecturer(records, "okafor", "CS101"))
    files = {"files": ("theirs.jpg", jpeg(other_page(ROWS)) + bytes(30_000_000))}
    colleague.post("/sheets/upload?course=CS101", files=files).raise_for_status()
    monkeypatch.delattr(starting, "inspect_page")  # the pages are not read again
    page.get_by_role("combobox", name="Lecture").select_option(held.id)
    expect(page.locator(".question")).to_contain_text("Brian Newcomer")
    tick(page, BEN).uncheck()
    page.get_by_label("Student of row 1").select_option(FARAH)
    page.get_by_label("Student of row 3").select_option(EMEKA)
    page.reload()
    page.get_by_role("link", name="Paper sheets").click()
    expect(page.get_by_role("link", name="Continue")).to_have_count(1)
    page.go_back()
    expect(tick(page, BEN)).not_to_be_checked()
    assert_accessible(page)
    confirm(page, "3 marked present")
    assert set(current_marks(records, held.id)) == {FARAH, EMEKA, DOLORES}
    page.go_back()
    expect(page.get_by_text("has been confirmed or erased")).to_be_visible()


@pytest.mark.browser
def test_a_sheet_read_again_marks_whoever_it_shows_as_present(page, records, held):
    upload(page, held, other_page(ROWS))
    tick(page, BEN).uncheck()
    confirm(page, "2 marked present, 1 without a student")
    upload(page, held, other_page(ROWS), b"no picture", other_page(ROWS, signed=False))
    expect(page.get_by_text("Left out. 1.jpg is not a picture")).to_be_visible()
    page.get_by_label("Leave this page out").last.check()
    expect(page.get_by_text("Already present.")).to_have_count(2)
    expect(page.get_by_text("Read before, and left without a mark.")).to_be_visible()
    page.get_by_label("Student of row 1").select_option(ADA)
    confirm(page, "2 marked present, 2 had a mark already")
    assert set(current_marks(records, held.id)) == {ADA, BEN, CHANDRA, DOLORES}


@pytest.mark.browser
def test_confirm_waits_for_a_lost_connection_and_refuses_a_stale_window(page, records, held):
    upload(page, held, other_page(ROWS))
    stale = page.context.new_page()
    stale.goto(page.url)
    page.context.set_offline(True)
    tick(page, BEN).uncheck()
    expect(page.get_by_text("Not saved yet.")).to_be_visible()
    expect(page.get_by_role("button", name="Confirm")).to_be_disabled()
    page.context.set_offline(False)
    expect(page.get_by_text("This marks 2 present.")).to_be_visible()
    stale.get_by_role("button", name="Confirm").click()
    expect(stale.get_by_text("the review had changed")).to_be_visible()
    expect(tick(stale, BEN)).not_to_be_checked()
    assert current_marks(records, held.id) == {}


@pytest.mark.browser
def test_the_rosters_order_is_that_of_the_lectures_page(page, records, held):
    names = "Zoë Ng;zoe Adams;Émile Roy;Emil Roy;O'Neil Pat;Oliver Tam;O Min;Łukasz Baran;Lyn Wu"
    names += ";Ann-Marie Fox;Ann Zed;Anna Bell;Student 10;Student 9;Ольга Ким;Øystein Dahl;王芳"
    add_students(records, **{f"s{n}": name for n, name in enumerate(names.split(";"))})
    page.goto(f"/lecture?lecture={held.id}")
    listed = in_order(list_students(records, "CS101"), "name")
    expect(page.locator("#roster bdi")).to_have_text([student.name for student in listed])


def test_an_edit_that_no_page_offers_changes_nothing(app, records, held):
    client = logged_in(app, lecturer(records, "lin", "CS101"))
    files = {"files": ("a.jpg", jpeg(signed_page(records, held, {}).pixels))}
    query = client.post("/sheets/upload?course=CS101", files=files).url.query.decode()
    for name in ("row-0-99", "row-7-0", "order", "lecture-0-4", "cell-0-0", ""):
        refused = client.post(f"/sheets/edit?{query}&revision=0", json={"row-0-0": BEN, name: ADA})
        assert refused.status_code == 400, name
    assert records.value("SELECT revision FROM sheet_reviews") == 0


def test_a_lecturer_can_neither_print_nor_read_anothers_course(app, records):
    add_students(records, "MA200", zed="Zed")
    held, client = lecture(records), logged_in(app, lecturer(records, "lin", "MA200"))
    assert client.post("/sheets/print?course=CS101", data={"lecture": held.id}).status_code == 404
    assert client.post("/sheets/print?course=MA200", data={"lecture": held.id}).status_code == 400
    files = {"files": ("a.jpg", jpeg(signed_page(records, held, {ADA: ADA}).pixels))}
    refused = client.post("/sheets/upload?course=MA200", files=files)
    assert refused.status_code == 400 and "Ada" not in refused.text
    assert client.post("/sheets/print/enrolment?course=MA200").content.startswith(b"%PDF")
