"""The doctor's checks of the machine around the door: its screen, fonts, memory limit and log."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from rollmark.appliance import desktop, memory_cgroup, screen_needs
from rollmark.appliance.health import HealthCheck
from rollmark.appliance.installed import SCREEN, UNIT
from rollmark.appliance.machine import Machine

_SCREEN_ENABLED = UNIT.parent / "multi-user.target.wants" / SCREEN
_INSTALL = "Run `sudo rollmark install` again"


def examine_machine(machine: Machine, home: Path) -> Iterator[HealthCheck]:
    yield _screen(machine)
    if shutil.which("fc-list"):  # elsewhere than on Linux, the browser has the system's own fonts
        yield screen_needs.fonts(machine, home)
    if machine.path(UNIT).exists():
        yield _memory(machine)
        yield _journal(machine)


def _screen(machine: Machine) -> HealthCheck:
    missing = screen_needs.missing_packages(machine)
    packages = " ".join(sorted(missing))
    fix = f"sudo apt install {packages}"
    if not machine.path(_SCREEN_ENABLED).is_symlink():
        if missing and "cage" not in missing:
            return HealthCheck(
                "screen", "warning", f"cage would not start without {packages}.", fix
            )
        return HealthCheck("screen", "ok", "The full-screen door is not set up on this machine.")
    if missing:
        return HealthCheck("screen", "failed", f"It cannot start without {packages}.", fix)
    if manager := desktop.starts_at_boot(machine):
        detail = f"{manager} is enabled too, which can leave the boot splash on the screen."
        return HealthCheck("screen", "failed", detail, f"{_INSTALL}.")
    return HealthCheck("screen", "ok", "It has its packages, and no desktop is in its way.")


def _memory(machine: Machine) -> HealthCheck:
    if memory_cgroup.is_on(machine):
        return HealthCheck("memory", "ok", "The kernel holds the door to its limit.")
    detail = "The kernel's memory cgroup is off, so only the door's own check holds its limit."
    return HealthCheck("memory", "warning", detail, f"Reboot. If that is no help: {_INSTALL}.")


def _journal(machine: Machine) -> HealthCheck:
    on_disk, in_memory = (
        any(machine.root.glob(f"{top}/log/journal/*/system.journal")) for top in ("var", "run")
    )
    if on_disk and not in_memory:
        return HealthCheck("journal", "ok", "The log is kept across reboots.")
    return HealthCheck("journal", "warning", "The log is lost at each reboot.", f"{_INSTALL}.")
