"""Cards, PINs and exemptions: how a student who does not just look and sign gets in."""

import secrets
from dataclasses import dataclass

from rollmark.records.courses import get_student
from rollmark.records.database import Records

PIN_DIGITS = 6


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


def save_card(records: Records, student: str, card: str | None) -> None:
    """Ties the characters that a reader types to a student. None takes the card away."""
    _set(records, student, "card_digest", None if card is None else _digest(records, card))


def is_another_students_id(records: Records, text: str, student: str) -> bool:
    sql = "SELECT 1 FROM students WHERE id = ? COLLATE NOCASE AND id != ?"
    return bool(records.value(sql, [text.strip(), student]))


def card_holder(records: Records, card: str) -> str | None:
    sql = "SELECT student FROM ways_in WHERE card_digest = ?"
    holder: str | None = records.value(sql, [_digest(records, card)])
    return holder


def save_cue_exempt(records: Records, student: str, exempt: bool) -> None:
    _set(records, student, "cue_exempt", exempt)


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
