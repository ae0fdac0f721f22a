import pytest
from playwright.sync_api import expect

from rollmark.records.marks import current_marks
from rollmark.web.app import create_app
from rollmark.web.pages.login import login_link
from tests.web.site import administrator, assert_accessible, browsing, lecturer, logged_in, running


@pytest.fixture
def app(records):
    return create_app(records)


@pytest.mark.browser
def test_a_lecturer_marks_those_they_confirm(browser, app, records, lecture, class_photo):
    with running(app) as url, browsing(browser, url) as page:
        page.request.get(login_link(app, administrator(records)), max_redirects=0)
        page.goto(f"/lecture?lecture={lecture.id}")
        page.get_by_role("link", name="Class photo").click()
        page.get_by_label("Photos").set_input_files(class_photo)
        page.get_by_role("button", name="Find the students").click(timeout=120_000)
        page.get_by_label("Ada <b>Obi</b>").uncheck()
        assert_accessible(page)
        assert current_marks(records, lecture.id) == {}
        page.get_by_role("button", name="Mark them present").click()
        expect(page.get_by_text("Marked 1 present")).to_be_visible(timeout=30_000)
    assert list(current_marks(records, lecture.id)) == ["ben"]


@pytest.mark.browser
def test_a_name_is_corrected_and_a_missed_student_named(
    browser, app, records, lecture, class_photo
):
    with running(app) as url, browsing(browser, url) as page:
        page.request.get(login_link(app, administrator(records)), max_redirects=0)
        page.goto(f"/class-photo?lecture={lecture.id}")
        page.get_by_label("Photos").set_input_files(class_photo)
        page.get_by_role("button", name="Find the students").click(timeout=120_000)
        missed = page.get_by_role("group", name="Looked for, and not found").get_by_label("Cy Lee")
        unasked = page.get_by_role("group", name="Not looked for").get_by_label("Dee Fox")
        page.get_by_label("Correct face 2").select_option("cy")
        page.get_by_role("combobox", name="Face 4", exact=True).select_option("dee")
        expect(page.get_by_role("checkbox", name="Ben Roy")).not_to_be_checked()
        expect(missed).to_be_checked()
        expect(unasked).to_be_checked()
        expect(page.locator("#to-mark")).to_have_text("3")
        greys = "c => new Set(c.getContext('2d').getImageData(0, 0, 144, 144).data).size"
        assert page.locator("canvas").last.evaluate(greys) > 100
        page.get_by_role("button", name="Mark them present").click()
        expect(page.get_by_text("Marked 3 present")).to_be_visible()
    methods = {student: mark.method for student, mark in current_marks(records, lecture.id).items()}
    assert methods == {"ada": "photo", "cy": "lecturer", "dee": "lecturer"}


@pytest.mark.parametrize(
    ("photos", "message"), [([b"not a photo"], "a.jpg is not a picture"), ([b"1"] * 9, "at most 8")]
)
def test_a_bad_upload_is_explained(app, records, lecture, photos, message):
    client = logged_in(app, administrator(records))
    files = [("photos", ("a.jpg", content)) for content in photos]
    answer = client.post("/class-photo", params={"lecture": lecture.id}, files=files)
    assert answer.status_code == 400 and message in answer.text


@pytest.mark.parametrize("match", ['["dee", 1]', '["nobody", 1]', '["ada", 7]', "ada", []])
def test_a_confirmation_that_no_photo_could_give_is_refused(app, records, lecture, match):
    client = logged_in(app, administrator(records))
    answer = client.post(f"/class-photo/confirm?lecture={lecture.id}", data={"match": match})
    assert answer.status_code in (400, 422)
    assert current_marks(records, lecture.id) == {}


def test_another_courses_lecturer_can_neither_search_nor_mark(app, records, lecture, class_photo):
    client, query = logged_in(app, lecturer(records, "alan")), {"lecture": lecture.id}
    searched = client.post("/class-photo", params=query, files={"photos": class_photo.read_bytes()})
    marked = client.post("/class-photo/confirm", params=query, data={"match": '["ada", 1]'})
    assert (searched.status_code, marked.status_code) == (404, 404)
