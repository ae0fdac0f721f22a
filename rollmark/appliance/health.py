"""Quick checks of a kiosk's health. Each says how to mend what it finds."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from rollmark.accounts.actor import Actor
from rollmark.backup.copies import list_backups
from rollmark.enrollment.readiness import KINDS, State, template_states
from rollmark.enrollment.terms import expiring
from rollmark.records.audit import System
from rollmark.records.conflicts import open_conflicts
from rollmark.records.database import LOST_KEY, Records
from rollmark.records.held_attempts import held_count
from rollmark.records.home import backup_folder
from rollmark.records.times import local
from rollmark.records.witness import DAY_S, witness
from rollmark.sync.status import is_failing, target_statuses

LOW_DISK_MB, FULL_DISK_MB = 500, 50
CONFLICTS_SHOWN = 3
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
    elif (ahead_days := witness(records).ahead_s // DAY_S) > 0:
        leapt = f"The date has leapt {ahead_days:,.0f} days, which expiry does not count yet."
        yield HealthCheck("clock", "ok", f"{shown}. {leapt}")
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
    if records.key_problem():
        yield HealthCheck("backup", "warning", f"{detail} Its key is lost.", LOST_KEY)
    elif records.now() - made_at > OLD_DAYS * 86400:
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


def templates(records: Records) -> Iterator[HealthCheck]:
    """An expired one is no fault, and is not counted."""
    students = defaultdict[State, set[str]](set)
    for kind in KINDS:
        for student, state in template_states(records, kind).items():
            students[state].add(student)
    if count := len(students["being rebuilt"]):
        detail = f"Students whose templates are being rebuilt for new weights: {count:,}."
        yield HealthCheck("templates", "ok", f"{detail} They check in as usual.")
    if count := len(students["must enrol again"]):
        detail = f"Students who must enrol again, as their templates' model is gone: {count:,}."
        fix = "Set [face] back, or enrol them again. `rollmark roster list` names them."
        yield HealthCheck("templates", "failed", detail, fix)


def expiry(records: Records) -> Iterator[HealthCheck]:
    if soon := expiring(Actor(records, System.ROLLMARK)):
        day = f"{local(records, soon[0].earliest_at):%Y-%m-%d}"
        detail = f"Students whose templates will expire, from {day} on: {len(soon):,}."
        fix = (
            "If they are coming back, import their timetable, or extend the term on the Kiosk "
            "page or with `rollmark expire --extend DAYS`."
        )
        yield HealthCheck("expiry", "warning", detail, fix)


def conflicts(records: Records) -> Iterator[HealthCheck]:
    for student, other_name in open_conflicts(records):
        detail = f"Student {student.id} is {student.name} here, but {other_name} at another door."
        fix = "Settle it on the Kiosk page, or see `rollmark student conflicts`."
        yield HealthCheck("conflict", "failed", detail, fix)


def site_checks(actor: Actor) -> list[HealthCheck]:
    """The clock; for an administrator also the disk, backups and sync, whose details name files."""
    checks = (clock, disk, backups, sync, templates) if actor.is_administrator else (clock,)
    return [found for check in checks for found in check(actor.records)]


def decisions_waiting(actor: Actor) -> list[HealthCheck]:
    """What an administrator should see on their first page; for a lecturer, nothing."""
    if not actor.is_administrator:
        return []
    return [*expiry(actor.records), *islice(conflicts(actor.records), CONFLICTS_SHOWN)]


def site_faults(actor: Actor) -> dict[str, str | None]:
    """Cheap to ask, and fit for anyone to read: it names no student, course or file."""
    records = actor.records
    (space,) = disk(records)
    return {
        "disk": "The disk is nearly full." if space.state == "failed" else None,
        "clock": None if records.clock.stamp().trusted else "The time is a guess.",
        "sync": "The last sync failed." if is_failing(records) else None,
    }
