"""The one place where a withdrawal takes effect, whether made here, synced or restored.

No clock says whether an enrolment came before a withdrawal. A consent stands only if its database
knew of the withdrawal when it was given, so each erases what it holds on first hearing of one.
"""

import json
import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from rollmark.records.consents import (
    ConsentRecord,
    Purpose,
    Withdrawal,
    all_withdrawals,
    consented,
    store_consents,
    store_withdrawal,
)
from rollmark.records.database import Records
from rollmark.records.exams import erase_scripts
from rollmark.records.home import backup_folder, sweep_if_idle
from rollmark.records.reviews import erase_pictures
from rollmark.records.sheets import erase_signatures
from rollmark.records.templates import erase_templates, erase_twins

LEDGER = "withdrawals.jsonl"


def with_dependents(purposes: Collection[Purpose]) -> set[Purpose]:
    """Class photos use the face's template, so their consent ends with the face's."""
    return {*purposes, "class-photo"} if "face" in purposes else set(purposes)


def withdraw(records: Records, student: str, purposes: Collection[Purpose], *, who: str) -> int:
    """The student's own word. Returns how many templates it erased; `finish_erasing` comes next.

    It is recorded even where no consent stands here, since another door may hold one.
    """
    with records.writing():
        erased = 0
        for purpose in sorted(purposes):
            withdrawal = Withdrawal(uuid.uuid4().hex, student, purpose)
            store_consents(records, [_record(records, withdrawal, who)])
            erased += hear(records, withdrawal, who=who)
        return erased


def hear(
    records: Records, withdrawal: Withdrawal, *, who: str, as_made: ConsentRecord | None = None
) -> int:
    """Applies a withdrawal, unless it is known already. Returns how many templates it erased.

    A consent that it ends gets the record `as_made` elsewhere, if that is known, or a new one.
    """
    _, student, purpose = withdrawal
    with records.writing():
        if not store_withdrawal(records, withdrawal):
            return 0
        if purpose in consented(records, student):
            store_consents(records, [as_made or _record(records, withdrawal, who)])
        if purpose == "class-photo":
            return 0
        erase_pictures(records, student, [purpose])
        if purpose == "face":
            erase_twins(records, student)
        else:  # a script holds the signature on its cover
            erase_scripts(records, student)
        if purpose == "signature":
            erase_signatures(records, student)
        return erase_templates(records, student, [purpose], "withdrawn", who=who)


def finish_erasing(records: Records) -> None:
    """After the commit: notes withdrawals outside the database, and removes stray copies of it."""
    keep_ledger(records)
    sweep_if_idle(records.settings, records.fact("backup_name"))
    records.purge()


def keep_ledger(records: Records) -> None:
    """Lists every withdrawal in a file of its own, for a restore after the database is lost.

    A backup folder that the site has set gets one too, since it outlives the kiosk's disk.
    """
    settings, known = records.settings, all_withdrawals(records)
    files = [settings.home / LEDGER]
    if settings.backup.folder:
        files.append(backup_folder(settings) / f"rollmark-{records.fact('backup_name')}-{LEDGER}")
    for file in files if known else ():
        listed = {withdrawal for withdrawal, _ in read_ledger(file)}
        lines = [json.dumps([*each, records.now()]) for each in known if each not in listed]
        # The withdrawal itself has been made. The next one, or the next backup, tries this again.
        with suppress(OSError):
            if lines:
                _append(file, lines)


def read_ledger(file: Path) -> Iterator[tuple[Withdrawal, float]]:
    """Each withdrawal with the time it was listed. A line that a power cut tore is passed over."""
    with suppress(OSError):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                *fields, at = json.loads(line)
                yield Withdrawal(*fields), float(at)


def _append(file: Path, lines: list[str]) -> None:
    file.touch(mode=0o600)
    with file.open("a", encoding="ascii") as ledger:
        ledger.write("".join(f"\n{line}" for line in lines))
        ledger.flush()
        os.fsync(ledger.fileno())


def _record(records: Records, withdrawal: Withdrawal, who: str) -> ConsentRecord:
    notice = records.settings.privacy.notice_version
    return ConsentRecord(*withdrawal[1:], False, notice, "", who, records.now())
