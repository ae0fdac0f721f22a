"""Cards, PINs and exemptions: how a student who does not just look and sign gets in."""

import secrets
from dataclasses import dataclass

from rollmark.errors import InputError
from rollmark.records.audit import audit
from rollmark.records.courses import get_student
from rollmark.records.database import Records

PIN_DIGITS = 6
MAX_CARD = 64


@dataclass(frozen=True, slots=True)
class WayIn:
    has_card: bool = False
    has_pin: bool = False
    without_biometrics: bool = False  # their card or PIN is enough by itself
    cue_exempt: bool = False


def way_in(records: Records, student: str) -> WayIn:
    sql = """SELECT card_digest IS NOT NULL, pin_hash IS NOT NULL, without_biometrics, cue_exempt
        FROM ways_in WHERE student = ?"""
    rows = records.rows(sql, [student])
    return WayIn(*map(bool, rows[0])) if rows else WayIn()


def without_biometrics(records: Records) -> set[str]:
    return {row[0] for row in records.rows("SELECT student FROM ways_in WHERE without_biometrics")}


def set_card(records: Records, student: str, card: str | None, *, who: str) -> None:
    """Ties the characters that a reader types to a student. None takes the card away."""
    if card is not None and not 4 <= len(card.strip()) <= MAX_CARD:
        raise InputError(f"A card number has 4 to {MAX_CARD} characters.")
    digest = None if card is None else _digest(records, card)
    with records.writing():
        if card is not None and (holder := card_holder(records, card)) not in (None, student):
            raise InputError(f"That card already belongs to student {holder}.")
        others = "SELECT 1 FROM students WHERE id = ? COLLATE NOCASE AND id != ?"
        if card is not None and records.value(others, [card.strip(), student]):
            raise InputError("That is another student's number, so it cannot be this one's card.")
        _set(records, student, "card_digest", digest)
        audit(records, who, "gave a card" if card else "took back a card", student)


def card_holder(records: Records, card: str) -> str | None:
    sql = "SELECT student FROM ways_in WHERE card_digest = ?"
    holder: str | None = records.value(sql, [_digest(records, card)])
    return holder


def set_cue_exempt(records: Records, student: str, exempt: bool, *, who: str) -> None:
    with records.writing():
        _set(records, student, "cue_exempt", exempt)
        audit(records, who, "exempted from the cue" if exempt else "ended an exemption", student)


def issue_pin(records: Records, student: str) -> str:
    """Makes the student's card or a new PIN enough by itself. Only the PIN's hash is kept."""
    from argon2 import PasswordHasher

    pin = f"{secrets.randbelow(10**PIN_DIGITS):0{PIN_DIGITS}}"
    # A million PINs are soon tried against a stolen hash, unless it also needs the key.
    hashed = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1).hash(
        records.key.digest(pin)
    )
    with records.writing():
        _set(records, student, "pin_hash", hashed)
        _set(records, student, "without_biometrics", True)
    return pin


def withdraw_pin(records: Records, student: str) -> None:
    with records.writing() as sql:
        sql.execute(
            "UPDATE ways_in SET pin_hash = NULL, without_biometrics = 0 WHERE student = ?",
            [student],
        )


def pin_is_right(records: Records, student: str, pin: str) -> bool:
    from argon2 import PasswordHasher
    from argon2.exceptions import VerifyMismatchError

    hashed = records.value("SELECT pin_hash FROM ways_in WHERE student = ?", [student])
    try:
        return bool(hashed) and PasswordHasher().verify(hashed, records.key.digest(pin))
    except VerifyMismatchError:
        return False


def _digest(records: Records, card: str) -> str:
    return records.key.digest(f"card {card.strip().casefold()}")


def _set(records: Records, student: str, column: str, value: object) -> None:
    get_student(records, student)
    with records.writing() as sql:
        sql.execute(
            f"""INSERT INTO ways_in (student, {column}) VALUES (?, ?)
            ON CONFLICT (student) DO UPDATE SET {column} = excluded.{column}""",
            [student, value],
        )
