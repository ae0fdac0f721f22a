"""The steps that make a Linux machine a kiosk, and those that undo it. Each can be run twice."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rollmark.appliance.installed import ACCOUNT, HOME, KEY, UNIT
from rollmark.atomic import replacing
from rollmark.errors import InputError, RollmarkError
from rollmark.records.sealing import create_key
from rollmark.settings import FILE_NAME as SETTINGS_FILE
from rollmark.settings import change_settings

_IN_WHEEL = Path(__file__).with_name("systemd")
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "systemd"

COMMAND = Path("/usr/local/bin/rollmark")  # where the units look for it
SCREEN = "rollmark-screen.service"
TIMERS = ["rollmark-sync.timer", "rollmark-backup.timer", "rollmark-expire.timer"]
UNITS = [UNIT.name, SCREEN, "rollmark-job@.service", *TIMERS]
FILES = {name: UNIT.with_name(name) for name in UNITS} | {
    "99-rollmark.rules": Path("/etc/udev/rules.d/99-rollmark.rules"),
    "sysusers.conf": Path("/etc/sysusers.d/rollmark.conf"),
    "tmpfiles.conf": Path("/etc/tmpfiles.d/rollmark.conf"),
    "screen.pam": Path("/etc/pam.d/rollmark-screen"),
}
_HIDDEN_FROM_SERVICES = ("/home", "/root", "/tmp", "/var/tmp")


@dataclass(frozen=True, slots=True)
class Step:
    says: str
    do: Callable[[], object]


@dataclass(frozen=True, slots=True)
class Machine:
    root: Path
    live: bool  # running now, as opposed to a mounted image

    def path(self, absolute: Path) -> Path:
        return self.root / absolute.relative_to("/")

    def run(self, *command: str) -> Step:
        """Of the programs used on an image, each takes `--root`."""
        full = [*command] if self.live else [command[0], f"--root={self.root}", *command[1:]]
        return Step(f"Run {shlex.join(full)}", partial(_run, full))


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
    if machine.live and not uninstall:
        needed |= {"cage": "cage", "chromium": "chromium"} if screen else {}
        if hidden := _hidden_part():
            found.append(f"The service cannot read {hidden}. Install Rollmark in /opt/rollmark.")
    if missing := {package for program, package in needed.items() if not shutil.which(program)}:
        found.append(f"First run: apt install {' '.join(sorted(missing))}.")
    return found


def install_steps(machine: Machine, devices: dict[str, str], *, screen: bool) -> list[Step]:
    _check_devices(devices)
    steps = [
        Step(f"Write {machine.path(target)}", partial(_copy, name, machine.path(target)))
        for name, target in FILES.items()
    ]
    command, program = machine.path(COMMAND), Path(sys.executable).with_name("rollmark")
    if program != COMMAND:
        steps.append(Step(f"Link {command} to {program}", partial(_link, command, program)))
    steps.append(machine.run("systemd-sysusers", f"{ACCOUNT}.conf"))
    steps.append(machine.run("systemd-tmpfiles", "--create", f"{ACCOUNT}.conf"))
    key, home = machine.path(KEY), machine.path(HOME)
    steps.append(Step(f"Create the key {key}, unless it exists", partial(_ensure_key, key)))
    if devices:
        says = f"Set the {' and the '.join(devices)} in {home / SETTINGS_FILE}"
        steps.append(Step(says, partial(_set_devices, home, devices)))
    wanted = [UNIT.name, *TIMERS, *([SCREEN] if screen else [])]
    steps.append(machine.run("systemctl", "enable", *wanted))
    if not screen:
        steps.append(_disable(machine, [SCREEN]))
    if machine.live:
        steps += _reloads(machine)
        steps.append(machine.run("systemctl", "restart", *(u for u in wanted if u != SCREEN)))
        if screen:  # last, and not awaited: it takes over the console that this may be typed on
            steps.append(machine.run("systemctl", "restart", "--no-block", SCREEN))
    return steps


def uninstall_steps(machine: Machine) -> list[Step]:
    """The account stays, with the data that it owns."""
    present = [machine.path(file) for file in FILES.values() if machine.path(file).exists()]
    units = [file.name for file in present if file.name in (UNIT.name, SCREEN, *TIMERS)]
    if machine.path(COMMAND).is_symlink():
        present.append(machine.path(COMMAND))
    steps = [_disable(machine, units)] if units else []
    steps += [Step(f"Remove {file}", file.unlink) for file in present]
    return steps + (_reloads(machine) if machine.live else [])


def _disable(machine: Machine, units: list[str]) -> Step:
    return machine.run("systemctl", "disable", *(["--now"] if machine.live else []), *units)


def _reloads(machine: Machine) -> list[Step]:
    return [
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


def _link(command: Path, program: Path) -> None:
    command.parent.mkdir(parents=True, exist_ok=True)
    command.unlink(missing_ok=True)
    command.symlink_to(program)


def _ensure_key(key: Path) -> None:
    key.parent.mkdir(mode=0o700, exist_ok=True)
    if not key.exists():
        create_key(key)


def _set_devices(home: Path, devices: dict[str, str]) -> None:
    change_settings(home, {"devices": devices})
    owner = home.stat()
    os.chown(home / SETTINGS_FILE, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _run(command: list[str]) -> None:
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise RollmarkError(f"{shlex.join(command)} failed: {ran.stderr.strip()}")
