"""The screen's unit under the real programs: cage and Chromium, and systemd's plan of a boot."""

import os
import pwd
import re
import shlex
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from rollmark.appliance.installation import SHIPPED
from rollmark.appliance.installed import SCREEN
from rollmark.kiosk.service import Kiosk
from rollmark.simulation.doorway import SimulatedCamera
from rollmark.web.app import create_app
from rollmark.web.pages.door import write_launcher
from tests.devices.simulators import eventually, stand_in
from tests.web.site import running

NOBODY = pwd.getpwnam("nobody")
# cage refuses to run as root, and so does `systemd --test`.
UNPRIVILEGED = (
    {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
)
HEADLESS = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
FILLS_THE_SCREEN = "set_window_geometry(0, 0, 1280, 720)"  # Chromium's request, in WAYLAND_DEBUG
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
BOOTS = 10  # systemd orders its jobs at random, and a conflict spoils about half of the plans


@pytest.fixture
def folder():
    """Outside pytest's own folder, which only its owner can enter."""
    with tempfile.TemporaryDirectory(prefix="rm-", dir="/tmp", ignore_cleanup_errors=True) as name:
        if UNPRIVILEGED:
            os.chown(name, NOBODY.pw_uid, NOBODY.pw_gid)
        yield Path(name)


def unit_setting(name, folder):
    """As systemd reads it, with `folder` for the unit's runtime and credentials directories."""
    unit = (SHIPPED / SCREEN).read_text().replace("\\\n", " ")
    line = re.search(f"^{name}=(.*)", unit, re.MULTILINE)[1]
    return shlex.split(re.sub("%d|/run/rollmark-screen", str(folder), line))


@contextmanager
def screen_started(folder):
    with suppress(FileExistsError):  # a booted system has it, and cage refuses another user's
        Path("/tmp/.X11-unix").mkdir()
        Path("/tmp/.X11-unix").chmod(0o1777)
    command = [*unit_setting("ExecStart", folder), ONLY_LOOPBACK]
    if subprocess.run(["unshare", "-Ur", "true"], capture_output=True, **UNPRIVILEGED).returncode:
        command.append("--no-sandbox")  # it needs user namespaces, which a container may forbid
    environment = dict(each.split("=", 1) for each in unit_setting("Environment", folder))
    environment |= {"XDG_RUNTIME_DIR": str(folder), "TMPDIR": str(folder), "PATH": os.defpath}
    environment |= {f"DBUS_{bus}_BUS_ADDRESS": "disabled:" for bus in ("SYSTEM", "SESSION")}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            command,
            env=environment | HEADLESS | {"WAYLAND_DEBUG": "client"},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
            **UNPRIVILEGED,
        ) as cage,
    ):
        try:
            yield cage
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(cage.pid, signal.SIGTERM)  # so that cage removes its X11 socket
                cage.wait(5)
            with suppress(ProcessLookupError):
                os.killpg(cage.pid, signal.SIGKILL)


@pytest.mark.browser
def test_the_units_command_starts_cage_and_chromium_shows_the_door(records, matchers, folder):
    kiosk = Kiosk(records, SimulatedCamera(), matchers=matchers)
    with running(create_app(records, kiosk)) as address:
        (folder / "door.html").write_bytes(write_launcher(records, address).read_bytes())
        (folder / "door.html").chmod(0o644)

        def shown():
            """Only the paired page's own script asks for the door's events."""
            return kiosk.screen_seen_s > 0 and FILLS_THE_SCREEN in log()

        def log():
            return (folder / "log").read_text(errors="replace")

        with screen_started(folder) as cage:
            with suppress(AssertionError):
                eventually(lambda: shown() or cage.poll() is not None, 180)
            assert shown() and cage.poll() is None, log()[-5000:]


def desktop_image(root):
    """With what orders the boot in Debian's lightdm and plymouth packages."""
    units, enabled = root / "lib/systemd/system", root / "etc/systemd/system"
    (units / "multi-user.target.wants").mkdir(parents=True)
    enabled.mkdir(parents=True)
    replaces = "[Unit]\nConflicts=plymouth-quit.service\nAfter=plymouth-quit.service\n"
    for name, order in (("lightdm", replaces), ("plymouth-quit", ""), ("plymouth-quit-wait", "")):
        (units / f"{name}.service").write_text(f"{order}[Service]\nExecStart=/bin/true\n")
        if not order:
            (units / f"multi-user.target.wants/{name}.service").symlink_to(f"../{name}.service")
    link_display_manager(root)


def link_display_manager(root):
    alias = root / "etc/systemd/system/display-manager.service"
    alias.symlink_to("../../../lib/systemd/system/lightdm.service")


def started_at_boot(root):
    """Each different plan, of the services that compete for the display."""
    folders = [root / "etc/systemd/system", root / "lib/systemd/system", "/lib/systemd/system"]
    environment = {"SYSTEMD_UNIT_PATH": ":".join(map(str, folders)), "HOME": str(root)}
    environment |= dict.fromkeys(
        ["SYSTEMD_GENERATOR_PATH", "SYSTEMD_ENVIRONMENT_GENERATOR_PATH"], str(root / "none")
    )
    command = ["/lib/systemd/systemd", "--test", "--system", "--no-pager"]
    plans = set()
    for _ in range(BOOTS):
        plan = subprocess.check_output(command, env=environment, text=True, **UNPRIVILEGED)
        jobs = r"Action: (lightdm|plymouth-quit|rollmark-screen|getty@tty1)\.service -> start"
        plans.add(frozenset(re.findall(jobs, plan)))
    return plans


@pytest.fixture
def readable_files():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_on_a_desktop_image_every_boot_ends_the_splash_and_starts_the_screen(
    folder, cli, readable_files, monkeypatch
):
    for needs_root in ("systemd-sysusers", "systemd-tmpfiles"):
        stand_in(folder / "bin", needs_root, "")
    monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")
    desktop_image(folder)
    installed = cli("install", "--root", folder)
    assert installed.code == 0, installed.err
    assert started_at_boot(folder) == {frozenset({"plymouth-quit", "rollmark-screen"})}
    link_display_manager(folder)  # as an upgrade of lightdm does
    assert started_at_boot(folder) == {frozenset({"plymouth-quit", "rollmark-screen"})}
    assert cli("install", "--root", folder, "--uninstall").code == 0
    assert started_at_boot(folder) == {frozenset({"lightdm"})}
