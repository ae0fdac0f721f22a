"""The Debian packages that the door screen needs, fonts included."""

import shutil
import string
import subprocess
import unicodedata
from pathlib import Path

from rollmark.appliance.health import HealthCheck
from rollmark.appliance.machine import Machine
from rollmark.records.names import name_characters

# Debian 12's cage depends on none of the others. It exits without Xwayland even if no program uses
# it, and gets the display from a logind session, which only polkit lets it activate.
_PROGRAMS = {"cage": "cage", "chromium": "chromium", "xwayland": "Xwayland"}
_FILES = {
    "libpam-systemd": "lib/*/security/pam_systemd.so",
    "polkitd": "lib/polkit-1/polkitd",
}
FONTS = "fonts-noto-core"
_CHARSETS = ["--format", r"%{charset}\n"]


def missing_packages(machine: Machine) -> set[str]:
    """Those without which the screen stays blank."""
    folders = None if machine.live else machine.path(Path("/usr/bin"))
    missing = {name for name, file in _PROGRAMS.items() if not shutil.which(file, path=folders)}
    for name, file in _FILES.items():
        if not any(found for top in ("usr/", "") for found in machine.root.glob(top + file)):
            missing.add(name)
    if _without_font(machine, set(string.ascii_letters)):
        missing |= {"fontconfig", FONTS}
    return missing


def fonts(machine: Machine, home: Path) -> HealthCheck:
    """Whether the browser can show every name. It tells of scripts, and never of a name."""
    lacking = _without_font(machine, name_characters(home) | set(string.ascii_letters))
    if not lacking:
        return HealthCheck("fonts", "ok", "Every name in the roster can be shown.")
    scripts = sorted({unicodedata.name(c, "unknown").split()[0] for c in lacking})
    packages = sorted({_package(c) for c in lacking})
    detail = f"The screen would show boxes in names: no font for {', '.join(scripts)}."
    fix = f"sudo apt install {' '.join(packages)}, then sudo systemctl restart rollmark"
    return HealthCheck("fonts", "warning", detail, fix)


def _package(character: str) -> str:
    if unicodedata.east_asian_width(character) not in ("W", "F", "H"):
        return FONTS
    return "fonts-noto-color-emoji" if unicodedata.category(character) == "So" else "fonts-noto-cjk"


def _without_font(machine: Machine, characters: set[str]) -> set[str]:
    image_fonts = [str(machine.path(Path(top, "share/fonts"))) for top in ("/usr", "/usr/local")]
    command = ["fc-list", *_CHARSETS] if machine.live else ["fc-scan", *_CHARSETS, *image_fonts]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    except FileNotFoundError:
        listed = ""
    lacking = {ord(c) for c in characters if unicodedata.category(c)[0] not in "CZ"}
    for span in set(listed.split()):
        first, _, last = span.partition("-")
        lacking -= lacking.intersection(range(int(first, 16), int(last or first, 16) + 1))
    return set(map(chr, lacking))
