"""The browsers that are paired as stations. Only the digest of a station's secret is stored."""

from dataclasses import dataclass

from rollmark.records.accounts import digest
from rollmark.records.database import Records

_SELECT = "SELECT id, name, account, paired_at FROM stations"


@dataclass(frozen=True, slots=True)
class PairedStation:
    id: str
    name: str
    account: str  # who paired it
    paired_at: float


def insert_station(records: Records, station: PairedStation, secret: str) -> None:
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO stations VALUES (?, ?, ?, ?, ?)",
            [station.id, station.name, station.account, station.paired_at, digest(secret)],
        )


def all_stations(records: Records) -> list[PairedStation]:
    return [PairedStation(*row) for row in records.rows(f"{_SELECT} ORDER BY rowid")]


def station_with(records: Records, secret: str) -> PairedStation | None:
    rows = records.rows(f"{_SELECT} WHERE digest = ?", [digest(secret)])
    return PairedStation(*rows[0]) if rows else None


def delete_station(records: Records, station: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM stations WHERE id = ?", [station])
