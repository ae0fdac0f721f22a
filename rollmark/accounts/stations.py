"""Actions that pair a browser as a station, and revoke it.

A station serves every lecture at its kiosk, so any lecturer there may see and revoke any station.
"""

import secrets
import time
import uuid
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_teaching
from rollmark.errors import ForbiddenError, InputError, NotFoundError
from rollmark.records.accounts import find_account
from rollmark.records.stations import (
    PairedStation,
    all_stations,
    delete_station,
    insert_station,
    station_with,
)

MAX_STATIONS = 12
MAX_NAME = 40
CODE_LASTS_S = 300
_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that looks like another
_CODE_LENGTH = 10  # 49 bits: too many to guess in the time, and few enough to type


@dataclass(frozen=True, slots=True)
class Invitation:
    code: str
    name: str
    account: str
    until_s: float  # monotonic


class Invitations:
    """The pairing codes that are still good. A restart ends them all."""

    def __init__(self) -> None:
        self._open: dict[str, Invitation] = {}

    def make(self, actor: Actor, name: str) -> Invitation:
        """It takes the place of any earlier code for that name."""
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            raise InputError(f"Give the station a name of at most {MAX_NAME} characters.")
        _may_pair(actor, name)
        code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
        made = Invitation(code, name, actor.name, time.monotonic() + CODE_LASTS_S)
        kept = (each for each in list(self._open.values()) if each.name != name)
        self._open = {each.code: each for each in (*kept, made) if self._is_good(each)}
        return made

    def find(self, code: str) -> Invitation | None:
        """Case, spaces and hyphens make no difference."""
        found = self._open.get("".join(filter(str.isalnum, code)).upper())
        return found if found and self._is_good(found) else None

    def accept(self, rollmark: Actor, code: str) -> str:
        """Pairs a station in the name of whoever made the code. Returns the browser's secret."""
        records, secret = rollmark.records, secrets.token_urlsafe(32)
        with records.writing():
            found = self.find(code)
            account = found and find_account(records, found.account)
            if not (found and account):
                raise ForbiddenError("That code is wrong, used or too old. Make a new one.")
            actor = Actor.of(records, account)
            _may_pair(actor, found.name)
            station = PairedStation(uuid.uuid4().hex, found.name, actor.name, records.now())
            insert_station(records, station, secret)
            actor.audit("paired a station", found.name)
            self._open.pop(found.code, None)
        return secret

    @staticmethod
    def _is_good(invitation: Invitation) -> bool:
        return time.monotonic() < invitation.until_s


def list_stations(actor: Actor) -> list[PairedStation]:
    return all_stations(actor.records)


def get_station(actor: Actor, station: str) -> PairedStation:
    for each in list_stations(actor):
        if each.id == station:
            return each
    raise NotFoundError("That station has been revoked.")


def find_station(rollmark: Actor, secret: str) -> PairedStation | None:
    """The station whose browser holds this secret."""
    return station_with(rollmark.records, secret)


def revoke_station(actor: Actor, station: str) -> None:
    require_teaching(actor)
    with actor.records.writing():
        actor.audit("revoked a station", get_station(actor, station).name)
        delete_station(actor.records, station)


def _may_pair(actor: Actor, name: str) -> None:
    require_teaching(actor)
    paired = list_stations(actor)
    if any(each.name.casefold() == name.casefold() for each in paired):
        raise InputError(
            f"There is a station named {name} already. Revoke it, or use another name."
        )
    if len(paired) >= MAX_STATIONS:
        raise InputError(f"A kiosk takes at most {MAX_STATIONS} stations. Revoke one first.")
