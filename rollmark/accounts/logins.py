"""Finding out who is acting: from a password, a browser's cookie or an API token.

Times here are the system's own, not the register's clock, which the demo winds forward.
"""

import math
import secrets
import threading
import time
from contextlib import suppress

from rollmark.accounts.passwords import password_fits
from rollmark.errors import InputError, StorageError
from rollmark.records import logins
from rollmark.records.accounts import (
    Account,
    digest,
    find_account,
    get_account,
    has_had_accounts,
    password_hash,
)
from rollmark.records.audit import System, audit
from rollmark.records.database import Records
from rollmark.records.logins import Login
from rollmark.records.tokens import token_owner

KIOSK = "the kiosk"  # the address of whoever is at its own screen
LIFETIME_S = 12 * 3600
SEEN_EVERY_S = 15  # activity is written no oftener than this
WINDOW_S = 15 * 60
# Wrong passwords allowed from the network within the window.
TRIES_AT_ONE_NAME = 5  # from one address
TRIES_FROM_ONE_ADDRESS = 20
TRIES_FROM_ANYWHERE = 50  # at one name
# Any student can type at the kiosk, so guesses there slow the next try and never refuse it.
QUICK_TRIES_AT_KIOSK = 5
KIOSK_PAUSE_S = 1.0

_WRONG = "The user name or the password is wrong."
_kiosk_turn = threading.Lock()


class WrongPasswordError(InputError):
    """The name and the password do not belong together."""


class ThrottledError(InputError):
    """There have been too many wrong passwords lately."""


def is_set_up(records: Records) -> bool:
    return has_had_accounts(records)


def authenticate(records: Records, name: str, password: str, address: str) -> Account:
    slowed = address == KIOSK and _pause_at_kiosk(records, name)
    # Counted before it is checked, so that tries sent all at once cannot outrun the count.
    with records.writing():
        if address != KIOSK:
            _refuse_past_limits(records, name, address)
        logins.insert_failure(records, name, address, time.time())
    if not password_fits(password_hash(records, name), password):
        known = find_account(records, name)
        audit(records, known.name if known else System.UNKNOWN, "gave a wrong password", address)
        if slowed:
            raise ThrottledError(f"{_WRONG} After so many wrong ones, each try takes a moment.")
        raise WrongPasswordError(_WRONG)
    logins.delete_failures(records, name, address)
    return get_account(records, name)


def _pause_at_kiosk(records: Records, name: str) -> bool:
    """Returns whether it paused. Tries pause one after another, however many come at once."""
    failures = logins.recent_failures(records, name, KIOSK, time.time(), WINDOW_S)
    if sum(each.address == KIOSK for each in failures) < QUICK_TRIES_AT_KIOSK:
        return False
    if not _kiosk_turn.acquire(timeout=3 * KIOSK_PAUSE_S):
        raise ThrottledError("Other logins are being checked. Try again.")
    try:
        time.sleep(KIOSK_PAUSE_S)
    finally:
        _kiosk_turn.release()
    return True


def _refuse_past_limits(records: Records, name: str, address: str) -> None:
    now = time.time()
    failures = logins.recent_failures(records, name, address, now, WINDOW_S)
    from_here = [each for each in failures if each.address == address]
    for counted, allowed in (
        ([each for each in from_here if each.same_name], TRIES_AT_ONE_NAME),
        (from_here, TRIES_FROM_ONE_ADDRESS),
        ([e for e in failures if e.same_name and e.address != KIOSK], TRIES_FROM_ANYWHERE),
    ):
        if len(counted) >= allowed:
            minutes = math.ceil((counted[0].at + WINDOW_S - now) / 60)
            raise ThrottledError(f"Too many wrong passwords. Try again in {minutes} min.")


def start_login(records: Records, account: Account, address: str, idle_s: float) -> str:
    """Returns the secret for the browser's cookie."""
    secret, now = secrets.token_urlsafe(32), time.time()
    login = Login(digest(secret), account, secrets.token_urlsafe(24), idle_s, now, now)
    with records.writing():
        logins.insert_login(records, login, LIFETIME_S)
        audit(records, account.name, "logged in", address)
    return secret


def find_login(records: Records, secret: str) -> Login | None:
    login, now = logins.stored_login(records, secret), time.time()
    if login and abs(now - login.seen_at) < login.idle_s:
        return login if abs(now - login.started_at) < LIFETIME_S else None
    return None


def note_activity(records: Records, login: Login) -> None:
    if abs(time.time() - login.seen_at) > SEEN_EVERY_S:
        # On a full disk the lecturer must still reach the page that says so.
        with suppress(StorageError):
            logins.save_activity(records, login, time.time())


def end_login(records: Records, login: Login) -> None:
    logins.delete_login(records, login)


def token_account(records: Records, secret: str) -> Account | None:
    name = token_owner(records, secret)
    return get_account(records, name) if name else None


def door_screen_secret(records: Records) -> str:
    """What a browser must hold to be this site's door screen."""
    return records.key.digest("door screen")


def site_id(records: Records) -> str:
    """Tells this site's cookies from those of another on the same computer."""
    return str(records.fact("door"))
