import itertools
import logging
import os
import re
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest

from rollmark.appliance.installation import SHIPPED
from rollmark.appliance.journal import JournalFormatter
from rollmark.appliance.watchdog import MEMORY_LIMIT, notify_systemd
from rollmark.simulation.signatures import invented_signature
from tests.devices.simulators import eventually


def test_the_watchdog_is_fed_only_while_the_door_makes_progress(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setenv("WATCHDOG_USEC", "8000")
    turns = itertools.count()
    asked = []

    def stuck_after_three_turns():
        asked.append(next(turns))
        return min(asked[-1], 3) if systemd.fileno() >= 0 else asked[-1]

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        notify_systemd(stuck_after_three_turns)
        eventually(lambda: len(asked) > 10)
        systemd.setblocking(False)
        assert [systemd.recv(99) for _ in range(4)] == [b"READY=1"] + [b"WATCHDOG=1"] * 3
        with pytest.raises(BlockingIOError):
            systemd.recv(99)


GROWING = """
import time
from rollmark.appliance import watchdog
watchdog.WEIGH_EVERY_S = 0.01
watchdog.notify_systemd(time.monotonic)
time.sleep(0.1)
print("small", flush=True)
leak = b"x" * 120 * 2**20
time.sleep(60)
"""


def test_a_server_over_its_memory_limit_stops_itself_and_says_why(tmp_path):
    unit = (SHIPPED / "rollmark.service").read_text()
    limits = re.findall(f"^(?:MemoryMax|Environment={MEMORY_LIMIT})=(\\d+)", unit, re.MULTILINE)
    assert limits == ["1500", "1500"] and "\nRestart=always\n" in unit
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        environment = os.environ | {"NOTIFY_SOCKET": systemd.getsockname(), MEMORY_LIMIT: "100"}
        command = [sys.executable, "-c", GROWING]
        ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (-signal.SIGTERM, "small\n")
    assert "over its limit of 100" in ran.stderr


def logged(message, *arguments):
    record = logging.LogRecord("rollmark", logging.WARNING, "", 0, message, arguments, None)
    return JournalFormatter(priorities=True).format(record)


def test_samples_cannot_reach_the_journal():
    samples = np.ones(128), b"\xff\xd8\xff", invented_signature(0, 0)
    assert logged("%s %r %s, try %d", *samples, 2) == "<4><ndarray> '<bytes>' <Trace>, try 2"
    assert logged(samples[0]) == "<4><ndarray>"


def test_users_text_cannot_pose_as_another_entry():
    assert logged("Opened %s", "x\n<2>Disk on fire") == "<4>Opened x <2>Disk on fire"
