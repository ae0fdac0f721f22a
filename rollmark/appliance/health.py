"""Quick checks of a kiosk's health. Each says how to mend what it finds."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rollmark.accounts.actor import Actor
from rollmark.backup.copies import backup_folder, list_backups
from rollmark.records.database import Records
from rollmark.records.held_attempts import held_count
from rollmark.records.times import local
from rollmark.sync.status import is_failing, target_statuses

LOW_DISK_MB, FULL_DISK_MB = 500, 50
OLD_DAYS = 3  # of a backup or a sync; longer than a weekend switched off


@dataclass(frozen=True, slots=True)
class HealthCheck:
    check: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""


_DEVICE_FIXES = {
    "camera": "Plug it in, uncover it and close other programs that use it; or set another as "
    "`camera` under [devices] in rollmark.toml. The door picks it up again by itself.",
    "pad": "Plug it in and close other programs that use it; or set another as `pad` under "
    "[devices] in rollmark.toml. The door picks it up again by itself.",
}


def device(name: str, fault: str | None, working: str = "Working.") -> HealthCheck:
    if fault:
        return HealthCheck(name, "failed", fault, _DEVICE_FIXES[name])
    return HealthCheck(name, "ok", working)


def storage(fault: str) -> HealthCheck:
    fix = "Free disk space, and check that the disk is not read-only. If the database is damaged, "
    return HealthCheck(
        "database", "failed", fault, fix + "put back a backup with `rollmark restore`."
    )


def clock(records: Records) -> Iterator[HealthCheck]:
    stamp = records.clock.stamp()
    shown = f"{local(records, stamp.at):%Y-%m-%d %H:%M %Z}"
    if not stamp.trusted:
        fix = "Connect the network, or set the time on the Kiosk page or with `rollmark clock set`."
        yield HealthCheck("clock", "failed", f"{shown} is a guess, so check-ins are held.", fix)
    elif held := held_count(records):
        fix = "Choose their lecture on the Kiosk page, or with `rollmark clock place`."
        yield HealthCheck("clock", "warning", f"{shown}. Check-ins still held: {held}.", fix)
    else:
        yield HealthCheck("clock", "ok", f"{shown}.")


def disk(records: Records) -> Iterator[HealthCheck]:
    home = records.settings.home
    free_mb = shutil.disk_usage(home).free // 10**6
    detail = f"{free_mb:,} MB free."
    if free_mb >= LOW_DISK_MB:
        yield HealthCheck("disk", "ok", detail)
    else:
        fix = f"Free space on the disk that holds {home}, as with `journalctl --vacuum-size=50M`."
        yield HealthCheck("disk", "failed" if free_mb < FULL_DISK_MB else "warning", detail, fix)


def backups(records: Records) -> Iterator[HealthCheck]:
    folder = backup_folder(records.settings)
    fix = "Run `rollmark backup`. On an installed kiosk, see `journalctl -u rollmark-job@backup`."
    if not (files := list_backups(records)):
        yield HealthCheck("backup", "warning", f"There is none in {folder} yet.", fix)
        return
    made_at = files[-1].stat().st_mtime
    detail = f"Last made {local(records, made_at):%Y-%m-%d %H:%M}, in {folder}."
    if records.now() - made_at > OLD_DAYS * 86400:
        yield HealthCheck("backup", "warning", detail, fix)
    else:
        yield HealthCheck("backup", "ok", detail)


def sync(records: Records) -> Iterator[HealthCheck]:
    for target in target_statuses(records):
        sent_at = target.last_success
        when = f"last sent {local(records, sent_at):%Y-%m-%d %H:%M}" if sent_at else "never sent"
        detail = f"{target.name}: {when}; marks waiting: {target.backlog:,}."
        if target.last_error:
            fix = "Mend that, then run `rollmark sync`. Marks wait safely until then."
            yield HealthCheck("sync", "failed", f"{detail} {target.last_error}", fix)
        elif target.backlog and records.now() - (sent_at or 0) > OLD_DAYS * 86400:
            yield HealthCheck("sync", "warning", detail, "Run `rollmark sync`.")
        else:
            yield HealthCheck("sync", "ok", detail)


def site_checks(actor: Actor) -> list[HealthCheck]:
    """The clock; for an administrator also the disk, backups and sync, whose details name files."""
    checks = (clock, disk, backups, sync) if actor.is_administrator else (clock,)
    return [found for check in checks for found in check(actor.records)]


def site_faults(actor: Actor) -> dict[str, str | None]:
    """Cheap to ask, and fit for anyone to read: it names no student, course or file."""
    records = actor.records
    (space,) = disk(records)
    return {
        "disk": "The disk is nearly full." if space.state == "failed" else None,
        "clock": None if records.clock.stamp().trusted else "The time is a guess.",
        "sync": "The last sync failed." if is_failing(records) else None,
    }
