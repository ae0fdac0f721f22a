"""`rollmark doctor --try`, with a technician who does as it says."""

import io
import json
import os
import random
import re
import sys
import termios
import threading
import time
from types import SimpleNamespace

import pytest

from rollmark.appliance import doctor, tryout
from rollmark.appliance.tryout import card, face, pen
from rollmark.samples import Frame
from rollmark.signature_pad.pen import PenState
from rollmark.simulation.doorway import SimulatedPad
from rollmark.simulation.scenes import empty_room
from rollmark.simulation.signatures import invented_signature
from tests.devices.simulators import SerialPad, eventually
from tests.door.classroom import AMIR

CARD = "0419A2C7"


class Technician:
    """A camera whose time passes as its frames are taken, and the person in front of it."""

    fault = None

    def __init__(self, scene, pad=None):
        self.scene, self.pad, self.cue, self.now_s = scene, pad, None, time.monotonic() - 3600

    def hears(self, words):
        self.cue = next((cue for cue, arrow in face.ARROWS.items() if arrow in words), None)
        if words.startswith("Pad:"):
            writing = SimulatedPad()
            writing.write(invented_signature(0, 0))
            self.pad.send(*(PenState(*point[1:]) for point in writing.coming))

    def newest(self):
        self.now_s += 1 / 12
        seen = self.scene.render(self.now_s, self.cue) if self.scene else empty_room()
        return Frame(seen, self.now_s)

    def close(self):
        pass


@pytest.fixture(autouse=True)
def impatient(monkeypatch, matchers):
    monkeypatch.setattr(tryout, "Matchers", lambda settings: matchers)
    monkeypatch.setattr(doctor, "TIMED_FRAMES", 1)
    monkeypatch.setattr(face, "FIND_FACE_S", 2)
    monkeypatch.setattr(face.random, "SystemRandom", lambda: random.Random(1))
    monkeypatch.setattr(pen, "WIPE_S", 0)
    monkeypatch.setattr(card, "TRAILING_KEYS_S", 0)


@pytest.fixture
def pad(tmp_path):
    pad = SerialPad("topaz", tmp_path / "pad")
    pad.plug()
    yield pad
    pad.unplug()


@pytest.fixture
def tried(cli, monkeypatch):
    def tried(technician, *arguments, typed=""):
        sound = doctor.HealthCheck("camera", "ok", "640x480, 12 frames a second.")
        monkeypatch.setattr(doctor, "camera_picture", lambda camera: sound)
        monkeypatch.setattr(face, "open_camera", lambda source: technician)
        monkeypatch.setattr("rollmark.cli.commands.doctor._instruct", technician.hears)
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        ran = cli("doctor", "--try", "--json", *arguments)
        found = {f["check"]: SimpleNamespace(**f) for f in map(json.loads, ran.out.splitlines())}
        assert ran.code == any(finding.state == "failed" for finding in found.values())
        return found

    return tried


def test_sound_devices_pass_and_nothing_of_the_technician_is_printed_or_kept(
    tried, pad, home, monkeypatch
):
    monkeypatch.setattr(pen, "WIPE_S", 1.5)  # for a busy machine
    found = tried(Technician(AMIR.head(), pad), "--pad", pad.source, typed=f"{CARD}\n{CARD}\n")
    for step in ("camera", "face", "head turn", "pad", "card"):
        assert found[step].state == "ok", found[step]
    assert found["face"].detail == "A face was found, near, sharp and well lit."
    assert re.fullmatch(r"The door can use its ink, at \d+ points a second.", found["pad"].detail)
    assert CARD not in str(found) and not home.exists()
    eventually(lambda: pad.heard.count(b"\x04") == 2)  # wiped before, and after


def test_a_photo_fails_the_head_turn(tried, monkeypatch):
    monkeypatch.setattr(face, "TURN_TRIES", 1)
    found = tried(Technician(AMIR.photo()))
    assert (found["face"].state, found["head turn"].state) == ("ok", "failed")


def test_each_step_that_gets_nothing_says_so_and_the_rest_still_run(tried, pad, monkeypatch):
    monkeypatch.setattr(pen, "WAIT_FOR_PEN_S", 0.1)
    away = Technician(None, SimpleNamespace(send=lambda *points: None))
    found = tried(away, "--pad", pad.source)
    assert found["face"].detail.startswith("No face") and "head turn" not in found
    assert found["pad"].state == "failed" and "baud rate" in found["pad"].fix
    assert found["card"].state == "warning" and found["card"].detail.startswith("Not tried")


def test_a_camera_that_fails_half_way_and_a_missing_pad_are_named(tried, tmp_path):
    unplugged = Technician(None)
    unplugged.fault = "The camera is not plugged in."
    found = tried(unplugged, "--pad", f"topaz:{tmp_path}/none")
    assert found["camera"].detail == unplugged.fault
    assert found["pad"].detail == "The pad is not plugged in."


def test_a_running_door_is_left_its_devices(tried, monkeypatch):
    monkeypatch.setattr(doctor, "running_door", lambda settings: {"running": True})
    found = tried(Technician(None))
    assert "systemctl stop rollmark" in found["camera"].fix and "face" not in found


@pytest.mark.parametrize(
    ("readings", "state", "words"),
    [
        ([f"{CARD}\r", f"{CARD.lower()}\r"], "ok", "8 characters"),
        ([f"{CARD}\r\n", f"{CARD}\r\n"], "ok", "8 characters"),
        ([f"{CARD}\r", "08FFFFFF\r"], "failed", "differ"),
        (["12\r"], "failed", "2 characters"),
        ([f"{CARD}\t"], "failed", "does not end with Enter"),
        (["\r"], "warning", "Not tried"),
    ],
)
def test_a_card_reader_is_heard_through_a_terminal_that_shows_nothing(
    monkeypatch, readings, state, words
):
    reader, terminal = os.openpty()
    usual, waiting = termios.tcgetattr(terminal), iter(readings)
    by_hand = readings[0].endswith("\t")
    monkeypatch.setattr(card, "PERSONS_ENTER_S", 0 if by_hand else 60)

    def hold_card(instruction):
        assert not termios.tcgetattr(terminal)[3] & termios.ECHO
        os.write(reader, next(waiting).encode())
        if by_hand:
            threading.Timer(0.05, os.write, [reader, b"\r"]).start()

    with os.fdopen(terminal) as keys:
        found = card.try_card_reader(keys, hold_card)
        assert termios.tcgetattr(keys) == usual
    os.close(reader)
    assert found.state == state and words in found.detail
