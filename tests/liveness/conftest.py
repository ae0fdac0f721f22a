import pytest

from rollmark.models.face import FaceEngine
from rollmark.simulation.portraits import portraits


@pytest.fixture(scope="session")
def faces():
    return FaceEngine()


@pytest.fixture(scope="session")
def photos():
    return portraits()


@pytest.fixture(scope="session")
def portrait(photos):
    return photos[0][0]
