"""Carries accounts to every door.

Any door may add, change or remove a lecturer. An administrator's or office account is taken only
from a row that the database lets no door write, so a door's own administrators stay its own.
"""

from contextlib import suppress
from dataclasses import dataclass

from pydantic import TypeAdapter

from rollmark.accounts.management import check_name
from rollmark.errors import InputError
from rollmark.records.access_changes import Version, hear_changes
from rollmark.records.accounts import all_accounts, folded
from rollmark.records.audit import System, audit
from rollmark.records.database import Records
from rollmark.records.shared_accounts import (
    SharedAccount,
    account_versions,
    put_account,
    shared_account,
)
from rollmark.sync.postgresql.pull import in_turns
from rollmark.sync.postgresql.sealed_items import Heading, Item, SealedItems
from rollmark.sync.target import Say

KIND = "account"
SHAPE = TypeAdapter(tuple[float, SharedAccount | None])
ACCOUNTS_A_TURN = 100

AccountItem = Item[SharedAccount | None]


@dataclass(slots=True)
class AccountExchange:
    records: Records
    items: SealedItems
    at_office: bool
    say: Say

    def run(self) -> None:
        arrived = []
        for name, item in self.items.fetch(KIND, self.items.headings(KIND), SHAPE).items():
            if _is_sound(name, item):
                arrived.append((name, item))
            else:
                self.items.discard(KIND, name)
        fetched = 0
        for part in in_turns(arrived, ACCOUNTS_A_TURN):
            with self.records.writing():
                here = account_versions(self.records)
                fetched += sum(self._take(name, here[name], item) for name, item in part)
        sent = self.items.send(KIND, self._unsent(self.items.headings(KIND)), SHAPE)
        if sent or fetched:
            self.say(f"Accounts shared: {sent:,} sent, {fetched:,} fetched.")
        if fetched and not any(each.is_administrator for each in all_accounts(self.records)):
            self.say(
                "This door has no administrator. Add one at the office, or here with "
                "`rollmark account add NAME --administrator`."
            )

    def _take(self, name: str, version: Version, theirs: AccountItem) -> bool:
        """Returns whether the account here changed."""
        records, (changes, guarded) = self.records, theirs.heading
        mine = shared_account(records, name)
        if changes < version.changes:
            return False
        if _is_guarded(mine) and not guarded and not changes & version.changes:
            if not self.at_office:
                return False  # a lecturer elsewhere has the name of this door's own administrator
            wanted = mine
        elif version.changes <= changes:
            wanted = theirs.value
        else:
            wanted = self._merged(mine, version, theirs)
        from_office = guarded and not self.at_office
        changed = put_account(records, name, wanted, from_office=from_office)
        spelt = next((each.name for each in (mine, wanted) if each), name)
        at = theirs.at if wanted is None and theirs.value is None else version.at
        hear_changes(records, KIND, spelt, changes - version.changes, at, ended=wanted is None)
        if changed:
            done = "changed" if mine and wanted else "added" if wanted else "removed"
            role = f" ({wanted.role})" if wanted else ""
            audit(records, System.ANOTHER_DOOR, f"{done} an account{role}", spelt)
        related = bool(changes & version.changes)
        if mine and wanted and not related and mine.password_hash != wanted.password_hash:
            self.say(f"The account {spelt} was also added elsewhere, and now has that password.")
        return changed

    def _merged(
        self, mine: SharedAccount | None, version: Version, item: AccountItem
    ) -> SharedAccount | None:
        """Of two states whose authors had not seen each other's."""
        theirs, guarded = item.value, item.heading.guarded
        # Never a mixture, which could give an administrator a password that a door has set.
        guarded_here = self.at_office and _is_guarded(mine)
        if guarded != guarded_here:
            removed_here = (
                self.at_office and mine is None and item.heading.changes & version.changes
            )
            return mine if guarded_here or removed_here else theirs
        related = bool(item.heading.changes & version.changes)
        if mine is None or theirs is None:
            # A removal holds, unless it was of an earlier account with the same name.
            kept, removed_at = (mine, item.at) if mine else (theirs, version.at)
            return kept if kept and not related and kept.password_set_at > removed_at else None
        if _is_guarded(mine) != _is_guarded(theirs):
            return theirs
        password = max(theirs, mine, key=lambda each: each.password_set_at)
        rights = max(theirs, mine, key=lambda each: each.rights_set_at)
        courses = rights.courses if related else tuple(sorted({*mine.courses, *theirs.courses}))
        update = password.model_dump(include={"password_hash", "password_set_at"})
        return rights.model_copy(update=update | {"courses": courses})

    def _unsent(self, there: dict[str, Heading]) -> dict[str, AccountItem]:
        records, unsent = self.records, {}
        with records.writing():  # so that no change comes between the log and the accounts
            for name, version in account_versions(records).items():
                heading = there.get(name, Heading())
                if not version.changes > heading.changes:
                    continue
                mine = shared_account(records, name)
                guarded = _is_guarded(mine) if mine else heading.guarded
                if self.at_office or not (guarded or heading.guarded):
                    changes = frozenset(version.changes)
                    unsent[name] = Item(Heading(changes, guarded), version.at, mine)
                elif mine and not guarded:
                    self.say(f"The account {mine.name} stays here: only the office may reuse it.")
        return unsent


def _is_guarded(account: SharedAccount | None) -> bool:
    return account is not None and account.role != "lecturer"


def _is_sound(name: str, item: AccountItem) -> bool:
    if item.value is None:
        return True
    with suppress(InputError):
        check_name(item.value.name)
        return folded(item.value.name) == name and item.heading.guarded == _is_guarded(item.value)
    return False
