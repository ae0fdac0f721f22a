import pytest

from rollmark.enrollment.matchers import Matchers
from rollmark.settings import Settings
from rollmark.simulation.portraits import portraits


@pytest.fixture(scope="session")
def matchers(tmp_path_factory):
    return Matchers(Settings(home=tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def faces(matchers):
    return matchers.face


@pytest.fixture(scope="session")
def photos():
    return portraits()


@pytest.fixture(scope="session")
def portrait(photos):
    return photos[0][0]
