import json

import pytest

from rollmark.records import database
from tests.department.campus import Campus


@pytest.fixture
def campus(records):
    return Campus.small(records)


@pytest.fixture
def run(cli, clock, monkeypatch):
    """Runs a command at the test's own time, and returns its JSON lines."""
    monkeypatch.setattr(database, "SystemClock", lambda _: clock)

    def run(line, *more):
        ran = cli(*line.split(), *more, "--json")
        assert ran.code == 0, ran.err
        return [json.loads(each) for each in ran.out.splitlines()]

    return run


@pytest.fixture
def refused(cli, run):
    """Runs a command that must fail, and returns its one line."""

    def refused(line, *more):
        ran = cli(*line.split(), *more)
        assert (ran.code, ran.out, ran.err.count("\n")) == (1, "", 1), ran
        return ran.err

    return refused
