import threading

import pytest

from rollmark.records.database import Records
from rollmark.settings import load_settings
from tests.sync.campus import Campus, Line
from tests.sync.postgres import running_server


@pytest.fixture(scope="package")
def server():
    with running_server(
        "fsync=off", "autovacuum=off", "wal_level=minimal", "max_wal_senders=0"
    ) as s:
        yield s


@pytest.fixture(scope="package")
def line(server):
    with Line(server.port) as line:
        threading.Thread(target=line.serve_forever, args=[0.05]).start()
        yield line
        line.shutdown()


@pytest.fixture(scope="package")
def blank_door(tmp_path_factory):
    """A database to copy, which is quicker than migrating one for every door."""
    records = Records(load_settings(tmp_path_factory.mktemp("blank")))
    records.close()
    return records.path


@pytest.fixture
def campus(server, line, blank_door, tmp_path):
    line.replies_left = None
    campus = Campus(server, tmp_path, blank_door, line.server_address[1])
    yield campus
    campus.close()
