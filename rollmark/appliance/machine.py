"""The machine or mounted image that is being installed, and one step of that."""

import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rollmark.errors import RollmarkError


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


THIS_MACHINE = Machine(Path("/"), live=True)


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def _run(command: list[str]) -> None:
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise RollmarkError(f"{shlex.join(command)} failed: {ran.stderr.strip()}")
