import shutil

import pytest

from rollmark.demo.lecture import COURSE, enrol_class
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.records.lectures import start_lecture
from rollmark.settings import load_settings
from rollmark.simulation.doorway import Doorway
from tests.door.classroom import CLASS_SIZE
from tests.factories import MONDAY_9AM


@pytest.fixture(scope="session")
def matchers(tmp_path_factory):
    return Matchers(load_settings(tmp_path_factory.mktemp("defaults")))


@pytest.fixture(scope="session")
def enrolled_home(tmp_path_factory, matchers):
    home = tmp_path_factory.mktemp("enrolled")
    records = Records(load_settings(home), SimulatedClock(MONDAY_9AM))
    enrol_class(Galleries(records, matchers), CLASS_SIZE)
    records.close()
    return home


@pytest.fixture
def records(home, clock, enrolled_home):
    """A site whose four students are enrolled."""
    shutil.copytree(enrolled_home, home)
    records = Records(load_settings(home), clock)
    yield records
    records.close()


@pytest.fixture
def galleries(records, matchers):
    return Galleries(records, matchers)


@pytest.fixture
def lecture(records):
    return start_lecture(records, COURSE)


@pytest.fixture
def doorway(records, lecture, matchers):
    return Doorway(records, fps=10, matchers=matchers)
