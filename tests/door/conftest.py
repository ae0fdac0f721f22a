import shutil
from dataclasses import replace

import pytest

from rollmark.demo.lecture import COURSE, enrol_class
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers
from rollmark.kiosk.service import Kiosk
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.records.lectures import start_lecture
from rollmark.records.marks import current_marks
from rollmark.records.reviews import failed_tries, list_reviews
from rollmark.settings import load_settings
from rollmark.simulation.doorway import Doorway
from rollmark.web.app import create_app
from rollmark.web.pages.door import door_link
from rollmark.web.pages.login import login_link
from tests.door.classroom import AMIR, BEN, CARLA, CLASS_SIZE, DEV, set_door
from tests.door.stepped import SLOW_MS, SteppedCamera
from tests.factories import MONDAY_9AM
from tests.web.site import administrator, browsing, running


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


@pytest.fixture
def quick(records, lecture, matchers):
    """A door with no liveness check, which needs few frames."""
    set_door(records, liveness=False)
    return Doorway(records, fps=4, matchers=matchers)


@pytest.fixture
def register(records, lecture):
    """The marks, the tries that each of the class has used, and who waits for the lecturer."""

    def read():
        marks = {s: mark.status for s, mark in current_marks(records, lecture.id).items()}
        tries = {p.id: failed_tries(records, lecture.id, p.id) for p in (AMIR, BEN, CARLA, DEV)}
        waiting = [(each.student, each.cause.code) for each in list_reviews(records, lecture.id)]
        return marks, {student: n for student, n in tries.items() if n}, waiting

    return read


@pytest.fixture
def scored(matchers, monkeypatch):
    """Gives the next signatures these ratios against a forger. No invented hand is doubtful."""

    def script(*llrs):
        verify, coming, given = matchers.signature.verify, list(llrs), {}

        def scripted(probe, template):
            ink = probe.path.tobytes()
            given[ink] = given[ink] if ink in given else coming.pop(0)
            return replace(verify(probe, template), llr=given[ink])

        monkeypatch.setattr(matchers.signature, "verify", scripted)

    return script


@pytest.fixture
def camera():
    return SteppedCamera()


@pytest.fixture
def app(records, camera, matchers):
    camera.kiosk = Kiosk(records, camera, matchers=matchers)
    return create_app(records, camera.kiosk)


@pytest.fixture
def tabs(browser, app, records):
    """The door screen, and a lecturer's tab."""
    with running(app) as url, browsing(browser, url) as door, browsing(browser, url) as lecturer:
        for page in (door, lecturer):
            page.set_default_timeout(SLOW_MS)
        lecturer.goto(login_link(app, administrator(records)))
        door.goto(door_link(records))
        yield door, lecturer
