"""How each station of this kiosk is doing, for the lecturers' pages."""

from typing import TYPE_CHECKING, NamedTuple

from fastapi import Request

from rollmark.accounts.actor import Actor
from rollmark.accounts.stations import get_station, list_stations
from rollmark.web.access import running_kiosk

if TYPE_CHECKING:
    from rollmark.kiosk.station import Station

OWN_NAME = "The kiosk"


class StationRow(NamedTuple):
    id: str  # empty for the kiosk's own
    name: str
    state: str
    paired_by: str = ""


def station_rows(request: Request, me: Actor) -> list[StationRow]:
    """The kiosk's own comes first."""
    kiosk = request.app.state.kiosk
    rows = [StationRow("", OWN_NAME, kiosk.state if kiosk else "offline")]
    for each in list_stations(me):
        state = kiosk.station(each.id).state if kiosk else "offline"
        rows.append(StationRow(each.id, each.name, state, each.account))
    return rows


def chosen_station(request: Request, me: Actor, station: str) -> "Station":
    kiosk = running_kiosk(request)
    return kiosk.station(get_station(me, station).id) if station else kiosk
