"""Enrol once, use any door: consents and templates, sealed with a key that only doors hold.

A door fetches only what its own weights can use, and gives up a template only for a replacement
that they can. What it lets expire, it erases for itself alone.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast, get_args

from rollmark.enrollment.readiness import State, model_state
from rollmark.enrollment.terms import expected_students
from rollmark.errors import StorageError, SyncError
from rollmark.models.versions import FORMATS
from rollmark.records import templates
from rollmark.records.audit import System
from rollmark.records.choices import Choice, Way, store_choices
from rollmark.records.consents import (
    ConsentRecord,
    Purpose,
    consented,
    consenting,
    consents_of,
    count_withdrawals,
    store_consents,
)
from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.sealing import Key
from rollmark.records.templates import UNDOABLE, Kind, erase_templates, store_template
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time
from rollmark.sync.postgresql.pull import in_turns

PHOTO: Purpose = "class-photo"  # a consent with no template of its own
TEMPLATES_A_TURN = 100
_UNUSABLE = get_args(State).index("must enrol again")

Slot = tuple[str, str]  # a student and a purpose


class Copy(NamedTuple):
    """One enrolment by one model, here or at the centre."""

    enrolment: str = ""
    model: str = ""
    format: int = 1


class Shared(NamedTuple):
    sent: int
    fetched: int
    unusable: int  # students whose enrolment only other weights can use


@dataclass(slots=True)
class Sharing:
    records: Records
    central: Central
    key: Key
    held: Collection[str] = ()  # ids that may be two people's

    def run(self) -> Shared:
        """Exchange withdrawals first."""
        self._report_expiries()
        there = self._there()
        self._erase_here(there)
        erased = dict[str, str](
            self.records.connection.execute(
                f"SELECT enrolment, reason FROM erasures WHERE NOT {UNDOABLE}"
            )
        )
        here = self._here()
        ended = {
            slot: [
                (copy.enrolment, erased[copy.enrolment])
                for copy in copies
                if copy.enrolment in erased
            ]
            for slot, copies in there.items()
        }
        for copies in there.values():
            copies[:] = [copy for copy in copies if copy.enrolment not in erased]
        unsent = {
            s for s, own in here.items() if own.model not in (c.model for c in there.get(s, ()))
        }
        sent = 0
        for part in in_turns(sorted(unsent | {s for s in ended if ended[s]}), TEMPLATES_A_TURN):
            erasures = [erasure for slot in part for erasure in ended.get(slot, ())]
            sent += self._send(erasures, [slot for slot in part if slot in unsent])
        unusable = {
            slot[0]
            for slot, copies in there.items()
            if slot not in here and {self._rank(slot, copy) for copy in copies} == {_UNUSABLE}
        }
        return Shared(sent, self._fetch(self._wanted(here, there)), len(unusable))

    def _there(self) -> dict[Slot, list[Copy]]:
        found = defaultdict(list)
        for student, purpose, *copy in self.central.execute(
            "SELECT student, purpose, enrolment, model, format FROM shared_enrolments"
        ):
            if student not in self.held:
                found[student, purpose].append(Copy(*copy))
        return dict(found)

    def _here(self) -> dict[Slot, Copy]:
        rows = self.records.rows(
            "SELECT student, kind, enrolment, model FROM templates WHERE kind != 'handwriting'"
        )
        found = {(student, kind): Copy(*copy) for student, kind, *copy in rows}
        found |= {(student, PHOTO): Copy() for student in consenting(self.records, PHOTO)}
        return {slot: copy for slot, copy in found.items() if slot[0] not in self.held}

    def _rank(self, slot: Slot, copy: Copy) -> int:
        """Its place among the states, the best first. One that names no model may be usable."""
        if not copy.model:
            return _UNUSABLE - 1
        state = model_state(self.records.settings, cast(Kind, slot[1]), copy.model, copy.format)
        return get_args(State).index(state)

    def _is_better(self, slot: Slot, copy: Copy, own: Copy | None) -> bool:
        """A usable template gives way only to the same enrolment, further rebuilt."""
        own_rank = self._rank(slot, own) if own else _UNUSABLE
        may_go = own is None or own_rank == _UNUSABLE or own.enrolment == copy.enrolment
        return may_go and self._rank(slot, copy) < own_rank

    def _report_expiries(self) -> None:
        """Deletes the central copy of what expired here. A door that needs it sends it again."""
        records, settings = self.records, self.records.settings.sync.postgresql
        rows = records.rows(
            "SELECT enrolment, student FROM erasures WHERE reason = 'expired' AND NOT reported"
        )
        # A door that follows only some courses cannot tell that all a student's have ended.
        if not rows or (settings and settings.courses):
            return
        expected = expected_students(records)
        over = [enrolment for enrolment, student in rows if student not in expected]
        self.central.execute("DELETE FROM shared_enrolments WHERE enrolment = ANY (%s)", [over])
        with records.writing() as sql:
            sql.execute(
                f"UPDATE erasures SET reported = 1 WHERE enrolment {IN_LIST}",
                [as_list(row[0] for row in rows)],
            )

    def _erase_here(self, there: dict[Slot, list[Copy]]) -> None:
        here = self._here()
        slots = {copy.enrolment: slot for slot, copy in here.items()}
        for enrolment, reason in self.central.execute(
            """SELECT enrolment, reason FROM erased_enrolments
            WHERE reason != 'expired' AND enrolment IN (SELECT json_array_elements_text(%s))""",
            [json.dumps(list(slots))],
        ):
            student, kind = slot = slots[enrolment]
            ranks = {self._rank(slot, copy) for copy in there.get(slot, ())}
            if reason == "replaced" and ranks == {_UNUSABLE}:
                continue
            with self.records.writing():
                sql = "SELECT enrolment FROM templates WHERE student = ? AND kind = ?"
                if self.records.value(sql, [student, kind]) == enrolment:
                    erase_templates(
                        self.records, student, [cast(Kind, kind)], reason, who=System.ANOTHER_DOOR
                    )

    def _wanted(
        self, here: dict[Slot, Copy], there: dict[Slot, list[Copy]]
    ) -> list[tuple[str, str, str]]:
        """The student, purpose and model of each central copy that is better than what is here."""
        records, wanted = self.records, []
        students = {row[0] for row in records.rows("SELECT id FROM students")}
        expired = {
            row[0]
            for row in records.rows("SELECT enrolment FROM erasures WHERE reason = 'expired'")
        }
        expected = expected_students(records) if expired else set()
        for slot in there:
            better = [
                (self._rank(slot, copy), copy.model)
                for copy in there[slot]
                if self._is_better(slot, copy, here.get(slot))
                and (copy.enrolment not in expired or slot[0] in expected)
            ]
            if better and slot[0] in students:
                wanted.append((*slot, min(better)[1]))
        return wanted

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
                """INSERT INTO shared_enrolments (student, purpose, enrolment, withdrawals,
                    key_fingerprint, keep_until, sealed, model, format)
                SELECT %(student)s, %(purpose)s, %(enrolment)s, %(withdrawals)s, %(key)s,
                    to_timestamp(%(keep_until)s), %(sealed)s, %(model)s, %(format)s
                WHERE to_timestamp(%(keep_until)s) > now()
                    AND NOT EXISTS (SELECT FROM erased_enrolments
                        WHERE enrolment = %(enrolment)s AND reason != 'expired')
                    AND %(withdrawals)s = (SELECT count(*) FROM withdrawals
                        WHERE student = %(student)s AND purpose = %(purpose)s)
                ON CONFLICT DO NOTHING""",
                rows,
            )
            sent = writing.rowcount if rows else 0
            writing.execute(
                """DELETE FROM shared_enrolments WHERE model = ''
                AND enrolment IN (SELECT enrolment FROM shared_enrolments WHERE model != '')"""
            )
            return sent

    def _sealed(self, slot: Slot, door_key: Key) -> dict[str, Any] | None:
        consent = consents_of(self.records, slot[0]).get(cast(Purpose, slot[1]))
        found = self.records.rows("SELECT * FROM templates WHERE student = ? AND kind = ?", slot)
        if not (consent and consent.given and (found or slot[1] == PHOTO)):
            return None
        about, enrolment, template = consent._asdict(), "", b""
        if found:
            about |= {"model": found[0]["model"], "enrolled_at": found[0]["enrolled_at"]}
            enrolment = found[0]["enrolment"]
            template = door_key.open(found[0]["sealed"], templates.label(*slot))
        withdrawals = count_withdrawals(self.records, *slot)
        days = self.records.settings.privacy.template_days_at_most
        plain = json.dumps(about).encode() + b"\n" + template
        return {
            "student": slot[0],
            "purpose": slot[1],
            "enrolment": enrolment,
            "withdrawals": withdrawals,
            "key": self.key.fingerprint,
            "keep_until": about.get("enrolled_at", consent.at) + days * 86400,
            "sealed": self.key.seal(plain, label(*slot, enrolment, withdrawals)),
            "model": about.get("model", ""),
            "format": FORMATS.get(slot[1], 1),
        }

    def _fetch(self, wanted: Sequence[tuple[str, ...]]) -> int:
        fetched, damaged = 0, []
        for part in in_turns(wanted, TEMPLATES_A_TURN):
            rows = self.central.execute(
                """SELECT student, purpose, enrolment, withdrawals, sealed FROM shared_enrolments
                WHERE (student, purpose, model) IN (
                    SELECT * FROM unnest(%s::text[], %s::text[], %s::text[]))""",
                [list(column) for column in zip(*part, strict=True)],
                binary=True,
            ).fetchall()
            self.records.key  # noqa: B018 - a first key must not be rolled back
            with self.records.writing():
                for student, purpose, enrolment, withdrawals, sealed in rows:
                    slot = student, purpose
                    try:
                        plain = self.key.open(sealed, label(*slot, enrolment, withdrawals))
                    except StorageError:
                        damaged.append(student)
                        continue
                    if withdrawals == count_withdrawals(self.records, *slot):
                        fetched += self._store(slot, enrolment, withdrawals, plain)
        if damaged:
            raise SyncError(f"The shared enrolment of student {damaged[0]} is damaged.")
        return fetched

    def _store(self, slot: Slot, enrolment: str, withdrawals: int, plain: bytes) -> bool:
        records, (student, kind) = self.records, cast(tuple[str, Kind], slot)
        header, _, template = plain.partition(b"\n")
        about = {**json.loads(header), "student": student, "purpose": kind}
        if enrolment and not self._improves(slot, Copy(enrolment, about["model"])):
            return False
        if kind not in consented(records, student):
            store_consents(records, [ConsentRecord(*(about[f] for f in ConsentRecord._fields))])
        if enrolment:
            at = about["enrolled_at"]
            store_template(records, student, kind, enrolment, about["model"], at, template)
            # Its own door may not have told of it yet, if that has still to be upgraded.
            store_choices(records, [Choice(enrolment, student, cast(Way, kind), withdrawals, at)])
        return True

    def _improves(self, slot: Slot, copy: Copy) -> bool:
        """Asked again inside the transaction, now that its model is known for certain."""
        records = self.records
        if records.value(
            f"SELECT 1 FROM erasures WHERE enrolment = ? AND NOT {UNDOABLE}", [copy.enrolment]
        ):
            return False
        own = records.rows(
            "SELECT enrolment, model FROM templates WHERE student = ? AND kind = ?", slot
        )
        return self._is_better(slot, copy, Copy(*own[0]) if own else None)


def label(student: str, purpose: str, enrolment: str, withdrawals: int) -> str:
    return json.dumps(["shared", student, purpose, enrolment, withdrawals])
