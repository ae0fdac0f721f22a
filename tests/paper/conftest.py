import itertools

import pytest

from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers
from rollmark.paper.printing import pdf
from rollmark.settings import load_settings
from tests.factories import add_students
from tests.paper.classroom import NAMES


@pytest.fixture(scope="session")
def matchers(tmp_path_factory):
    return Matchers(load_settings(tmp_path_factory.mktemp("matchers")))


@pytest.fixture
def galleries(records, matchers):
    add_students(records, **NAMES)
    return Galleries(records, matchers)


@pytest.fixture(autouse=True)
def page_ids(monkeypatch):
    """A random id changes the page's QR code, which shifts its signatures' scores a little."""
    numbers = itertools.count(1)
    monkeypatch.setattr(pdf, "new_page_id", lambda: f"{next(numbers):012X}")
