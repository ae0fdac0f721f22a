import json
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest

from rollmark.appliance import clock_repair, doctor, memory_cgroup
from rollmark.appliance.installed import SCREEN, UNIT
from rollmark.appliance.machine import Machine, link
from rollmark.backup.copies import back_up
from rollmark.errors import ModelError
from rollmark.kiosk.service import Health
from rollmark.records import held_attempts
from rollmark.records.consents import record_consent
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.marks import current_marks
from rollmark.records.sealing import create_key
from rollmark.records.templates import save_template
from rollmark.settings import change_settings
from rollmark.simulation.scenes import empty_room
from rollmark.sync.run import sync
from rollmark.web.app import create_app
from tests.devices.simulators import with_screen_packages
from tests.factories import MONDAY_9AM, add_students, operator
from tests.web.site import administrator, lecturer, logged_in, visitor


@pytest.fixture
def examine(cli, records, home, matchers, monkeypatch):
    """Runs doctor on a site that uses no device, unless one is named. Returns each finding."""
    records.settings = change_settings(home, {"door": {"mode": "none"}})
    monkeypatch.setattr(doctor, "Matchers", lambda settings: matchers)
    monkeypatch.setattr(doctor, "Records", lambda settings: records)
    monkeypatch.setattr(doctor, "WATCH_CAMERA_S", 0.3)
    monkeypatch.setattr(doctor, "TIMED_FRAMES", 1)

    def examine(*arguments):
        ran = cli("doctor", "--json", *arguments)
        found = {f["check"]: SimpleNamespace(**f) for f in map(json.loads, ran.out.splitlines())}
        failed = [name for name, finding in found.items() if finding.state == "failed"]
        assert ran.err == (f"Error: These checks failed: {', '.join(failed)}.\n" if failed else "")
        assert ran.code == bool(failed)
        assert all(finding.fix for finding in found.values() if finding.state != "ok")
        return SimpleNamespace(failed=failed, **found)

    return examine


@pytest.fixture
def full_disk(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))


def fail_a_sync(records):
    missing = {"folder": {"path": str(records.settings.home / "unmounted")}}
    records.settings = change_settings(records.settings.home, {"sync": missing})
    list(sync(records))


def test_a_sound_kiosk_passes_and_has_its_frame_time_measured(examine, records, tmp_path):
    cv2.imwrite(str(tmp_path / "room.jpg"), empty_room())
    back_up(records)
    found = examine("--camera", tmp_path)
    assert found.failed == []
    assert found.camera.detail.startswith("640x480")
    assert " ms to search" in found.speed.detail
    assert {found.models.state, found.database.state, found.backup.state} == {"ok"}


def test_every_fault_is_named_with_its_fix_and_none_hides_another(
    examine, records, clock, home, tmp_path, full_disk
):
    add_students(records, ada="Ada Obi")
    record_consent(records, "ada", ["face"], who="grace")
    save_template(records, "ada", "face", "an older model", b"face", who="grace")
    create_key(home / "rollmark.key")
    del records.key
    fail_a_sync(records)
    clock.trusted = False
    found = examine("--camera", "/dev/no-such-camera", "--pad", f"topaz:{tmp_path}/pad")
    assert found.failed == ["camera", "pad", "key", "templates", "clock", "disk", "sync"]
    assert found.camera.detail == "The camera is not plugged in."
    assert "Is its drive mounted?" in found.sync.detail
    assert found.backup.state == "warning"


@pytest.mark.parametrize("error", [ModelError("It is missing."), RuntimeError("It is damaged.")])
def test_a_model_that_will_not_load_is_one_finding(examine, matchers, monkeypatch, error):
    def broken():
        raise error

    monkeypatch.setattr(matchers.signature, "warm", broken)
    found = examine()
    assert found.failed == ["models"]
    assert found.models.detail.endswith(str(error))


def test_a_damaged_or_read_only_database_fails(examine, records):
    records.connection.execute("PRAGMA query_only = ON")
    assert "readonly" in examine().database.detail
    root = records.value("SELECT rootpage FROM sqlite_schema WHERE name = 'audit'")
    records.close()
    with records.path.open("r+b") as file:
        file.seek(4096 * (root - 1))
        file.write(b"wreckage")
    assert "rollmark restore" in examine().database.fix


@pytest.fixture
def kiosk(tmp_path, monkeypatch):
    """The root of a sound, installed kiosk, which doctor takes for this machine."""
    root = tmp_path / "root"
    with_screen_packages(root)
    link(root / "etc/systemd/system/multi-user.target.wants" / SCREEN, SCREEN)
    for name in (UNIT, "/var/log/journal/0a1b/system.journal", memory_cgroup.CONTROLLERS):
        (file := Path(f"{root}{name}")).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("cpu io memory pids\n")
    monkeypatch.setattr(doctor, "THIS_MACHINE", Machine(root, live=False))
    return root


def test_what_would_keep_the_screen_blank_fails(examine, kiosk):
    found = examine()
    assert {found.screen.state, found.fonts.state, found.memory.state, found.journal.state} == {
        "ok"
    }
    link(kiosk / "etc/systemd/system/display-manager.service", "lightdm.service")
    assert "lightdm.service is enabled" in examine().screen.detail
    (kiosk / "usr/bin/Xwayland").unlink()
    found = examine()
    assert (found.failed, found.screen.fix) == (["screen"], "sudo apt install xwayland")
    shutil.rmtree(kiosk / "etc")
    assert examine().screen.state == "warning"


def test_missing_fonts_an_unenforced_limit_and_a_log_in_memory_are_told(examine, records, kiosk):
    add_students(records, li="李 明")
    (kiosk / "sys/fs/cgroup/cgroup.controllers").write_text("cpu io pids\n")
    (kiosk / "run").mkdir()
    shutil.copytree(kiosk / "var/log", kiosk / "run/log")
    found = examine()
    assert {found.fonts.state, found.memory.state, found.journal.state} == {"warning"}
    assert "fonts-noto-cjk" in found.fonts.fix and "李" not in found.fonts.detail


class StandInKiosk:
    def __init__(self, quiet_s=0, camera=None, pad=None, storage=None):
        self.health = lambda: Health(time.monotonic() - quiet_s, camera, pad, storage)


def faults(records, kiosk):
    answer = visitor(create_app(records, kiosk)).get("/health")
    report = answer.json()
    assert (answer.status_code, report["ok"]) in [(200, True), (503, False)]
    return {name: value for name, value in report.items() if value not in (True, None)}


def test_health_needs_no_login_and_fails_when_the_door_has_stopped(records):
    assert faults(records, StandInKiosk()) == {}
    for stopped in (None, StandInKiosk(quiet_s=60)):
        assert faults(records, stopped) == {"ok": False, "running": False}


def test_health_names_each_fault_and_no_file(records, clock, home, full_disk):
    fail_a_sync(records)
    clock.trusted = False
    found = faults(records, StandInKiosk(0, f"{home} is gone.", "Unplugged.", f"{home} is full."))
    assert list(found) == ["ok", "camera", "pad", "storage", "disk", "clock", "sync"]
    assert "/" not in str(found)


@pytest.fixture
def held(records, clock, home):
    """Ada checked in on Monday at nine, when the door believed that it was Sunday."""
    records.settings = change_settings(home, {"site": {"zone": "UTC"}})
    add_students(records, ada="Ada Obi")
    add_students(records, "MA200", cy="Cy Tan")
    save_lecture(records, Lecture("monday", "CS101", "", MONDAY_9AM, MONDAY_9AM + 3600))
    clock.behind_s, clock.trusted = 86400, False
    held_attempts.hold(records, "monday", "ada", "face")


def test_a_lecturer_tells_the_kiosk_the_time_and_held_check_ins_become_marks(records, held):
    client = logged_in(create_app(records), lecturer(records, "alan", "CS101"))
    assert "What time is it?" in client.get("/kiosk").text
    client.post("/kiosk/time", data={"now": "2026-10-05T09:02"})
    assert current_marks(records, "monday")["ada"].status == "present"
    assert client.post("/kiosk/time", data={"now": "2026-10-05T08:00"}).status_code == 400


def test_after_a_restart_only_their_own_lecturer_places_held_check_ins(records, clock, held):
    clock.boot_id, clock.behind_s, clock.trusted = "the next", 0, True
    app, (batch,) = create_app(records), clock_repair.unplaced(operator(records))
    own = logged_in(app, administrator(records))
    other = logged_in(app, lecturer(records, "alan", "MA200"))
    assert "Ada Obi" in own.get("/kiosk").text
    assert "Ada Obi" not in other.get("/kiosk").text
    assert other.post(f"/kiosk/discard?batch={batch.id}").status_code == 404
    own.post(f"/kiosk/place?batch={batch.id}", data={"lecture": "monday"})
    assert list(current_marks(records, "monday")) == ["ada"]
