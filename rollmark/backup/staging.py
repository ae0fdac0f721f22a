"""Puts the restored database together, from the backup and every other copy within reach."""

import json
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rollmark.backup.copies import verify_backup
from rollmark.backup.hearsay import Hearsay, Testimony
from rollmark.backup.merge import merge_in, skip_mark_numbers
from rollmark.backup.rules import Merge
from rollmark.backup.salvage import WorkingCopy, working_copy
from rollmark.enrollment.choices import settle_choices
from rollmark.enrollment.conflicts import may_be_two_people
from rollmark.enrollment.withdrawals import LEDGER
from rollmark.errors import InputError
from rollmark.records import identity
from rollmark.records.audit import audit
from rollmark.records.consents import withdrawals_known
from rollmark.records.course_moves import course_moves, make_move
from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.home import FILE_NAME, REPLACED, backup_folder
from rollmark.records.marks import count_marks
from rollmark.records.sealed import drop_sealed, reseal
from rollmark.records.sealing import Key
from rollmark.records.students import all_students, known_students
from rollmark.settings import Settings
from rollmark.settings.door import DoorSettings

UNKNOWN_MARKS = 10**7  # more than a kiosk can have numbered since any backup


@dataclass(slots=True)
class Restored:
    marks: int  # in the backup
    later_marks: int = 0  # kept from the database that it replaced, and from later backups
    erased: int = 0  # the backup's templates that were withdrawn or replaced since
    unexpired: int = 0  # those that had expired since, and are back
    damaged: bool = False  # the database that it replaced could not be read in full
    unplaced_marks: int = 0  # whose lecture or student lay in a damaged part
    set_aside: list[Path] = field(default_factory=list)


class Staging:
    """The restored database while it is being put together, in a folder of its own."""

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        file: Path,
        keys: dict[str, Key],
        key: Key | None,
        who: str,
    ) -> None:
        self._settings, self._folder, self._file = settings, folder, file
        self._keys, self._key, self._who = keys, key, who
        self._backup = Testimony.of_database(file)
        self._hearsay = Hearsay(self._backup)
        self.records = working_copy(file, settings, folder / "restored").records
        self._backup_marks = self.records.value("SELECT coalesce(max(n), 0) FROM marks")
        self._withdrawals_known = withdrawals_known(self.records)

    def close(self) -> None:
        self.records.close()

    def merge_all(self, restored: Restored) -> dict[str, dict[str, Any]]:
        """Returns the settings that the backup carried."""
        records, live = self.records, self._settings.home / FILE_NAME
        enrolments = self._enrolments()
        relatives = self._listen(live)
        identity.take_new_door_id(records)  # under the old one it would number marks twice
        # Past any number that a lost database may have given out, and past other restores'.
        skip_mark_numbers(records, max(self._backup_marks + UNKNOWN_MARKS, time.time_ns() // 10**6))
        self._bring_up_to_date(records)
        restored.erased = len(enrolments - self._enrolments())
        restored.unexpired = len(self._hearsay.lapsed & self._enrolments())
        with self._copy_of(live) as replaced:
            # A sound one holds all that its own earlier backups do.
            held = identity.history(replaced.records) if replaced and replaced.whole else {}
            for said in sorted(relatives, key=lambda each: -each.position):
                known = max(h.get(said.door, -1) for h in (held, identity.history(records)))
                if said.position > known and _is_sound(said.file):
                    with self._copy_of(said.file) as copy:
                        self._merge(copy, replaced=False)
            restored.damaged = live.exists() and not (replaced and replaced.whole)
            restored.unplaced_marks = self._merge(replaced, replaced=True)
        restored.later_marks = count_marks(records) - restored.marks
        return self._finish()

    def _listen(self, live: Path) -> list[Testimony]:
        """Hears every file within reach. Returns the other backups of this kiosk."""
        settings = self._settings
        home, own = settings.home.resolve(), [Testimony.of_ledger(settings.home / LEDGER)]
        if live.exists():
            own.append(Testimony.of_database(live))
        kiosks = {self._backup.kiosk, *(said.kiosk for said in own)} - {None}
        folders = {self._file.parent, backup_folder(settings), home / "backups", home / REPLACED}
        files = {file.resolve() for folder in folders for file in folder.glob("[!.]*")}
        relatives: list[Testimony] = []
        others: list[Testimony] = []
        for file in sorted(files - {live.resolve(), self._file.resolve()}):
            if file.name.endswith(LEDGER):
                said = Testimony.of_ledger(file)
            elif file.suffix in (".db", ".sqlite") and file.is_file():
                said = Testimony.of_database(file)
            else:
                continue
            if said.kiosk in kiosks or file.parent == home / REPLACED:
                relatives.append(said)
            else:
                others.append(said)
        for said in (*relatives, *own):
            self._hearsay.add_own(said)
        for said in others:
            self._hearsay.add_other(said)
        return [said for said in relatives if said.door]

    @contextmanager
    def _copy_of(self, file: Path) -> Iterator[WorkingCopy | None]:
        if not file.exists():
            yield None
            return
        home = self._folder / secrets.token_hex(4)
        copy = working_copy(file, self._settings, home)
        with closing(copy.records):
            yield copy
        shutil.rmtree(home)

    def _bring_up_to_date(self, records: Records, damaged: bool = False) -> None:
        """Puts a copy under the restored database's key, and tells it of every withdrawal."""
        # Where the fingerprint lay in a damaged part, whatever opens with the key is kept.
        sealed_with = self._keys.get(records.fact("key") or "", self._key if damaged else None)
        if self._key and sealed_with:
            reseal(records, sealed_with, self._key)
        else:
            drop_sealed(records)
        if self._key:
            records.key = self._key
            records.set_fact("key", self._key.fingerprint)
        self._hearsay.tell(records, who=self._who)

    def _merge(self, copy: WorkingCopy | None, *, replaced: bool) -> int:
        if copy is None:
            return 0
        other, backup = copy.records, self._backup
        history, kiosk = identity.history(other), other.fact("backup_name")
        follows = history.get(backup.door, -1) >= backup.position
        same_kiosk = follows or kiosk == backup.kiosk or "site" in copy.damaged
        if not same_kiosk:
            if replaced:
                self._refuse_namesakes(other)
            identity.add_former_backup_name(self.records, str(kiosk))
        self._bring_up_to_date(other, "site" in copy.damaged)
        _rename_courses_alike(self.records, other)
        with other.writing() as sql:
            # Its own order of withdrawals means nothing beyond those that the backup has.
            sql.execute(
                "UPDATE sheet_pages SET withdrawals_known = min(withdrawals_known, ?)",
                [self._withdrawals_known],
            )
            if not replaced:  # only the chosen backup undoes an expiry
                sql.execute(
                    f"DELETE FROM templates WHERE enrolment {IN_LIST}",
                    [as_list(self._hearsay.lapsed)],
                )
        other.close()
        merge = Merge(self.records, copy.damaged, replaced, follows, same_kiosk, self._backup_marks)
        unplaced = merge_in(merge, other.path)
        if copy.whole:
            identity.absorb(self.records, history)
        return unplaced

    def _refuse_namesakes(self, other: Records) -> None:
        theirs = all_students(other)
        ours = known_students(self.records, (student.id for student in theirs))
        for student in theirs:
            if student.id in ours and may_be_two_people(ours[student.id], student):
                raise InputError(
                    f"Student {student.id} is {ours[student.id].name} in the backup, but "
                    f"{student.name} here. Correct the name with `rollmark roster add`, or the "
                    "number with `rollmark student renumber`, then restore. Nothing was changed."
                )

    def _finish(self) -> dict[str, dict[str, Any]]:
        records = self.records
        saved: dict[str, dict[str, Any]] = json.loads(records.fact("settings") or "{}")
        # Whether a PIN ends depends on the mode, which a new machine is about to get from these.
        door = saved.get("door", {}) | records.settings.door.model_dump(exclude_unset=True)
        records.settings = records.settings.model_copy(update={"door": DoorSettings(**door)})
        with records.writing() as sql:
            settle_choices(records, who=self._who)
            sql.execute("DELETE FROM erasures WHERE enrolment IN (SELECT enrolment FROM templates)")
            sql.execute("DELETE FROM expiry_notices")  # so that there is time to extend a term
            sql.execute("DELETE FROM logins")
            sql.execute("DELETE FROM stations")
            sql.execute("DELETE FROM site WHERE name IN ('settings', 'machine')")
            audit(records, self._who, "restored a backup", self._file.name)
        return saved

    def _enrolments(self) -> set[str]:
        return {row[0] for row in self.records.rows("SELECT enrolment FROM templates")}


def _rename_courses_alike(one: Records, other: Records) -> None:
    """Each copy takes the other's renamings. A deletion is an edit, which a restore undoes."""
    for source, copy in ((one, other), (other, one)):
        known = {move.id for move in course_moves(copy)}
        for move in course_moves(source):
            if move.new_code and move.id not in known:
                make_move(copy, move)


def _is_sound(backup: Path) -> bool:
    with suppress(InputError, OSError):
        return verify_backup(backup) >= 0
    return False
