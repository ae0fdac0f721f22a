import os
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from rollmark.cli.main import main
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.settings import load_settings
from tests.factories import MONDAY_9AM

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a site of its own, so that none can touch the developer's."""
    for name in [name for name in os.environ if name.startswith("ROLLMARK_")]:
        if name != "ROLLMARK_CACHE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("ROLLMARK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def clock():
    return SimulatedClock(MONDAY_9AM)


@pytest.fixture
def records(home, clock):
    records = Records(load_settings(home), clock)
    yield records
    records.close()


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `rollmark` in this process, on the test's own site."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    installed = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed)
        yield browser
        browser.close()
