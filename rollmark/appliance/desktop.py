"""Takes a desktop's display manager out of the boot, and puts it back.

Left in, it loses to the door screen at each boot, and systemd may drop `plymouth-quit` with it, so
that the boot splash never ends. The links are changed directly because `systemctl enable` cannot
restore gdm3, which has no [Install] section. The default target changes too, because an upgrade of
lightdm links it again.
"""

import json
from functools import partial
from pathlib import Path

from rollmark.appliance.installed import KEY, UNIT
from rollmark.appliance.machine import Machine, Step, link
from rollmark.atomic import replacing

DISPLAY_MANAGER = UNIT.with_name("display-manager.service")
DEFAULT_TARGET = UNIT.with_name("default.target")
NO_DESKTOP = Path("/lib/systemd/system/multi-user.target")
AS_FOUND = KEY.with_name("desktop.json")


def starts_at_boot(machine: Machine) -> str | None:
    """The name of the display manager that the next boot would start."""
    manager, target = _display_manager(machine), _target(machine, DEFAULT_TARGET)
    return manager.name if manager and (not target or target.name != NO_DESKTOP.name) else None


def disable_steps(machine: Machine) -> list[Step]:
    if not (manager := _display_manager(machine)):
        return []
    says = f"Disable the display manager {manager.name}, and boot to {NO_DESKTOP.name}"
    return [Step(says, partial(_disable, machine, manager))]


def restore_steps(machine: Machine) -> list[Step]:
    if not machine.path(AS_FOUND).exists():
        return []
    name = Path(_as_found(machine)["display_manager"]).name
    return [Step(f"Enable the display manager {name} again", partial(_restore, machine))]


def _target(machine: Machine, of: Path) -> Path | None:
    return machine.path(of).readlink() if machine.path(of).is_symlink() else None


def _display_manager(machine: Machine) -> Path | None:
    unit = _target(machine, DISPLAY_MANAGER)
    return None if unit == Path("/dev/null") else unit  # which masks it


def _as_found(machine: Machine) -> dict[str, str]:
    found: dict[str, str] = json.loads(machine.path(AS_FOUND).read_text(encoding="utf-8"))
    return found


def _disable(machine: Machine, manager: Path) -> None:
    found = {"default_target": str(_target(machine, DEFAULT_TARGET) or "")}
    if machine.path(AS_FOUND).exists():  # the present default is then an earlier install's
        found = _as_found(machine)
    with replacing(machine.path(AS_FOUND)) as scratch:
        scratch.write_text(json.dumps(found | {"display_manager": str(manager)}), encoding="utf-8")
    link(machine.path(DEFAULT_TARGET), NO_DESKTOP)
    machine.path(DISPLAY_MANAGER).unlink()


def _restore(machine: Machine) -> None:
    """A link that someone has set since stays."""
    found = _as_found(machine)
    if not _target(machine, DISPLAY_MANAGER):
        link(machine.path(DISPLAY_MANAGER), Path(found["display_manager"]))
    if _target(machine, DEFAULT_TARGET) == NO_DESKTOP:
        machine.path(DEFAULT_TARGET).unlink()
        if found["default_target"]:
            link(machine.path(DEFAULT_TARGET), Path(found["default_target"]))
    machine.path(AS_FOUND).unlink()
