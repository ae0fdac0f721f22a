"""Where an installed kiosk keeps things, and how a technician's commands reach them."""

import os
import sys
from pathlib import Path

from rollmark.errors import InputError

ACCOUNT = "rollmark"
HOME = Path("/var/lib/rollmark")
CACHE = Path("/var/cache/rollmark")
KEY = Path("/etc/rollmark/rollmark.key")
UNIT = Path("/etc/systemd/system/rollmark.service")
SCREEN = "rollmark-screen.service"

_NEED_NO_SITE = {"install", "demo", "compare", "liveness", "--help", "--version"}


def become_service(arguments: list[str]) -> None:
    """On an installed kiosk, runs the command again as the service's account, and never returns.

    What the command creates then belongs to the service, even if it is killed half-way. It keeps
    root's right to pass file permissions, to read the key and the technician's own files.
    """
    if not arguments or arguments[0] in _NEED_NO_SITE or "--help" in arguments:
        return
    own_site = Path(os.environ.get("ROLLMARK_HOME") or HOME) != HOME
    if own_site or "CREDENTIALS_DIRECTORY" in os.environ or not UNIT.exists():
        return
    if os.geteuid() != 0:
        raise InputError(f"This machine is an installed kiosk. Use: sudo rollmark {arguments[0]}")
    environment = os.environ | {
        "ROLLMARK_HOME": str(HOME),
        "ROLLMARK_CACHE": str(CACHE),
        "CREDENTIALS_DIRECTORY": str(KEY.parent),
        "HOME": str(HOME),
        "LOGNAME": os.environ.get("SUDO_USER", "root"),  # for the audit trail
    }
    # Without no_setuid_fixup, access(2) would call the technician's files unreadable.
    as_account = (
        f"setpriv --reuid={ACCOUNT} --regid={ACCOUNT} --init-groups "
        "--securebits=+no_setuid_fixup --inh-caps=+dac_override --ambient-caps=+dac_override"
    )
    command = [*as_account.split(), sys.executable, "-P", "-m", "rollmark", *arguments]
    os.execvpe(command[0], command, environment)
