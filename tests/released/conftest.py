import json
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from rollmark.records.database import Records
from rollmark.settings import load_settings


@dataclass
class Released:
    """What `freeze.py` stored, and what that release itself said was in it."""

    folder: Path
    pin: str
    token: str
    backup: str
    register: dict
    review: str
    held: dict


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    # Its own settings name the port of a server that is long gone.
    (folder / "home/rollmark.toml").write_text('[site]\nroom = "B201"\nzone = "UTC"\n')
    return Released(folder, **json.loads((folder / "expected.json").read_text()))


@pytest.fixture
def records(released, home, clock):
    """The released site, opened a week after its one lecture so far."""
    shutil.copytree(released.folder / "home", home)
    clock.at += 7 * 86400
    records = Records(load_settings(home), clock)
    yield records
    records.close()
