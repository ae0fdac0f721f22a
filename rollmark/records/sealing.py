"""Encrypts templates and review pictures under a key that the database never holds."""

import hashlib
import hmac
import os
from pathlib import Path

from rollmark.atomic import replacing
from rollmark.errors import StorageError
from rollmark.settings import Settings

KEY_NAME = "rollmark.key"
_NONCE_BYTES = 12


def key_path(settings: Settings) -> Path:
    """The systemd credential, else the `key_file` setting, else a file in the home folder."""
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    if credentials and (Path(credentials) / KEY_NAME).exists():
        return Path(credentials) / KEY_NAME
    return settings.key_file or settings.home / KEY_NAME


def new_secret() -> bytes:
    return os.urandom(32)


def create_key(path: Path) -> None:
    write_key(path, new_secret())


def write_key(path: Path, secret: bytes) -> None:
    with replacing(path, private=True) as scratch:
        scratch.write_text(secret.hex() + "\n", encoding="ascii")


class Key:
    """AES-256-GCM. The label ties a blob to its row, so that it cannot be moved to another's."""

    def __init__(self, source: Path | bytes) -> None:
        """From a key file, or from the secret itself."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            self.secret = (
                bytes.fromhex(source.read_text("ascii")) if isinstance(source, Path) else source
            )
            self._cipher = AESGCM(self.secret)
        except OSError as error:
            raise StorageError(f"The key {source!s} cannot be read: {error.strerror}.") from error
        except ValueError as error:
            raise StorageError(f"{source!s} is not a Rollmark key.") from error

    @property
    def fingerprint(self) -> str:
        return self.digest("fingerprint")[:16]

    def digest(self, text: str) -> str:
        """A keyed hash, for looking up a card number without storing it."""
        return hmac.new(self.secret, text.encode(), hashlib.sha256).hexdigest()

    def seal(self, plain: bytes, label: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, label.encode())

    def open(self, sealed: bytes, label: str) -> bytes:
        from cryptography.exceptions import InvalidTag

        try:
            return self._cipher.decrypt(
                sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode()
            )
        except InvalidTag:
            raise StorageError(f"The stored {label} is damaged, or has another key.") from None
