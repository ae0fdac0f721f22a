"""Enrol once, use any door: consents and templates, sealed with a key that only doors hold."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from rollmark.errors import StorageError, SyncError
from rollmark.records.audit import System
from rollmark.records.consents import (
    ConsentRecord,
    Purpose,
    consented,
    consenting,
    consents_of,
    store_consents,
)
from rollmark.records.database import Records
from rollmark.records.sealing import Key
from rollmark.records.templates import Kind, erase_templates, label
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time
from rollmark.sync.postgresql.pull import in_turns

PHOTO: Purpose = "class-photo"  # a consent with no template of its own
TEMPLATES_A_TURN = 100

Slot = tuple[str, str]  # a student and a purpose


@dataclass(slots=True)
class Sharing:
    records: Records
    central: Central
    key: Key

    def run(self) -> tuple[int, int]:
        """Returns how many enrolments were sent and fetched. Exchange withdrawals first."""
        rows = self.central.execute(
            "SELECT student, purpose, enrolment, key_fingerprint FROM shared_enrolments"
        ).fetchall()
        if {row[3] for row in rows} - {self.key.fingerprint}:
            raise SyncError("This door's site key is not the one that the other doors use.")
        there = {(student, purpose): enrolment for student, purpose, enrolment, _ in rows}
        self._erase_here()
        # A door that follows only some courses cannot tell that all a student's have ended.
        settings = self.records.settings.sync.postgresql
        erased = dict[str, str](
            self.records.connection.execute(
                "SELECT enrolment, reason FROM erasures WHERE reason != 'expired' OR ?",
                [not (settings and settings.courses)],
            )
        )
        here = self._held()
        ended = {slot: there.pop(slot) for slot in list(there) if there[slot] in erased}
        sent = 0
        for part in in_turns([*ended, *(here.keys() - there - ended.keys())], TEMPLATES_A_TURN):
            reasons = [(ended[slot], erased[ended[slot]]) for slot in part if slot in ended]
            sent += self._send(reasons, [slot for slot in part if slot in here])
        students = {row[0] for row in self.records.rows("SELECT id FROM students")}
        return sent, self._fetch([slot for slot in there.keys() - here if slot[0] in students])

    def _held(self) -> dict[Slot, str]:
        rows = self.records.rows(
            "SELECT student, kind, enrolment FROM templates WHERE kind IN ('face', 'signature')"
        )
        held = {(student, kind): enrolment for student, kind, enrolment in rows}
        return held | {(student, PHOTO): "" for student in consenting(self.records, PHOTO)}

    def _erase_here(self) -> None:
        slots = {enrolment: slot for slot, enrolment in self._held().items()}
        for enrolment, reason in self.central.execute(
            """SELECT enrolment, reason FROM erased_enrolments
            WHERE enrolment IN (SELECT json_array_elements_text(%s))""",
            [json.dumps(list(slots))],
        ):
            student, kind = slots[enrolment]
            with self.records.writing():
                sql = "SELECT enrolment FROM templates WHERE student = ? AND kind = ?"
                if self.records.value(sql, [student, kind]) == enrolment:
                    erase_templates(
                        self.records, student, [cast(Kind, kind)], reason, who=System.ANOTHER_DOOR
                    )

    def _withdrawals(self, slot: Slot) -> int:
        sql = "SELECT count(*) FROM sync_withdrawals WHERE student = ? AND purpose = ?"
        return int(self.records.value(sql, slot))

    def _send(self, erasures: list[tuple[str, str]], slots: list[Slot]) -> int:
        """In one transaction, so that an enrolment takes the place of the one it replaced."""
        door_key = self.records.key
        with self.records.connection as sql:
            sql.execute("BEGIN")  # so that no withdrawal comes between a template and its count
            rows = [row for slot in slots if (row := self._sealed(slot, door_key))]
        with one_door_at_a_time(self.central), self.central.cursor() as writing:
            writing.executemany(
                "INSERT INTO erased_enrolments VALUES (%s, %s) ON CONFLICT DO NOTHING", erasures
            )
            if erasures:
                ids = [enrolment for enrolment, _ in erasures]
                writing.execute("DELETE FROM shared_enrolments WHERE enrolment = ANY (%s)", [ids])
            writing.executemany(
                """INSERT INTO shared_enrolments
                SELECT %(student)s, %(purpose)s, %(enrolment)s, %(withdrawals)s, %(key)s,
                    to_timestamp(%(keep_until)s), %(sealed)s
                WHERE to_timestamp(%(keep_until)s) > now()
                    AND NOT EXISTS (SELECT FROM erased_enrolments WHERE enrolment = %(enrolment)s)
                    AND %(withdrawals)s = (SELECT count(*) FROM withdrawals
                        WHERE student = %(student)s AND purpose = %(purpose)s)
                ON CONFLICT DO NOTHING""",
                rows,
            )
            return writing.rowcount if rows else 0

    def _sealed(self, slot: Slot, door_key: Key) -> dict[str, Any] | None:
        consent = consents_of(self.records, slot[0]).get(cast(Purpose, slot[1]))
        found = self.records.rows("SELECT * FROM templates WHERE student = ? AND kind = ?", slot)
        if not (consent and consent.given and (found or slot[1] == PHOTO)):
            return None
        about, enrolment, template = consent._asdict(), "", b""
        if found:
            about |= {"model": found[0]["model"], "enrolled_at": found[0]["enrolled_at"]}
            enrolment = found[0]["enrolment"]
            template = door_key.open(found[0]["sealed"], label(*slot))
        withdrawals = self._withdrawals(slot)
        days = self.records.settings.privacy.template_days_at_most
        plain = json.dumps(about).encode() + b"\n" + template
        return {
            "student": slot[0],
            "purpose": slot[1],
            "enrolment": enrolment,
            "withdrawals": withdrawals,
            "key": self.key.fingerprint,
            "keep_until": about.get("enrolled_at", consent.at) + days * 86400,
            "sealed": self.key.seal(plain, _label(slot, enrolment, withdrawals)),
        }

    def _fetch(self, slots: Sequence[Slot]) -> int:
        fetched, damaged = 0, []
        for part in in_turns(slots, TEMPLATES_A_TURN):
            rows = self.central.execute(
                """SELECT student, purpose, enrolment, withdrawals, sealed FROM shared_enrolments
                WHERE (student, purpose) IN (SELECT * FROM unnest(%s::text[], %s::text[]))""",
                [list(column) for column in zip(*part, strict=True)],
                binary=True,
            ).fetchall()
            door_key = self.records.key
            with self.records.writing():
                for student, purpose, enrolment, withdrawals, sealed in rows:
                    slot = student, purpose
                    try:
                        plain = self.key.open(sealed, _label(slot, enrolment, withdrawals))
                    except StorageError:
                        damaged.append(student)
                        continue
                    if withdrawals == self._withdrawals(slot):
                        fetched += self._store(slot, enrolment, plain, door_key)
        if damaged:
            raise SyncError(f"The shared enrolment of student {damaged[0]} is damaged.")
        return fetched

    def _store(self, slot: Slot, enrolment: str, plain: bytes, door_key: Key) -> bool:
        records, sql = self.records, self.records.connection
        if records.value("SELECT 1 FROM erasures WHERE enrolment = ?", [enrolment]):
            return False
        header, _, template = plain.partition(b"\n")
        about = {**json.loads(header), "student": slot[0], "purpose": slot[1]}
        if slot[1] not in consented(records, slot[0]):
            store_consents(records, [ConsentRecord(*(about[f] for f in ConsentRecord._fields))])
        if enrolment:
            sealed = door_key.seal(template, label(*slot))
            sql.execute(
                "INSERT OR IGNORE INTO templates VALUES (?, ?, ?, ?, ?, ?, ?)",
                [*slot, enrolment, uuid.uuid4().hex, about["model"], about["enrolled_at"], sealed],
            )
        return True


def _label(slot: Slot, enrolment: str, withdrawals: int) -> str:
    return json.dumps(["shared", *slot, enrolment, withdrawals])
