"""Cards, PINs and exemptions: how a student who does not just look and sign gets in."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from rollmark.records.cards import card_spellings, plain_card
from rollmark.records.courses import get_student
from rollmark.records.database import IN_LIST, Records, as_list
from rollmark.records.sealing import Key

PIN_DIGITS = 6
FORMER_KEY = "former key"
# The columns that change together, by their kind in `access_changes`.
PARTS = {
    "card": ("card_digest",),
    "pin": ("pin_hash", "without_biometrics"),
    "exemption": ("cue_exempt",),
}


@dataclass(frozen=True, slots=True)
class WayIn:
    has_card: bool = False
    has_pin: bool = False
    without_biometrics: bool = False  # they chose a card or PIN, even if that has since been lost
    cue_exempt: bool = False


def way_in(records: Records, student: str) -> WayIn:
    return ways_of(records, [student])[student]


def ways_of(records: Records, students: Iterable[str]) -> defaultdict[str, WayIn]:
    rows = records.rows(
        f"""SELECT student, card_digest IS NOT NULL, pin_hash IS NOT NULL, without_biometrics,
            cue_exempt FROM ways_in WHERE student {IN_LIST}""",
        [as_list(students)],
    )
    return defaultdict(WayIn, {student: WayIn(*map(bool, flags)) for student, *flags in rows})


def without_biometrics(records: Records) -> set[str]:
    return {row[0] for row in records.rows("SELECT student FROM ways_in WHERE without_biometrics")}


def save_card(records: Records, student: str, card: str | None) -> None:
    """Ties the characters that a reader types to a student. None takes the card away."""
    digest = None if card is None else _digest(records.key, plain_card(card))
    _set(records, student, "card", digest)


def is_another_students_id(records: Records, text: str, student: str) -> bool:
    sql = "SELECT 1 FROM students WHERE id = ? COLLATE NOCASE AND id != ?"
    return bool(records.value(sql, [text.strip(), student]))


def card_holder(records: Records, card: str) -> str | None:
    sql = "SELECT student FROM ways_in WHERE card_digest = ?"
    digests = (_digest(key, each) for key in _keys(records) for each in card_spellings(card))
    return next(filter(None, (records.value(sql, [digest]) for digest in digests)), None)


def save_cue_exempt(records: Records, student: str, exempt: bool) -> None:
    _set(records, student, "exemption", exempt)


def issue_pin(records: Records, student: str) -> str:
    """Makes the student's card or a new PIN enough by itself. Only the PIN's hash is kept."""
    from argon2 import PasswordHasher

    pin = f"{secrets.randbelow(10**PIN_DIGITS):0{PIN_DIGITS}}"
    # A million PINs are soon tried against a stolen hash, unless it also needs the key.
    hashed = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1).hash(
        records.key.digest(pin)
    )
    _set(records, student, "pin", hashed, True)
    return pin


def make_card_enough(records: Records, student: str) -> None:
    """As a PIN does, but with none issued. One that they have stays."""
    with records.writing():
        if not way_in(records, student).without_biometrics:
            _set(records, student, "pin", None, True)


def withdraw_pin(records: Records, student: str) -> bool:
    """Returns whether they had one."""
    with records.writing():
        if had := way_in(records, student).without_biometrics:
            _set(records, student, "pin", None, False)
        return had


def pin_is_right(records: Records, student: str, pin: str) -> bool:
    from argon2 import PasswordHasher
    from argon2.exceptions import VerifyMismatchError

    hashed = records.value("SELECT pin_hash FROM ways_in WHERE student = ?", [student])
    for key in _keys(records) if hashed else ():
        with suppress(VerifyMismatchError):
            return PasswordHasher().verify(hashed, key.digest(pin))
    return False


def _keys(records: Records) -> list[Key]:
    """The database's own, then those of databases that a restore merged into it."""
    former = records.rows("SELECT sealed FROM former_keys")
    return [records.key, *(Key(records.key.open(sealed, FORMER_KEY)) for (sealed,) in former)]


def _digest(key: Key, spelling: str) -> str:
    return key.digest(f"card {spelling}")


def _set(records: Records, student: str, part: str, *values: object) -> None:
    get_student(records, student)
    assignments = ", ".join(f"{column} = ?" for column in PARTS[part])
    with records.writing() as sql:
        sql.execute("INSERT OR IGNORE INTO ways_in (student) VALUES (?)", [student])
        sql.execute(f"UPDATE ways_in SET {assignments} WHERE student = ?", [*values, student])
        sql.execute(
            "INSERT INTO access_changes (kind, subject, ended) VALUES (?, ?, 1)", [part, student]
        )
