"""The steps that make a Linux machine a kiosk, and those that undo it. Each can be run twice."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from rollmark.appliance import desktop, memory_cgroup, screen_needs
from rollmark.appliance.installed import ACCOUNT, HOME, KEY, SCREEN, UNIT
from rollmark.appliance.machine import Machine, Step, link
from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.records.sealing import create_key
from rollmark.settings import FILE_NAME as SETTINGS_FILE
from rollmark.settings import change_settings

_IN_WHEEL = Path(__file__).with_name("systemd")
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "systemd"

COMMAND = Path("/usr/local/bin/rollmark")  # where the units look for it
TIMERS = ["rollmark-sync.timer", "rollmark-backup.timer", "rollmark-expire.timer"]
UNITS = [UNIT.name, SCREEN, "rollmark-job@.service", *TIMERS]
FILES = {name: UNIT.with_name(name) for name in UNITS} | {
    "99-rollmark.rules": Path("/etc/udev/rules.d/99-rollmark.rules"),
    "sysusers.conf": Path("/etc/sysusers.d/rollmark.conf"),
    "tmpfiles.conf": Path("/etc/tmpfiles.d/rollmark.conf"),
    "screen.pam": Path("/etc/pam.d/rollmark-screen"),
    "journald.conf": Path("/etc/systemd/journald.conf.d/90-rollmark.conf"),
}
_HIDDEN_FROM_SERVICES = ("/home", "/root", "/tmp", "/var/tmp")


def obstacles(machine: Machine, *, screen: bool, uninstall: bool) -> list[str]:
    """Everything that would stop the steps half-way, or leave a door that cannot start."""
    found = []
    needed = {"systemctl": "systemd", "systemd-sysusers": "systemd", "systemd-tmpfiles": "systemd"}
    if machine.live:
        if not os.access(machine.path(Path("/etc")), os.W_OK):
            found.append("Run this with sudo.")
        if not machine.path(Path("/run/systemd/system")).is_dir():
            found.append("This machine is not running systemd.")
        needed |= {"udevadm": "udev", "setpriv": "util-linux"}
    missing = {package for program, package in needed.items() if not shutil.which(program)}
    if machine.live and not uninstall:
        missing |= screen_needs.missing_packages(machine) if screen else set()
        if hidden := _hidden_part():
            found.append(f"The service cannot read {hidden}. Install Rollmark in /opt/rollmark.")
    if missing:
        found.append(f"First run: apt install {' '.join(sorted(missing))}.")
    return found


def screen_warnings(machine: Machine) -> list[str]:
    """What the screen lacks that need not stop the steps. An image can get its packages later."""
    found = []
    missing = screen_needs.missing_packages(machine)
    if missing and not machine.live:
        packages = " ".join(sorted(missing))
        found.append(f"The screen will not start until the image has: apt install {packages}.")
    if screen_needs.FONTS not in missing:
        fonts = screen_needs.fonts(machine, machine.path(HOME))
        found += [f"{fonts.detail} Run {fonts.fix}."] if fonts.fix else []
    return found


def install_steps(machine: Machine, devices: dict[str, str], *, screen: bool) -> list[Step]:
    _check_devices(devices)
    steps = [
        Step(f"Write {machine.path(target)}", partial(_copy, name, machine.path(target)))
        for name, target in FILES.items()
    ]
    command, program = machine.path(COMMAND), Path(sys.executable).with_name("rollmark")
    if program != COMMAND:
        steps.append(Step(f"Link {command} to {program}", partial(link, command, program)))
    steps.append(machine.run("systemd-sysusers", f"{ACCOUNT}.conf"))
    steps.append(machine.run("systemd-tmpfiles", "--create", f"{ACCOUNT}.conf"))
    key, home = machine.path(KEY), machine.path(HOME)
    steps.append(Step(f"Create the key {key}, unless it exists", partial(_ensure_key, key)))
    if devices:
        says = f"Set the {' and the '.join(devices)} in {home / SETTINGS_FILE}"
        steps.append(Step(says, partial(_set_devices, home, devices)))
    wanted = [UNIT.name, *TIMERS, *([SCREEN] if screen else [])]
    steps.append(machine.run("systemctl", "enable", *wanted))
    steps += memory_cgroup.enable_steps(machine)
    restored = [] if screen else desktop.restore_steps(machine)
    if not screen:
        steps += [_disable(machine, [SCREEN]), *restored]
    steps += _reloads(machine)
    if screen:  # after the reload: systemd then still knows which unit to stop for the screen
        steps += desktop.disable_steps(machine)
    if machine.live:
        steps.append(machine.run("systemctl", "restart", *(u for u in wanted if u != SCREEN)))
        if screen:  # last, and not awaited: it takes over the console that this may be typed on
            steps.append(machine.run("systemctl", "restart", "--no-block", SCREEN))
    return steps + (_start_desktop(machine) if restored else [])


def uninstall_steps(machine: Machine) -> list[Step]:
    """The account stays, with the data that it owns."""
    present = [machine.path(file) for file in FILES.values() if machine.path(file).exists()]
    units = [file.name for file in present if file.name in (UNIT.name, SCREEN, *TIMERS)]
    if machine.path(COMMAND).is_symlink():
        present.append(machine.path(COMMAND))
    steps = [_disable(machine, units)] if units else []
    steps += [Step(f"Remove {file}", file.unlink) for file in present]
    restored = desktop.restore_steps(machine)
    steps += [*memory_cgroup.restore_steps(machine), *restored, *_reloads(machine)]
    return steps + (_start_desktop(machine) if restored else [])


def _start_desktop(machine: Machine) -> list[Step]:
    start = machine.run("systemctl", "start", "--no-block", "default.target")
    return [start] if machine.live else []


def _disable(machine: Machine, units: list[str]) -> Step:
    return machine.run("systemctl", "disable", *(["--now"] if machine.live else []), *units)


def _reloads(machine: Machine) -> list[Step]:
    if not machine.live:
        return []
    return [
        machine.run("systemctl", "restart", "systemd-journald", "systemd-journal-flush"),
        machine.run("udevadm", "control", "--reload"),
        machine.run("udevadm", "trigger", "--subsystem-match=input", "--subsystem-match=tty"),
        machine.run("systemctl", "daemon-reload"),
    ]


def _hidden_part() -> Path | None:
    parts = (Path(part).resolve() for part in (sys.prefix, sys.base_prefix, Path(__file__).parent))
    return next((p for p in parts if any(map(p.is_relative_to, _HIDDEN_FROM_SERVICES))), None)


def _check_devices(devices: dict[str, str]) -> None:
    """A misspelt device would otherwise show only as a service that never starts."""
    if "pad" in devices:
        from rollmark.signature_pad.sources import pad_driver

        pad_driver(devices["pad"])
    if "camera" in devices:
        from rollmark.camera.sources import camera_source

        camera_source(devices["camera"])
        if Path(devices["camera"]).exists() and not Path(devices["camera"]).is_absolute():
            raise InputError("Give the camera's file or folder by its full path.")


def _copy(name: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as scratch:
        shutil.copyfile(SHIPPED / name, scratch)
        scratch.chmod(0o644)


def _ensure_key(key: Path) -> None:
    key.parent.mkdir(mode=0o700, exist_ok=True)
    if not key.exists():
        create_key(key)


def _set_devices(home: Path, devices: dict[str, str]) -> None:
    change_settings(home, {"devices": devices})
    owner = home.stat()
    os.chown(home / SETTINGS_FILE, owner.st_uid, owner.st_gid, follow_symlinks=False)
