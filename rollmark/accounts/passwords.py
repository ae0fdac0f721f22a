"""Which passwords are good enough, and their Argon2id hashes."""

import threading
import unicodedata
from typing import TYPE_CHECKING

from rollmark.errors import InputError

if TYPE_CHECKING:
    from argon2 import PasswordHasher

MIN_PASSWORD, MAX_PASSWORD = 10, 256
LEAST_SCORE = 3  # on zxcvbn's scale: over a hundred million guesses
SCORED_LENGTH = 72  # the most that zxcvbn takes

_one_hash_at_a_time = threading.Lock()  # a burst of logins must not take the door's memory


def hash_new_password(name: str, password: str) -> str:
    """Refuses one that is common, follows a pattern, or is made from the account's name."""
    from zxcvbn import zxcvbn

    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"A password has {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    if zxcvbn(password[:SCORED_LENGTH], [name, "rollmark"])["score"] < LEAST_SCORE:
        raise InputError("That password is too easy to guess. A few unrelated words work well.")
    with _one_hash_at_a_time:
        return _hasher().hash(unicodedata.normalize("NFKC", password))


def password_fits(hashed: str | None, password: str) -> bool:
    """Takes as long with no hash, so that timing does not tell which names exist."""
    from argon2.exceptions import VerifyMismatchError

    typed = unicodedata.normalize("NFKC", password)
    with _one_hash_at_a_time:
        if hashed is None:
            _hasher().hash(typed)
            return False
        try:
            return _hasher().verify(hashed, typed)
        except VerifyMismatchError:
            return False


def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=3, memory_cost=19 * 1024, parallelism=1)
