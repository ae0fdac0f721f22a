"""What is wrong with this machine, in the form in which the office is told."""

import re
from collections.abc import Mapping
from typing import Any

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_office
from rollmark.appliance import health
from rollmark.settings import Settings
from rollmark.sync.campus import Fault

_CHECKS = (health.clock, health.disk, health.backups, health.sync, health.templates)


def running_door(settings: Settings) -> dict[str, Any] | None:
    """While the server runs, the page that pairs the door screen holds its address."""
    launcher = settings.home / "door.html"
    if not launcher.exists():
        return None
    import httpx

    try:
        address = re.search(r"http://(127\.0\.0\.1|localhost):\d+", launcher.read_text("utf-8"))
        answer = address and httpx.get(f"{address[0]}/health", trust_env=False).json()
    except (OSError, ValueError, httpx.HTTPError):
        return None
    return answer if isinstance(answer, dict) and "camera" in answer else None


def own_faults(actor: Actor, door: Mapping[str, Any] | None) -> list[Fault]:
    """`door` is what `/health` answers, or None if nothing does."""
    require_office(actor)
    records, found = actor.records, []
    if not records.settings.site.office:
        said = {"door": None if door and door["running"] else "The door is not running."}
        said |= {name: door[name] for name in ("camera", "pad", "storage")} if door else {}
        found += [
            Fault(check=name, state="failed", detail=why) for name, why in said.items() if why
        ]
    return found + [
        Fault(check=each.check, state=each.state, detail=each.detail)
        for check in (*_CHECKS, health.conflicts)
        for each in check(records)
        if each.state != "ok"
    ]
