import os
import re
import shutil
import subprocess
from contextlib import closing

import pytest

from rollmark.appliance import installation, installed
from rollmark.appliance.installation import FILES, SHIPPED
from rollmark.appliance.machine import Machine, link
from rollmark.errors import InputError, RollmarkError
from rollmark.records.database import Records
from rollmark.settings import load_settings
from tests.devices.simulators import stand_in, with_screen_packages
from tests.factories import add_students

ANALYZE, FC_SCAN = shutil.which("systemd-analyze"), shutil.which("fc-scan")
GDM = {"display-manager.service": "/lib/systemd/system/gdm3.service"}


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty system. The only programs on the PATH are stand-ins that note their arguments."""
    root = tmp_path / "root"
    (root / "etc").mkdir(parents=True)
    for name in ("systemctl", "systemd-sysusers", "systemd-tmpfiles", "udevadm", "setpriv"):
        makes = f"/bin/mkdir -p {root}/var/lib/rollmark" if name == "systemd-tmpfiles" else ""
        stand_in(tmp_path / "bin", name, f'echo {name} "$@" >> {tmp_path}/ran\n{makes}')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return root


def ran(root):
    return (root.parent / "ran").read_text().splitlines()


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def test_the_units_pass_systemds_own_check():
    units = [str(SHIPPED / name) for name in installation.UNITS]
    checked = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert checked.returncode == 0
    assert "rollmark" not in checked.stderr


def test_every_shipped_file_is_installed():
    assert {file.name for file in SHIPPED.iterdir()} == set(FILES)


def test_a_dry_run_lists_the_steps_and_takes_none(root, cli):
    shown = cli("install", "--root", root, "--dry-run", "--pad", "evdev")
    assert shown.code == 0
    assert "99-rollmark.rules" in shown.out
    assert files(root) == set()
    assert not (root.parent / "ran").exists()


def test_installing_again_keeps_the_key_and_uninstalling_keeps_the_data(root, cli):
    assert cli("install", "--root", root, "--pad", "topaz:/dev/ttyUSB0").code == 0
    key = root / "etc/rollmark/rollmark.key"
    secret = key.read_text()
    assert key.stat().st_mode & 0o077 == 0
    assert (root / "usr/local/bin/rollmark").is_symlink()
    assert cli("install", "--root", root, "--camera", "picamera").code == 0
    devices = load_settings(root / "var/lib/rollmark").devices
    assert (devices.pad, devices.camera) == ("topaz:/dev/ttyUSB0", "picamera")
    assert all(f"--root={root}" in line for line in ran(root))

    for _ in range(2):
        assert cli("install", "--root", root, "--uninstall").code == 0
    assert files(root) == {"etc/rollmark/rollmark.key", "var/lib/rollmark/rollmark.toml"}
    assert key.read_text() == secret


def test_on_a_running_machine_the_account_comes_first_and_the_screen_last(root):
    for step in installation.install_steps(Machine(root, live=True), {}, screen=True):
        step.do()
    lines = ran(root)
    assert lines[0] == "systemd-sysusers rollmark.conf"
    assert lines[-3] == "systemctl daemon-reload"
    assert lines[-2].startswith("systemctl restart rollmark.service rollmark-sync.timer")
    assert lines[-1] == "systemctl restart --no-block rollmark-screen.service"


def test_what_is_missing_is_named_before_anything_is_done(root):
    found = installation.obstacles(Machine(root, live=True), screen=True, uninstall=False)
    assert "This machine is not running systemd." in found
    packages = "cage chromium fontconfig fonts-noto-core libpam-systemd polkitd xwayland"
    assert f"First run: apt install {packages}." in found
    found = installation.obstacles(Machine(root, live=True), screen=False, uninstall=False)
    assert "apt" not in " ".join(found)


def test_an_image_is_told_the_packages_and_fonts_that_it_lacks(root, cli):
    (root.parent / "bin/fc-scan").symlink_to(FC_SCAN)
    with_screen_packages(root)
    assert "Warning" not in cli("install", "--root", root).out
    (root / "usr/bin/Xwayland").unlink()
    with closing(Records(load_settings(root / "var/lib/rollmark"))) as records:
        add_students(records, zoe="Zoë Ørsted", li="李 明", asha="आशा")
    xwayland, fonts = cli("install", "--root", root, "--dry-run").out.splitlines()[:2]
    assert xwayland.endswith("the image has: apt install xwayland.")
    assert "CJK, DEVANAGARI" in fonts and "apt install fonts-noto-cjk fonts-noto-core," in fonts
    assert "Warning" not in cli("install", "--root", root, "--no-screen").out


def links(root):
    folder = root / "etc/systemd/system"
    return {path.name: str(path.readlink()) for path in folder.iterdir() if path.is_symlink()}


def set_links(root, **targets):
    for name, target in targets.items():
        link(root / "etc/systemd/system" / name, target)


@pytest.mark.parametrize("undo", ["--uninstall", "--no-screen"])
@pytest.mark.parametrize("default", [None, "graphical", "multi-user"])
def test_a_desktop_is_disabled_and_comes_back_as_it_was(root, cli, default, undo):
    before = GDM | ({"default.target": f"/lib/systemd/system/{default}.target"} if default else {})
    set_links(root, **before)
    for _ in range(2):
        assert "Disable the display manager gdm3.service" in cli("install", "--root", root).out
        assert links(root) == {"default.target": "/lib/systemd/system/multi-user.target"}
        set_links(root, **GDM)  # as an upgrade of its package does
    cli("install", "--root", root)
    for _ in range(2):
        assert cli("install", "--root", root, undo).code == 0
        assert links(root) == before


def test_a_display_manager_that_was_masked_or_chosen_since_is_left_alone(root, cli):
    masked = {"display-manager.service": "/dev/null"}
    set_links(root, **masked)
    cli("install", "--root", root)
    assert links(root) == masked
    set_links(root, **GDM)
    cli("install", "--root", root)
    set_links(root, **masked)
    cli("install", "--root", root, "--uninstall")
    assert links(root) == masked


def test_a_running_desktop_is_still_known_to_systemd_when_the_screen_starts(root):
    set_links(root, **GDM)
    steps = installation.install_steps(Machine(root, live=True), {}, screen=True)
    assert steps[-4].says.endswith("daemon-reload") and "gdm3" in steps[-3].says
    for step in steps:
        step.do()
    for step in installation.uninstall_steps(Machine(root, live=True)):
        step.do()
    assert ran(root)[-2:] == [
        "systemctl daemon-reload",
        "systemctl start --no-block default.target",
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"console=tty1 rootwait\n", b"console=tty1 rootwait cgroup_enable=memory\n"),
        (b"rootwait\r\n\r\n", b"rootwait cgroup_enable=memory\r\n\r\n"),
        (b"rootwait", b"rootwait cgroup_enable=memory"),
        (b"quiet cgroup_enable=memory rootwait\n", b"quiet cgroup_enable=memory rootwait\n"),
    ],
)
def test_a_pis_kernel_gets_its_memory_cgroup_until_uninstalling(root, cli, before, after):
    options = root / "boot/firmware/cmdline.txt"
    options.parent.mkdir(parents=True)
    options.write_bytes(before)
    for _ in range(2):
        cli("install", "--root", root)
        assert options.read_bytes() == after
    cli("install", "--root", root, "--uninstall")
    assert options.read_bytes() == before


def test_the_journal_is_kept_whatever_raspberry_pi_os_set(root, cli):
    for name in (
        "usr/lib/systemd/journald.conf.d/40-rpi-volatile-storage.conf",
        "etc/systemd/journald.conf.d/80-raspi-config-journal-storage.conf",
    ):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text("[Journal]\nStorage=volatile\n")
    cli("install", "--root", root)
    command = [ANALYZE, f"--root={root}", "cat-config", "systemd/journald.conf"]
    in_order = re.findall("^Storage=(.*)", subprocess.check_output(command, text=True), re.M)
    assert in_order == ["volatile", "volatile", "persistent"]


def test_a_misspelt_pad_installs_nothing(root, cli):
    assert cli("install", "--root", root, "--pad", "topas").code == 1
    assert files(root) == set()


def test_a_failing_program_stops_the_install_with_its_own_words(root):
    stand_in(root.parent / "bin", "systemctl", "echo unit is masked >&2; exit 1")
    with pytest.raises(RollmarkError, match="unit is masked"):
        Machine(root, live=True).run("systemctl", "enable").do()


@pytest.fixture
def executed(monkeypatch, tmp_path):
    """What a command on an installed kiosk would turn into."""
    calls = []
    monkeypatch.setattr(installed, "UNIT", tmp_path)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "execvpe", lambda _, *call: calls.append(call))
    monkeypatch.delenv("ROLLMARK_HOME")
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    return calls


def test_a_technicians_command_runs_as_the_service_on_its_home_and_key(executed, monkeypatch):
    installed.become_service(["export", "--course", "CS 101"])
    ((command, environment),) = executed
    assert command[:2] == ["setpriv", "--reuid=rollmark"]
    assert command[-3:] == ["export", "--course", "CS 101"]
    unit = (SHIPPED / "rollmark.service").read_text()
    assert f"ROLLMARK_HOME={environment['ROLLMARK_HOME']} " in unit
    assert f"rollmark.key:{environment['CREDENTIALS_DIRECTORY']}/rollmark.key" in unit

    monkeypatch.setattr(os, "environ", environment)
    installed.become_service(["export"])
    assert len(executed) == 1


def test_without_sudo_no_second_empty_site_is_made(executed, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(InputError, match="sudo rollmark roster"):
        installed.become_service(["roster", "list"])
    monkeypatch.setenv("ROLLMARK_HOME", "/srv/another")
    installed.become_service(["roster", "list"])
    assert executed == []
