"""Carries withdrawals, choices of a way in, and extensions to every door."""

from collections.abc import Collection

from rollmark.enrollment.choices import settle_choices
from rollmark.enrollment.withdrawals import hear
from rollmark.records.audit import System
from rollmark.records.choices import Choice, all_choices, store_choices
from rollmark.records.consents import Withdrawal, all_withdrawals
from rollmark.records.database import Records
from rollmark.records.retention import extensions, save_extensions
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time
from rollmark.sync.postgresql.pull import in_turns

WITHDRAWALS_A_TURN = 100


def exchange_decisions(records: Records, central: Central, held: Collection[str]) -> int:
    """Returns how many templates were erased here.

    The `held` ids may be two people's. Only withdrawals travel for them, since none may wait.
    """
    # Choices first: one that is read then has every withdrawal that came before it.
    choices = set(
        map(Choice._make, central.execute(f"SELECT {', '.join(Choice._fields)} FROM choices"))
    )
    withdrawals = set(
        map(Withdrawal._make, central.execute("SELECT id, student, purpose FROM withdrawals"))
    )
    extended = dict[str, float](
        central.execute("SELECT student, max(until) FROM extensions GROUP BY 1").fetchall()
    )
    erased, who = 0, System.ANOTHER_DOOR
    for part in in_turns(sorted(withdrawals - set(all_withdrawals(records))), WITHDRAWALS_A_TURN):
        with records.writing():
            erased += sum(hear(records, withdrawal, who=who) for withdrawal in part)
    with records.writing():
        store_choices(
            records, (c for c in choices - set(all_choices(records)) if c.student not in held)
        )
        save_extensions(records, extended)
        erased += settle_choices(records, who=who, besides=held)
        known = {choice.id for choice in choices}
        unsent: dict[str, list[tuple[object, ...]]] = {
            "withdrawals": [each for each in all_withdrawals(records) if each not in withdrawals],
            "choices": [
                c for c in all_choices(records) if c.id not in known and c.student not in held
            ],
            "extensions": [*(extensions(records).items() - extended.items())],
        }
    if any(unsent.values()):
        with one_door_at_a_time(central), central.cursor() as writing:
            for table, rows in (each for each in unsent.items() if each[1]):
                slots = ", ".join(["%s"] * len(rows[0]))
                writing.executemany(
                    f"INSERT INTO {table} VALUES ({slots}) ON CONFLICT DO NOTHING", rows
                )
    return erased
