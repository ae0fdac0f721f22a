"""Rollmark as a user gets it: built, installed outside the checkout, and run there."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import openpyxl
import pytest

from rollmark.demo.lecture import NAMES

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """From a git URL, which builds the wheel. Dependencies are those of the tests' environment."""
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("target")
    for name in ("rollmark", "systemd"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = "git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Everything")
    pip = sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"
    run(*pip, "--target", target, f"git+{source.as_uri()}")
    return target


@pytest.fixture
def outside(installed, tmp_path):
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(installed)}}
    found = run(sys.executable, "-c", "import rollmark; print(rollmark.__file__)", **options)
    assert Path(found.strip()).is_relative_to(installed)
    return options


def test_the_demo_plays_its_lecture_and_leaves_real_data_alone(installed, outside, tmp_path, home):
    printed = run(installed / "bin/rollmark", "demo", "--headless", "--out", "r.xlsx", **outside)
    assert "A stranger tries the door: try again" in printed
    assert "signs a second time: already marked" in printed
    words = {"Present", "Late", "Absent"}
    register = {
        name: status
        for sheet in openpyxl.load_workbook(tmp_path / "r.xlsx")
        for row in sheet.values
        for name in set(row) & set(NAMES)
        for status in set(row) & words
    }
    assert [register[name] for name in NAMES] == ["Present"] * 7 + ["Late"] + ["Absent"] * 2
    assert not home.exists()


def test_the_server_brings_its_pages_and_stops_cleanly(installed, outside, tmp_path, home):
    (tmp_path / "frames").mkdir()
    command = installed / "bin/rollmark", "serve", "--port", "0", "--camera", "frames"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **outside) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                first = client.get("/", headers={"Accept": "text/html"}, follow_redirects=True)
                assert "Welcome to Rollmark" in first.text
                assert client.get("/static/door.js").status_code == 200
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert not (home / "door.html").exists()
