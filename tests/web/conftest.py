import pytest

from rollmark.records.lectures import start_lecture
from rollmark.web.app import create_app
from rollmark.web.pages.login import login_link
from tests.factories import add_students
from tests.web.site import administrator, browsing, logged_in, running


@pytest.fixture
def kiosk():
    """None. A test module that needs a door defines its own."""


@pytest.fixture
def app(records, kiosk):
    return create_app(records, kiosk)


@pytest.fixture
def admin(records):
    return administrator(records)


@pytest.fixture
def client(app, admin):
    return logged_in(app, admin)


@pytest.fixture
def lecture(records):
    """CS101, with Ada and Ben, is under way. MA201 has Cy."""
    add_students(records, ada="Ada Obi", ben="Ben Wu")
    add_students(records, "MA201", cy="Cy Fox")
    return start_lecture(records, "CS101")


@pytest.fixture
def url(app):
    with running(app) as url:
        yield url


@pytest.fixture
def page(browser, app, admin, url):
    with browsing(browser, url) as page:
        page.request.get(login_link(app, admin), max_redirects=0)
        yield page
