"""One real server, with a camera that plays a folder and a Topaz pad on a pseudo-terminal."""

import json
import socket

import cv2
import pytest

from rollmark.signature_pad.pen import PenState
from rollmark.simulation.scenes import empty_room
from tests.devices.served import open_site, serving
from tests.devices.simulators import SerialPad, eventually


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("door")
    (folder / "frames").mkdir()
    cv2.imwrite(str(folder / "frames/room.jpg"), empty_room()[:120, :160])
    return folder


@pytest.fixture(scope="module")
def pad(folder):
    pad = SerialPad("topaz", folder / "pad")
    pad.plug()
    yield pad
    pad.unplug()


@pytest.fixture(scope="module")
def systemd(folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(60)
        yield systemd


@pytest.fixture(scope="module")
def server(folder, pad, systemd):
    devices = {"camera": str(folder / "frames"), "pad": pad.source}
    records = open_site(folder / "home", ["ada"], devices=devices)
    with serving(records, NOTIFY_SOCKET=systemd.getsockname(), WATCHDOG_USEC="2000000") as server:
        server.log_in()
        yield server


def health(server):
    return server.http.get("/health").json()


def test_systemd_hears_that_the_door_is_ready_and_then_that_it_is_alive(server, systemd):
    assert [systemd.recv(99) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]


def test_the_pens_ink_shows_live_and_the_pad_is_wiped_for_the_next_student(server, pad):
    eventually(lambda: pad.ready)
    server.screen(lambda screen: screen["takes_ink"])
    wipes = pad.heard.count(b"\x04")
    pad.send(PenState(0.2, 0.2, None, True), PenState(0.4, 0.2, None, True))
    drawn = server.screen(lambda screen: sum(map(len, screen["ink"])) == 2)
    assert drawn["ink"] == [[[0.2, 0.2], [0.4, 0.2]]]
    assert server.result(press="done")[0] == "try-again"
    eventually(lambda: pad.heard.count(b"\x04") > wipes)


def test_an_unplugged_pad_is_told_to_the_student_the_lecturer_and_doctor_and_comes_back(
    server, pad, cli, monkeypatch
):
    fault = "The pad is not plugged in."
    pad.unplug()
    server.screen(lambda screen: screen["warning"] == "The pad is not working.")
    # Until the driver has sought it again, the fault is that it is silent.
    eventually(lambda: health(server)["pad"] == fault)
    assert fault in server.http.get("/").text

    monkeypatch.setenv("ROLLMARK_HOME", str(server.records.settings.home))
    found = {f["check"]: f for f in map(json.loads, cli("doctor", "--json").out.splitlines())}
    assert found["camera"]["detail"] == "Working, says the running door."
    assert (found["pad"]["state"], found["pad"]["detail"]) == ("failed", fault)

    pad.plug()
    server.screen(lambda screen: not screen["warning"])
    assert health(server)["ok"]


def test_a_camera_that_goes_away_is_reported_without_its_path_and_comes_back(server, folder):
    (folder / "frames").rename(folder / "away")
    assert str(folder) not in eventually(lambda: health(server)["camera"])
    server.screen(lambda screen: screen["warning"] and not screen["camera"])
    (folder / "away").rename(folder / "frames")
    server.screen(lambda screen: screen["camera"] and not screen["warning"])
