"""Cards, PINs and exemptions: how a student who does not just look and sign gets in."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from rollmark.errors import StorageError
from rollmark.records.access_changes import log_change, versions
from rollmark.records.cards import card_spellings, plain_card
from rollmark.records.courses import get_student
from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.sealing import Key

PIN_DIGITS = 6
FORMER_KEY = "former key"
# The columns that change together, by their kind in `access_changes`.
PARTS = {
    "card": ("card_digest", "sealed_card"),
    "pin": ("pin_hash", "sealed_pin", "without_biometrics"),
    "exemption": ("cue_exempt",),
}
FLAGS = ("without_biometrics", "cue_exempt")  # the columns that are 0, and not null, when blank
CHOSEN = "yes"

# A part as it travels between doors: a card's number, a PIN's hash, `CHOSEN` for an exemption or
# for a card that is enough with no PIN, or None.
Portable = str | None


@dataclass(frozen=True, slots=True)
class WayIn:
    has_card: bool = False
    has_pin: bool = False
    without_biometrics: bool = False  # they chose a card or PIN, even if that has since been lost
    cue_exempt: bool = False


def label(student: str, part: str) -> str:
    return f"{part} of {student}"


def way_in(records: Records, student: str) -> WayIn:
    return ways_of(records, [student])[student]


def ways_of(records: Records, students: Iterable[str]) -> defaultdict[str, WayIn]:
    rows = records.rows(
        f"""SELECT student, card_digest IS NOT NULL, coalesce(sealed_pin, pin_hash) IS NOT NULL,
            without_biometrics, cue_exempt FROM ways_in WHERE student {IN_LIST}""",
        [as_list(students)],
    )
    return defaultdict(WayIn, {student: WayIn(*map(bool, flags)) for student, *flags in rows})


def without_biometrics(records: Records) -> set[str]:
    return {row[0] for row in records.rows("SELECT student FROM ways_in WHERE without_biometrics")}


def save_card(records: Records, student: str, card: str | None) -> None:
    """Ties the characters that a reader types to a student. None takes the card away."""
    _set(records, student, "card", card and plain_card(card))


def is_another_students_id(records: Records, text: str, student: str) -> bool:
    sql = "SELECT 1 FROM students WHERE id = ? COLLATE NOCASE AND id != ?"
    return bool(records.value(sql, [text.strip(), student]))


def card_holder(records: Records, card: str) -> str | None:
    """A card that was known only by its digest can be shared from now on."""
    sql = "SELECT student, sealed_card IS NULL FROM ways_in WHERE card_digest = ?"
    for digest in (
        card_digest(key, each) for key in card_keys(records) for each in card_spellings(card)
    ):
        for student, only_digest in records.rows(sql, [digest]):
            if only_digest:
                _make_portable(records, student, "card", digest, plain_card(card))
            return str(student)
    return None


def save_cue_exempt(records: Records, student: str, exempt: bool) -> None:
    _set(records, student, "exemption", CHOSEN if exempt else None)


def issue_pin(records: Records, student: str) -> str:
    """Makes the student's card or a new PIN enough by itself. Only the PIN's hash is kept."""
    pin = f"{secrets.randbelow(10**PIN_DIGITS):0{PIN_DIGITS}}"
    _set(records, student, "pin", _hash(pin))
    return pin


def make_card_enough(records: Records, student: str) -> None:
    """As a PIN does, but with none issued. One that they have stays."""
    with records.writing():
        if not way_in(records, student).without_biometrics:
            _set(records, student, "pin", CHOSEN)


def withdraw_pin(records: Records, student: str) -> bool:
    """Returns whether they had one."""
    with records.writing():
        if had := way_in(records, student).without_biometrics:
            _set(records, student, "pin", None)
        return had


def pin_is_right(records: Records, student: str, pin: str) -> bool:
    """A right PIN whose hash needed this door's key can be shared from now on."""
    sql = "SELECT sealed_pin, pin_hash FROM ways_in WHERE student = ?"
    for sealed, keyed in records.rows(sql, [student]):
        if sealed:
            return _fits(records.key.open(sealed, label(student, "pin")).decode(), pin)
        if keyed and any(_fits(keyed, key.digest(pin)) for key in card_keys(records)):
            _make_portable(records, student, "pin", keyed, _hash(pin))
            return True
    return False


def portable_parts(records: Records, part: str, students: Iterable[str]) -> dict[str, Portable]:
    """By student. One whose card or PIN only this door can check is left out."""
    found: dict[str, Portable] = dict.fromkeys(students)
    columns = {
        "card": "sealed_card, card_digest, 0",
        "pin": "sealed_pin, pin_hash, without_biometrics",
        "exemption": "NULL, NULL, cue_exempt",
    }
    for student, sealed, keyed, chosen in records.rows(
        f"SELECT student, {columns[part]} FROM ways_in WHERE student {IN_LIST}", [as_list(found)]
    ):
        if sealed:
            found[student] = records.key.open(sealed, label(student, part)).decode()
        elif keyed:
            del found[student]
        elif chosen:
            found[student] = CHOSEN
    return found


def put_part(records: Records, student: str, part: str, value: Portable) -> None:
    """The caller logs the change."""
    columns: dict[str, object] = {
        name: value is not None if name in FLAGS else None for name in PARTS[part]
    }
    if value is not None and (part == "card" or value != CHOSEN):
        # A million PINs are soon tried against a stolen hash, unless it also needs the key.
        columns[f"sealed_{part}"] = records.key.seal(value.encode(), label(student, part))
        if part == "card":
            columns["card_digest"] = card_digest(records.key, value)
    assignments = ", ".join(f"{name} = ?" for name in columns)
    with records.writing() as sql:
        sql.execute("INSERT OR IGNORE INTO ways_in (student) VALUES (?)", [student])
        sql.execute(
            f"UPDATE ways_in SET {assignments} WHERE student = ?", [*columns.values(), student]
        )


def end_part(records: Records, student: str, part: str) -> None:
    """For an ending that follows from another act, and so yields to a change not yet heard of."""
    with records.writing():
        put_part(records, student, part, None)
        log_change(records, part, student, 0)


def _set(records: Records, student: str, part: str, value: Portable) -> None:
    get_student(records, student)
    with records.writing():
        put_part(records, student, part, value)
        log_change(records, part, student, records.now())


def _make_portable(records: Records, student: str, part: str, stored: str, value: str) -> None:
    """Unless it is no longer the one `stored`. A full disk must not keep the student out."""
    sealed = records.key.seal(value.encode(), label(student, part))
    with suppress(StorageError), records.writing() as sql:
        if sql.execute(
            f"UPDATE ways_in SET sealed_{part} = ? WHERE student = ? AND {PARTS[part][0]} = ?",
            [sealed, student, stored],
        ).rowcount:
            log_change(records, part, student, versions(records, part, [student])[student].at)


def _hash(pin: str) -> str:
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1).hash(pin)


def _fits(hashed: str, typed: str) -> bool:
    from argon2 import PasswordHasher
    from argon2.exceptions import InvalidHashError, VerificationError

    with suppress(VerificationError, InvalidHashError):
        return PasswordHasher().verify(hashed, typed)
    return False


def card_keys(records: Records) -> list[Key]:
    """The database's own, then those of databases that a restore merged into it."""
    former = records.rows("SELECT sealed FROM former_keys")
    return [records.key, *(Key(records.key.open(sealed, FORMER_KEY)) for (sealed,) in former)]


def card_digest(key: Key, spelling: str) -> str:
    return key.digest(f"card {spelling}")
