from pathlib import Path

import pytest

from rollmark import device_thread
from rollmark.enrollment.matchers import Matchers
from rollmark.settings import load_settings


def pytest_itemcollected(item):
    if item.path.is_relative_to(Path(__file__).parent):
        item.add_marker("devices")


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(device_thread, "SLOWEST_RETRY_S", device_thread.FIRST_RETRY_S)


@pytest.fixture(scope="package")
def matchers(tmp_path_factory):
    return Matchers(load_settings(tmp_path_factory.mktemp("defaults")))
