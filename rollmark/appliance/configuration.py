"""Actions on the site's settings file: the first run, and later changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import edited
from rollmark.accounts.management import add_account
from rollmark.accounts.permissions import require_administrator
from rollmark.errors import ForbiddenError
from rollmark.records.accounts import Account, has_had_accounts
from rollmark.records.audit import change
from rollmark.settings import Settings, change_settings, load_settings, overriding_variables

Values = Mapping[str, str | int | bool]  # by dotted name, such as "site.room"


@dataclass(frozen=True, slots=True)
class Configuration:
    settings: Settings  # as the file and the environment have them now
    overridden: dict[str, str]  # the environment variable that decides each dotted name


def show_settings(actor: Actor) -> Configuration:
    """Reads the file again, so that an edit made there is shown."""
    require_administrator(actor)
    return Configuration(load_settings(actor.records.settings.home), overriding_variables())


def value_of(settings: Settings, name: str) -> str:
    table, field = name.split(".")
    return str(getattr(getattr(settings, table), field))


def save_settings(actor: Actor, wanted: Values, seen: Mapping[str, str]) -> dict[str, str]:
    """Writes the values that differ from those `seen`, or else from those now running.

    Returns the variables that override any of them, by dotted name.
    """
    records = actor.records
    with records.writing():  # whatever fails, neither the file nor the audit trail changes alone
        now = show_settings(actor)
        stored = {name: value_of(now.settings, name) for name in wanted}
        seen = {name: value_of(records.settings, name) for name in wanted} | dict(seen)
        tables: dict[str, dict[str, Any]] = {}
        edits = {}
        for name, value in edited(wanted, seen, stored).items():
            table, field = name.split(".")
            tables.setdefault(table, {})[field] = value
            edits[name] = f"{name}: {change(seen[name], value)}"
        if edits:
            actor.audit("changed the settings", detail="; ".join(edits.values()))
        records.settings = change_settings(now.settings.home, tables) if edits else now.settings
    return {name: variable for name, variable in now.overridden.items() if name in edits}


def set_up_site(actor: Actor, name: str, password: str, wanted: Values) -> Account:
    """Creates the first administrator. Of two who try at once, one becomes it."""
    records = actor.records
    with records.writing():
        if has_had_accounts(records):
            raise ForbiddenError("Rollmark is already set up. Log in instead.")
        account = add_account(actor, name, password, "administrator")
        save_settings(Actor.of(records, account), wanted, {})
        # Even the machine's own zone is written, so that a backup carries it to another machine.
        zone = {"site": {"zone": wanted["site.zone"]}}
        records.settings = change_settings(records.settings.home, zone)
    return account
