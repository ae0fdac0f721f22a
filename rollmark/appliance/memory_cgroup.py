"""A Raspberry Pi's kernel boots with the memory cgroup off, and `MemoryMax` then does nothing."""

import os
import re
from functools import partial
from pathlib import Path

from rollmark.appliance.installed import KEY
from rollmark.appliance.machine import Machine, Step
from rollmark.atomic import replacing

OPTION = "cgroup_enable=memory"
KERNEL_OPTIONS = Path("/boot/firmware/cmdline.txt")
CONTROLLERS = Path("/sys/fs/cgroup/cgroup.controllers")
ADDED = KEY.with_name("added-memory-cgroup")  # so that a site's own option is never removed


def is_on(machine: Machine) -> bool:
    file = machine.path(CONTROLLERS)
    return file.exists() and "memory" in file.read_text(encoding="ascii").split()


def enable_steps(machine: Machine) -> list[Step]:
    file = machine.path(KERNEL_OPTIONS)
    if not os.access(file, os.W_OK) or OPTION.encode() in file.read_bytes().split():
        return []
    return [Step(f"Add {OPTION} to {file}, for the next boot", partial(_add, machine))]


def restore_steps(machine: Machine) -> list[Step]:
    file = machine.path(KERNEL_OPTIONS)
    if not (machine.path(ADDED).exists() and os.access(file, os.W_OK)):
        return []
    return [Step(f"Take {OPTION} out of {file}", partial(_remove, machine))]


def _add(machine: Machine) -> None:
    """At the end of the first line, which is all that the firmware reads."""
    machine.path(ADDED).touch()
    _edit(machine, r"\A[^\r\n]*", rf"\g<0> {OPTION}")


def _remove(machine: Machine) -> None:
    _edit(machine, rf" {OPTION}(?!\S)", "")
    machine.path(ADDED).unlink()


def _edit(machine: Machine, pattern: str, replacement: str) -> None:
    file = machine.path(KERNEL_OPTIONS)
    with replacing(file) as scratch:
        scratch.write_bytes(re.sub(pattern.encode(), replacement.encode(), file.read_bytes()))
