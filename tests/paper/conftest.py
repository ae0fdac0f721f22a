import pytest

from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers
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
