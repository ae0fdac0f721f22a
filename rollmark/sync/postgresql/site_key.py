"""Replacing the site key, and handing the new one to every door that is still allowed.

Each door leaves a public key in a mailbox that only its role can write. The new site key is sealed
for it with both that key and the old site key. A thief has the old key but no mailbox, and the
database's owner can make a mailbox but lacks the old key, so neither can open or forge a parcel.
"""

import hmac
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from rollmark.errors import InputError, StorageError, SyncError
from rollmark.records.audit import System, audit
from rollmark.records.database import Records
from rollmark.records.sealing import Key, write_key
from rollmark.sync.postgresql import sealed_items, sharing
from rollmark.sync.postgresql.administration import door_name, require_current, revoke_door
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time, value
from rollmark.sync.target import Say, explain

ROWS_A_TURN = 200
_PUBLIC_BYTES = 32
_MAILBOX = "mailbox key"  # its name among the door's facts, and its label
_PARCEL = "new site key"


@dataclass(frozen=True, slots=True)
class Replaced:
    revoked: list[str]
    resealed: int
    dropped: int  # that the old key did not open; the doors send them again
    handed_to: list[str]  # the doors that take the new key at their next sync
    by_hand: list[str]  # those that have no mailbox, and need the file
    accounts_to_check: list[str]  # last written by a door that is revoked

    def told(self) -> list[str]:
        """Sentences for whoever did it."""
        lists = {
            "Revoked": self.revoked,
            "These take the new key at their next sync": self.handed_to,
            "Copy the new key to these by hand": self.by_hand,
            "Check these accounts, which a revoked door last changed": self.accounts_to_check,
        }
        said = [f"The site key is replaced. Records sealed again: {self.resealed:,}."]
        if self.dropped:
            said.append(f"Records that the doors will send again: {self.dropped:,}.")
        return said + [f"{what}: {', '.join(names)}." for what, names in lists.items() if names]


def current_site_key(records: Records, central: Central, file: Path, say: Say) -> Key:
    """The key in the file, once any that has replaced it is there instead."""
    key, door = Key(file), str(records.fact("door"))
    agreed = value(central, "SELECT agree_key(%s)", [key.fingerprint])
    mailbox = "FROM mailboxes WHERE role = session_user AND door = %s"
    private = _private_key(records)
    if agreed != key.fingerprint:
        for parcel in value(central, f"SELECT parcels {mailbox}", [door]) or ():
            with suppress(StorageError, ValueError):  # it is for a key that came before this one
                key = _unwrap(parcel, private, key)
        if agreed != key.fingerprint:
            raise SyncError(
                "This door's site key is not the one that the other doors use. Marks still flow. "
                f"Copy theirs to {file}, or change it for all with `rollmark central replace-key`."
            )
        try:
            write_key(file, key.secret)
        except OSError as error:
            raise SyncError(
                f"The site key was replaced, but cannot be saved ({explain(error)}) "
                f"Copy the new one to {file}."
            ) from error
        audit(records, System.ROLLMARK, "took a new site key", key.fingerprint)
        say(f"The site key was replaced. The new one is in {file}.")
    public = private.public_key().public_bytes_raw()
    proof = _proof(key, value(central, "SELECT session_user::text"), door, public)
    if value(central, f"SELECT proof {mailbox}", [door]) != proof:
        central.execute(
            """INSERT INTO mailboxes (door, public_key, proof) VALUES (%s, %s, %s)
            ON CONFLICT (role, door) DO UPDATE
            SET public_key = excluded.public_key, proof = excluded.proof""",
            [door, public, proof],
        )
    return key


def replace_site_key(
    central: Central, old: Key | None, new: Key, revoke: Sequence[str] = ()
) -> Replaced:
    """Revokes these doors, then moves all that is sealed to the new key. With no `old`, it goes."""
    require_current(central)
    _retired_by(central, old, new)
    with central.transaction():  # first, since a thief's connection could hold up the rest
        for door in revoke:
            revoke_door(central, door)
    with one_door_at_a_time(central):
        central.execute(
            "UPDATE site SET key_fingerprint = %s, former_keys = %s",
            [new.fingerprint, _retired_by(central, old, new)],
        )
        counts = [
            _reseal(central, old, new, *each)
            for each in (
                ("shared_enrolments", "student, purpose, enrolment, withdrawals", sharing.label),
                ("sealed_items", "kind, subject, changes, guarded", sealed_items.label),
            )
        ]
        handed = _hand_over(central, old, new) if old else set()
        allowed = central.execute("SELECT role FROM door_roles WHERE allowed")
        by_hand = {role for (role,) in allowed} - handed
        doubtful = central.execute(
            """SELECT subject FROM sealed_items JOIN door_roles ON role = written_by
            WHERE kind = 'account' AND NOT allowed ORDER BY 1"""
        ).fetchall()
    resealed, dropped = map(sum, zip(*counts, strict=True))
    served, unserved = (sorted(door_name(central, r) for r in each) for each in (handed, by_hand))
    return Replaced([*revoke], resealed, dropped, served, unserved, [name for (name,) in doubtful])


def _retired_by(central: Central, old: Key | None, new: Key) -> list[str]:
    """The fingerprints that must never be used again once `new` is. Refuses a wrong key."""
    ((current, former),) = central.execute("SELECT key_fingerprint, former_keys FROM site")
    if old and old.fingerprint != (current or old.fingerprint):
        done = old.fingerprint in former
        problem = "has been replaced already" if done else "is not the one that the doors use"
        raise InputError(f"The old site key {problem}. Nothing was changed.")
    retired = [*former, *filter(None, [old.fingerprint if old else current])]
    if new.fingerprint in retired:
        raise InputError("The new site key has been used before. Nothing was changed.")
    return retired


def _reseal(
    central: Central, old: Key | None, new: Key, table: str, about: str, label: Callable[..., str]
) -> tuple[int, int]:
    resealed = 0
    with central.cursor("resealing", binary=True) as reading, central.cursor() as writing:
        reading.execute(f"SELECT ctid::text, sealed, {about} FROM {table}")
        while old and (rows := reading.fetchmany(ROWS_A_TURN)):
            moved: list[tuple[Any, ...]] = []
            for place, sealed, *fields in rows:
                with suppress(StorageError):
                    plain = old.open(sealed, label(*fields))
                    moved.append((new.seal(plain, label(*fields)), new.fingerprint, place))
            writing.executemany(
                f"UPDATE {table} SET sealed = %b, key_fingerprint = %s WHERE ctid = %s::tid", moved
            )
            resealed += len(moved)
    rest = central.execute(f"DELETE FROM {table} WHERE key_fingerprint <> %s", [new.fingerprint])
    return resealed, rest.rowcount


def _hand_over(central: Central, old: Key, new: Key) -> set[str]:
    """Returns the roles that have a parcel."""
    handed = set()
    for role, door, public, proof in central.execute(
        """SELECT role, door, public_key, proof FROM mailboxes JOIN door_roles USING (role)
        WHERE allowed"""
    ).fetchall():
        if hmac.compare_digest(proof.encode(), _proof(old, role, door, public).encode()):
            with suppress(ValueError):  # it is no public key
                central.execute(
                    """UPDATE mailboxes SET proof = %s, parcels = parcels || %b
                    WHERE role = %s AND door = %s""",
                    [_proof(new, role, door, public), _wrap(new, public, old), role, door],
                )
                handed.add(role)
    return handed


def _private_key(records: Records) -> X25519PrivateKey:
    """A clone or a restored copy has another door id, and so makes one of its own."""
    label = f"{_MAILBOX} of {records.fact('door')}"
    with suppress(StorageError, ValueError):
        sealed = bytes.fromhex(records.fact(_MAILBOX) or "")
        return X25519PrivateKey.from_private_bytes(records.key.open(sealed, label))
    private = X25519PrivateKey.generate()
    records.set_fact(_MAILBOX, records.key.seal(private.private_bytes_raw(), label).hex())
    return private


def _proof(key: Key, role: str, door: str, public: bytes) -> str:
    return key.digest(json.dumps(["mailbox", role, door, public.hex()]))


def _wrap(new: Key, public: bytes, old: Key) -> bytes:
    once = X25519PrivateKey.generate()
    sealed = _parcel_key(once, public, old).seal(new.secret, _PARCEL)
    return once.public_key().public_bytes_raw() + sealed


def _unwrap(parcel: bytes, private: X25519PrivateKey, old: Key) -> Key:
    public, sealed = parcel[:_PUBLIC_BYTES], parcel[_PUBLIC_BYTES:]
    return Key(_parcel_key(private, public, old).open(sealed, _PARCEL))


def _parcel_key(private: X25519PrivateKey, public: bytes, old: Key) -> Key:
    shared = private.exchange(X25519PublicKey.from_public_bytes(public))
    return Key(HKDF(SHA256(), 32, old.secret, _PARCEL.encode()).derive(shared))
