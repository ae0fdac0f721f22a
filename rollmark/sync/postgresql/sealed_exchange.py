"""Exchanges all that is sealed with the site key, apart from templates."""

from pydantic import TypeAdapter

from rollmark.enrollment.withdrawals import finish_erasing
from rollmark.records import leave
from rollmark.records.audit import System, audit
from rollmark.records.database import Records
from rollmark.records.sealing import Key
from rollmark.sync.cursors import Cursor, newest, save_cursor
from rollmark.sync.postgresql.accounts import AccountExchange
from rollmark.sync.postgresql.connection import Central
from rollmark.sync.postgresql.former_cards import exchange_former_cards
from rollmark.sync.postgresql.pull import in_turns
from rollmark.sync.postgresql.push import NAME
from rollmark.sync.postgresql.sealed_items import Heading, Item, SealedItems
from rollmark.sync.postgresql.ways_in import WaysInExchange
from rollmark.sync.postgresql.withdrawals import exchange_decisions
from rollmark.sync.target import Say

REASON = "reason"
DAMAGED_NAMED = 10
# With nothing new in these or at the centre, there is nothing to exchange.
_SIZES = """SELECT (SELECT count(*) FROM access_changes), (SELECT count(*) FROM students),
    (SELECT count(*) FROM courses), (SELECT count(*) FROM course_moves), count(*),
    count(sealed_reason) FROM leave"""
# A sealed value starts with its nonce, which is new at every write.
_CENTRAL_STATE = """SELECT is_keeper(), sum(hashtext(substr(sealed, 1, 12)::text)),
    (SELECT count(*) FROM leave) FROM sealed_items"""
_REASON_SHAPE = TypeAdapter(tuple[float, str])


def exchange_secrets(
    records: Records, central: Central, key: Key, cursor: Cursor, say: Say
) -> None:
    held = cursor.notes["held"]
    ((at_office, *there),) = central.execute(_CENTRAL_STATE)
    state = [at_office, *there, *records.rows(_SIZES)[0], key.fingerprint, held]
    own_key = records.key.fingerprint
    again = cursor.notes.get("own_key") != own_key
    if cursor.notes.get("secrets_at") == state and not again:
        return

    def exchange_choices() -> None:
        if exchange_decisions(records, central, held):
            finish_erasing(records)

    items = SealedItems(central, key)
    students = {row[0] for row in records.rows("SELECT id FROM students")} - set(held)
    AccountExchange(records, items, at_office, say).run()
    former = exchange_former_cards(records, items, students)
    WaysInExchange(records, items, students, former, again, exchange_choices, say).run()
    _exchange_reasons(records, items)
    for kind, subject in items.damaged[:DAMAGED_NAMED]:
        say(f"The shared {kind} of {subject} was damaged or forged, and is left out.")
        audit(records, System.ROLLMARK, f"refused a damaged or forged shared {kind}", subject)
    cursor.notes.update(secrets_at=state, own_key=own_key)
    save_cursor(records, NAME, cursor)


def _exchange_reasons(records: Records, items: SealedItems) -> None:
    """A reason never changes. It goes, here and at the centre, when its leave is removed."""
    there = items.headings(REASON)
    standing = {row[0] for row in items.central.execute("SELECT id FROM leave WHERE NOT removed")}
    here = dict[str, bool](
        map(tuple, records.rows("SELECT id, sealed_reason NOT NULL FROM leave WHERE NOT removed"))
    )
    unsent = {
        id_: Item(Heading(frozenset([id_])), 0.0, leave.reason_for(records, id_))
        for id_ in standing - there.keys()
        if here.get(id_)
    }
    items.send(REASON, unsent, _REASON_SHAPE)
    wanted = [id_ for id_, has_reason in here.items() if not has_reason and id_ in there]
    for part in in_turns([*items.fetch(REASON, wanted, _REASON_SHAPE).items()]):
        with records.writing() as sql:
            before = newest(records, "sync_edits")
            sql.executemany(
                "UPDATE leave SET sealed_reason = ? WHERE id = ? AND NOT removed",
                [(records.key.seal(it.value.encode(), leave.label(id_)), id_) for id_, it in part],
            )
            sql.execute("DELETE FROM sync_edits WHERE n > ?", [before])
