"""Tells the centre how this door is, and brings back what the others have said."""

import json
from collections.abc import Sequence
from importlib.metadata import version

from psycopg.rows import dict_row

from rollmark.records.database import Records
from rollmark.records.identity import history
from rollmark.sync.campus import Campus, DoorState, Fault, own_reviews, save_campus
from rollmark.sync.postgresql.connection import Central, value

MAX_FAULTS, MAX_FETCHED = 20, 5000


def exchange_reports(records: Records, central: Central, faults: Sequence[Fault]) -> None:
    own_ids = list(history(records))
    waiting = [
        {"id": each.id, "lecture": each.lecture, "student": each.student, "at": each.at}
        | {"cause": str(each.cause)}
        for each in own_reviews(records)
    ]
    said = [json.dumps(each) for each in ([f.model_dump() for f in faults[:MAX_FAULTS]], waiting)]
    central.execute(
        "SELECT report(%s, %s, %s, %s, %s, %s)",
        [
            records.fact("door"),
            own_ids,
            version("rollmark"),
            str(records.settings.site.zone),
            *said,
        ],
    )
    name = value(central, "SELECT door_name(session_user)")
    elsewhere = central.cursor(row_factory=dict_row).execute(
        f"""SELECT door, lecture, student, date_part('epoch', at) AS at, cause FROM waiting_reviews
        WHERE NOT (door = %s AND door_id = ANY (%s)) ORDER BY at DESC LIMIT {MAX_FETCHED}""",
        [name, own_ids],
    )
    heard = {"name": name, "at": records.now(), "doors": door_states(central)}
    save_campus(records, Campus.model_validate(heard | {"reviews": elsewhere.fetchall()}))


def door_states(central: Central) -> list[DoorState]:
    rows = central.cursor(row_factory=dict_row).execute(
        """SELECT door, office, allowed, place, version, zone, faults,
            date_part('epoch', last_sync) AS last_sync,
            date_part('epoch', now() - last_sync) AS silent_s
        FROM door_status ORDER BY door"""
    )
    return [DoorState(**row) for row in rows]
