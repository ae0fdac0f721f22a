import pytest

from rollmark.demo.portraits import portraits
from rollmark.models.face import FaceEngine


@pytest.fixture(scope="session")
def faces():
    return FaceEngine()


@pytest.fixture(scope="session")
def photos():
    return portraits()


@pytest.fixture(scope="session")
def portrait(photos):
    return photos[0][0]
