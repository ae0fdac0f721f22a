"""An office account reads every course, and changes nothing but what was opened to it."""

import pytest

from rollmark.accounts.actor import Actor
from rollmark.accounts.management import add_account, set_courses
from rollmark.accounts.permissions import manageable, require_office
from rollmark.errors import ForbiddenError, InputError
from rollmark.messages import Message
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.web.access import is_teaching_page
from rollmark.web.pages.login import login_link
from tests.factories import operator
from tests.web.site import PASSWORD, assert_accessible, browsing, lecturer, logged_in
from tests.web.test_access import NEED_A_SECRET, PUBLIC, routes

# Whoever opens another change to the office adds it here.
OPEN = ("/me/", "/login/alive", "/logout", "/doors/sync", "/terms", "/student/record/")
OPEN += ("/department/", "/student/excuse", "/student/joined", "/student/left", "/student/tag")
OPEN += ("/students/records/",)


@pytest.fixture
def account(records, admin):
    return add_account(operator(records), "olu", PASSWORD, "office")


@pytest.fixture
def office(app, account):
    return logged_in(app, account)


def test_the_office_reads_every_course_and_student(office, lecture):
    query = {"course": "CS101", "lecture": lecture.id, "student": "ada"}
    for path in ("/course/students", "/course/register", "/lecture", "/student", "/students"):
        assert "Ada Obi" in office.get(path, params=query).text, path
    assert office.get("/course/export", params=query).status_code == 200
    assert "MA201" in office.get("/").text


def test_the_office_reaches_no_picture_and_no_account(office, records, lecture):
    ask_lecturer(records, lecture.id, "ada", Message("too-dark"), face_jpeg=b"a face")
    (review,) = list_reviews(records, lecture.id)
    query = {"course": "CS101", "lecture": lecture.id, "student": "ada", "review": review.id}
    for path in (
        *("/review/picture", "/review/references", "/student/export", "/enrol", "/exams"),
        *("/sheets/picture", "/settings/camera/preview", "/accounts", "/audit", "/settings"),
    ):
        assert office.get(path, params=query | {"kind": "face"}).status_code == 403, path


@pytest.mark.filterwarnings("ignore:Duplicate Operation ID")
def test_every_other_change_is_refused(app, office):
    changes = [path for method, path in routes(app) if method == "POST"]
    closed = [p for p in changes if not p.startswith(OPEN) and p not in PUBLIC | NEED_A_SECRET]
    closed = [
        path for path in closed if not path.startswith("/door/input")
    ]  # the screen has no login
    assert len(closed) > 40
    for path in closed:
        assert office.post(path).status_code == 403, path
    assert office.post("/me/tokens", data={"label": "dashboard"}).url.path == "/me"


def test_its_pages_offer_nothing_that_it_is_refused(browser, app, url, account, records, lecture):
    ask_lecturer(records, lecture.id, "ada", Message("too-dark"), face_jpeg=b"a face")
    targets = """() => [...document.querySelectorAll("a, button, img")]
        .filter(each => each.checkVisibility()).map(each => {
            const dialog = document.getElementById(each.dataset.open);
            const form = dialog?.querySelector("form") ?? each.form;
            const action = form?.method == "post" && form.getAttribute("action");
            const posted = each.dataset.post ?? action;
            return [posted, each.getAttribute("href") ?? each.getAttribute("src")];
        })"""
    query = f"?course=CS101&student=ada&lecture={lecture.id}"
    with browsing(browser, url) as page:
        page.request.get(login_link(app, account), max_redirects=0)
        for path in ("/", "/course", "/course/students", "/lecture", "/student", "/doors"):
            page.goto(path + query)
            found = page.evaluate(targets)
            assert len(found) > 5
            assert [post for post, _ in found if post and not post.startswith(OPEN)] == [], path
            links = [link.partition("?")[0] for _, link in found if link]
            assert [link for link in links if is_teaching_page(link)] == [], path
        assert_accessible(page)


def test_the_office_s_powers_are_no_lecturer_s(records, account, lecture):
    require_office(Actor.of(records, account))
    assert manageable(Actor.of(records, account), ["ada"]) == set()
    with pytest.raises(ForbiddenError):
        require_office(Actor.of(records, lecturer(records, "okafor", "CS101")))
    with pytest.raises(InputError, match="sees every course"):
        set_courses(operator(records), "olu", ["CS101"])
